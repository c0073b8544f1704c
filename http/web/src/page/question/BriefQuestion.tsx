// A question in the inbox. It offers a Yes only where all that the Yes allows is in those few lines.
import type { Option, Question } from "../../wire";
import { summaries } from "../home/inbox";
import { href } from "../route";
import { Problem } from "../ui/action";
import { useTapGuard } from "../ui/tapGuard";
import { Visible } from "../ui/Visible";
import { Body } from "./Body";
import { useAnswer } from "./useAnswer";

// About two lines of a phone each.
const LONGEST_COMMAND = 80;
const LONGEST_LEAD = 100;
const LONGEST_LABEL = 16;
const INVITATIONS: Partial<Record<Question["kind"], string>> = {
  command: "Read the command",
  edit: "Review the edit",
  plan: "Read the plan",
};

/** What the question is, past its title. The row has said where the agent is. */
function leadOf({ kind, context, body, fields }: Question, directory?: string): string {
  if (fields.length) return fields.map((field) => field.question).join(" ");
  if (kind === "plan") return /[\p{L}\p{N}].*/u.exec(body)?.[0] ?? "";
  return context
    .split("\n")
    .filter((line) => line !== `In ${directory}`)
    .join(" · ");
}

/** A plain yes and no, if the command is short enough to be shown whole. */
function quickAnswers({ kind, title, body, options }: Question, lead: string): Option[] {
  const fits = body.length <= LONGEST_COMMAND && title.length + lead.length <= LONGEST_LEAD;
  if (kind !== "command" || !body || !fits || body.split("\n").length > 2) return [];
  const bare = options.filter(({ scope, description }) => !scope.length && !description);
  const yes = bare.find(({ effect, label }) => effect === "allow" && label.length <= LONGEST_LABEL);
  const no = bare.find(({ effect }) => effect === "decline");
  if (!yes) return [];
  return no ? [yes, no.label.length > LONGEST_LABEL ? { ...no, label: "No" } : no] : [yes];
}

interface Props {
  pane: string;
  question: Question;
  onTried(): void;
}

/** Give it the question's id as its key. */
export function BriefQuestion({ pane, question, onTried }: Props) {
  const { attempt, answer, isTaken } = useAnswer(pane, question, onTried);
  const guard = useTapGuard();
  const lead = leadOf(question, summaries.value?.[pane]?.directory);
  const quick = quickAnswers(question, lead);
  const isWhole = quick.length > 0;
  const isUnreadable = question.kind === "unreadable";
  return (
    <fieldset class="brief" aria-label="The agent's question" data-whole={isWhole || undefined}>
      <p>
        <b>
          <Visible text={question.title || "The agent is waiting"} />
        </b>{" "}
        <Visible text={isWhole ? lead : lead.slice(0, 2 * LONGEST_LEAD)} />
      </p>
      {isWhole && <Body question={question} />}
      {!isWhole && question.kind === "command" && (
        <pre class="command">
          <Visible text={question.body.slice(0, 2 * LONGEST_COMMAND)} isCode />
        </pre>
      )}
      <div class="brief-answers" {...(isWhole && guard.handlers)}>
        {quick.map((option) => (
          <button
            key={option.id}
            type="button"
            data-effect={option.effect}
            disabled={isTaken || !guard.isReady}
            onClick={() => answer(option)}
          >
            <Visible text={option.label} />
          </button>
        ))}
        <a href={href(isUnreadable ? "terminal" : "pane", pane)}>
          {isWhole ? "More…" : (INVITATIONS[question.kind] ?? "Answer")}
        </a>
      </div>
      <Problem text={attempt.problem} />
    </fieldset>
  );
}
