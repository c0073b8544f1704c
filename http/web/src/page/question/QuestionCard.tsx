import { useMemo, useState } from "preact/hooks";
import type { Question } from "../../wire";
import { href } from "../route";
import { Problem } from "../ui/action";
import { Icon } from "../ui/Icon";
import { GUARD_TIME, restartGuards, useTapGuard } from "../ui/tapGuard";
import { Visible } from "../ui/Visible";
import { changeAttempt } from "./attempts";
import { Body } from "./Body";
import { Form } from "./Form";
import { Options } from "./Options";
import { Scroller } from "./Scroller";
import { useAnswer } from "./useAnswer";

interface Props {
  pane: string;
  question: Question;
  place: "chat" | "terminal";
  /** An answer was tried, so the question may have changed. */
  onTried(): void;
}

/** One asking of one question. Give it the question's id as its key. */
export function QuestionCard({ pane, question, place, onTried }: Props) {
  const { attempt, answer, isTaken } = useAnswer(pane, question, onTried);
  const guard = useTapGuard();
  const isUnreadable = question.kind === "unreadable";
  const [isFolded, setFolded] = useState(
    place === "terminal" && (isUnreadable || Boolean(attempt.prefersTerminal)),
  );
  // A long diff is not drawn again for each key of a comment.
  const body = useMemo(() => <Body question={question} />, [question.kind, question.body]);

  function toggleFold() {
    setFolded(!isFolded);
    restartGuards();
  }

  return (
    <section class="question" aria-label="The agent's question" data-kind={question.kind}>
      <header>
        <h2>
          <Visible text={question.title || "The agent is waiting"} />
        </h2>
        {place !== "terminal" && (
          <a
            class="icon-button"
            aria-label="Open the terminal"
            href={href("terminal", pane)}
            onClick={() => changeAttempt(attempt, { prefersTerminal: true })}
          >
            <Icon name="terminal" />
          </a>
        )}
        <button
          type="button"
          class="icon-button"
          aria-label={isFolded ? "Show the question" : "Fold the question"}
          aria-expanded={!isFolded}
          onClick={toggleFold}
        >
          <Icon name={isFolded ? "up" : "down"} />
        </button>
        {!guard.isReady && !isFolded && !isTaken && (
          <i key={guard.round} class="guard" style={{ animationDuration: `${GUARD_TIME}ms` }} />
        )}
      </header>
      {!isFolded && (
        <Scroller>
          {isUnreadable && <p>crook cannot read this question. Here is that part of the screen.</p>}
          {question.context && (
            <p class="context">
              <Visible text={question.context} />
            </p>
          )}
          {body}
          <fieldset class="answers" disabled={isTaken}>
            <Form
              question={question}
              entered={attempt.fields}
              onChange={(fields) => changeAttempt(attempt, { fields })}
            />
            <div {...guard.handlers}>
              <Options
                question={question}
                attempt={attempt}
                disabled={!guard.isReady}
                onAnswer={answer}
              />
            </div>
          </fieldset>
          {(isUnreadable || !question.options.length) && place !== "terminal" && (
            <a
              class="button primary"
              href={href("terminal", pane)}
              onClick={() => changeAttempt(attempt, { prefersTerminal: true })}
            >
              Answer in the terminal
            </a>
          )}
        </Scroller>
      )}
      <Problem text={attempt.problem} />
    </section>
  );
}
