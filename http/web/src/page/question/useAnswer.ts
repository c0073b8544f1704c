import { useState } from "preact/hooks";
import { NoReply } from "../../requestKeys";
import type { Option, Question } from "../../wire";
import { postOnce } from "../api";
import { useStore } from "../store";
import { messageOf, useAction } from "../ui/action";
import { restartGuards } from "../ui/tapGuard";
import { answering, attemptAt, attempts, changeAttempt, dropAttempt } from "./attempts";
import { answersTo } from "./Form";

const IN_DOUBT = "crook did not reply, but your answer may have been taken.";

/** Sends an answer to one asking of a question. `isTaken` says that no other may follow. */
export function useAnswer(pane: string, question: Question, onTried: () => void) {
  useStore(attempts);
  const attempt = attemptAt(pane, question.id);
  const [isAnswered, setAnswered] = useState(false);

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

  return { attempt, answer: answer.run, isTaken: answer.busy || isAnswered };
}
