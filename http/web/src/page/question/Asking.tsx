import { summaries } from "../board";
import { addToDraft } from "../chat/drafts";
import { hasChat } from "../home/describe";
import { go, href } from "../route";
import { useStore } from "../store";
import type { Pane } from "../types";
import { Notice } from "../ui/Notice";
import { type Attempt, answering, attempts, dropAttempt, typedIn } from "./attempts";
import { BriefQuestion } from "./BriefQuestion";
import { QuestionCard } from "./QuestionCard";
import { useQuestion } from "./useQuestion";

const GONE = "That question has closed. This is what you had typed for it.";

/** What is left of a question that has closed: why an answer failed, and what was typed. */
function Leftover({ attempt, pane }: { attempt: Attempt; pane: Pane }) {
  const text = typedIn(attempt);

  const dismiss = () => dropAttempt(attempt);

  function reuse() {
    addToDraft(pane.pane_id, text);
    dismiss();
    go("pane", pane.pane_id);
  }

  return (
    <Notice says={attempt.problem ?? GONE} text={text} isProblem>
      {text && hasChat(pane) && (
        <button type="button" onClick={reuse}>
          Put in the message box
        </button>
      )}
      <button type="button" onClick={dismiss}>
        Dismiss
      </button>
    </Notice>
  );
}

/** A pane's open question, if it has one, under what is left of its earlier ones. */
export function Asking({ pane, place }: { pane: Pane; place: "home" | "chat" | "terminal" }) {
  const id = pane.pane_id;
  const { question, error, lookAgain } = useQuestion(pane);
  const [underWay, where] = [useStore(answering), useStore(summaries)?.[id]];
  const leftovers = useStore(attempts).filter(
    (attempt) =>
      question !== undefined &&
      attempt.pane === id &&
      attempt.question !== question?.id &&
      !underWay.includes(attempt.question) &&
      (attempt.problem || typedIn(attempt)),
  );
  return (
    <>
      {leftovers.map((attempt) => (
        <Leftover key={attempt.question} attempt={attempt} pane={pane} />
      ))}
      {error && !question && (
        <Notice says={`The question could not be loaded. ${error}`}>
          {place !== "terminal" && <a href={href("terminal", id)}>Open the terminal</a>}
        </Notice>
      )}
      {question && place === "home" && (
        <BriefQuestion
          key={question.id}
          pane={id}
          question={question}
          where={where}
          onTried={lookAgain}
        />
      )}
      {question && place !== "home" && (
        <QuestionCard
          key={question.id}
          pane={id}
          question={question}
          place={place}
          onTried={lookAgain}
        />
      )}
    </>
  );
}
