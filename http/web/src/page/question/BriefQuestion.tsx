// A question in the inbox. It offers a Yes only where all that the Yes allows is in those few lines.

import type { Option, PaneSummary, Question } from "../../wire";
import { href } from "../route";
import { Problem } from "../ui/action";
import { useTapGuard } from "../ui/tapGuard";
import { Visible } from "../ui/Visible";
import { Body } from "./Body";
import { briefOf, LONGEST_COMMAND, LONGEST_LEAD } from "./brief";
import { useAnswer } from "./useAnswer";

const INVITATIONS: Partial<Record<Question["kind"], string>> = {
  command: "Read the command",
  edit: "Review the edit",
  plan: "Read the plan",
};

interface Props {
  pane: string;
  question: Question;
  where?: PaneSummary;
  /** It is from an earlier opening, and cannot be answered. */
  isOld?: boolean;
  onTried?(): void;
}

/** Give it the question's id as its key. */
export function BriefQuestion({ pane, question, where, isOld, onTried = () => {} }: Props) {
  const { attempt, answer, isTaken } = useAnswer(pane, question, onTried);
  const guard = useTapGuard();
  const { title, lead, yes, no } = briefOf(question, where);
  const button = (label: string, option: Option) => (
    <button
      type="button"
      data-effect={option.effect}
      disabled={isOld || isTaken || !guard.isReady}
      onClick={() => answer(option)}
    >
      {label}
    </button>
  );
  return (
    <fieldset class="brief" aria-label="The agent's question" data-whole={yes ? "" : undefined}>
      <p>
        <b>
          <Visible text={title || "The agent is waiting"} />
        </b>{" "}
        <Visible text={lead.slice(0, 2 * LONGEST_LEAD)} />
      </p>
      {yes && <Body question={question} />}
      {!yes && question.kind === "command" && (
        <pre class="command">
          <Visible text={question.body.slice(0, 2 * LONGEST_COMMAND)} isCode />
        </pre>
      )}
      <Problem text={attempt.problem} />
      {yes ? (
        <div class="brief-answers" {...guard.handlers}>
          {button("Yes", yes)}
          {no && button("No", no)}
        </div>
      ) : (
        <div class="brief-answers">
          <a href={href(question.kind === "unreadable" ? "terminal" : "pane", pane)}>
            {INVITATIONS[question.kind] ?? "Answer"}
          </a>
        </div>
      )}
    </fieldset>
  );
}
