import { useMemo, useState } from "preact/hooks";
import { NoReply } from "../../requestKeys";
import type { Option, Question } from "../../wire";
import { postOnce } from "../api";
import { href } from "../route";
import { useStore } from "../store";
import { messageOf, Problem, useAction } from "../ui/action";
import { Icon } from "../ui/Icon";
import { GUARD_TIME, restartGuards, useTapGuard } from "../ui/tapGuard";
import { Visible } from "../ui/Visible";
import { answering, attemptAt, attempts, changeAttempt, dropAttempt } from "./attempts";
import { Body } from "./Body";
import { answersTo, Form } from "./Form";
import { Options } from "./Options";
import { Scroller } from "./Scroller";

const IN_DOUBT = "crook did not reply, but your answer may have been taken.";

export type Place = "home" | "chat" | "terminal";

interface Props {
  pane: string;
  question: Question;
  place: Place;
  /** An answer was tried, so the question may have changed. */
  onTried(): void;
}

/** One asking of one question. Give it the question's id as its key. */
export function QuestionCard({ pane, question, place, onTried }: Props) {
  useStore(attempts);
  const attempt = attemptAt(pane, question.id);
  const guard = useTapGuard();
  const isUnreadable = question.kind === "unreadable";
  const [isFolded, setFolded] = useState(
    place === "terminal" && (isUnreadable || Boolean(attempt.prefersTerminal)),
  );
  const [isAnswered, setAnswered] = useState(false);
  // A long diff is not drawn again for each key of a comment.
  const body = useMemo(() => <Body question={question} />, [question.kind, question.body]);

  const answer = useAction(async (option: Option, text?: string) => {
    const fields = option.effect === "allow" ? answersTo(question.fields, attempt.fields) : [];
    const request = { pane, question: question.id, option: option.id, text, fields };
    changeAttempt(attempt, { problem: undefined });
    answering.value = [...answering.value, question.id];
    const problem = await postOnce("answer", request, { topic: pane }).then(
      ({ applied, reason }) => (applied ? "" : `Your answer was not taken. ${reason ?? ""}`),
      (error) => (error instanceof NoReply ? IN_DOUBT : messageOf(error)),
    );
    if (problem) changeAttempt(attempt, { problem });
    else dropAttempt(attempt);
    answering.value = answering.value.filter((id) => id !== question.id);
    setAnswered(!problem);
    restartGuards();
    onTried();
  });

  function toggleFold() {
    setFolded(!isFolded);
    restartGuards();
  }

  const isTaken = answer.busy || isAnswered;
  return (
    <section class="question" aria-label="The agent's question" data-kind={question.kind}>
      <header>
        <h3>
          <Visible text={question.title || "The agent is waiting"} />
        </h3>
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
        {place !== "home" && (
          <button
            type="button"
            class="icon-button"
            aria-label={isFolded ? "Show the question" : "Fold the question"}
            aria-expanded={!isFolded}
            onClick={toggleFold}
          >
            <Icon name={isFolded ? "up" : "down"} />
          </button>
        )}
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
                onAnswer={answer.run}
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
