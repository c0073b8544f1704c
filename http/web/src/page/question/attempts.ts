// What the person has entered for each question. It outlives the question, so no typing is lost.
import { Store, tabStore } from "../store";

const MOST_KEPT = 20;

export interface FieldAnswer {
  chosen: number[];
  text: string;
}

export interface Attempt {
  pane: string;
  question: string;
  /** The option whose comment box is open. */
  commentingOn?: string;
  comment: string;
  fields: FieldAnswer[];
  /** Why the last answer was not taken, or is in doubt. */
  problem?: string;
  /** The person asked to see this one in the terminal, which its card must then not cover. */
  prefersTerminal?: boolean;
}

export const attempts = tabStore<Attempt[]>("crook.attempts", []);

/** The ids of the questions whose answers are on their way. One often closes before the reply. */
export const answering = new Store<string[]>([]);

const isFor = (pane: string, question: string) => (attempt: Attempt) =>
  attempt.pane === pane && attempt.question === question;

export function attemptAt(pane: string, question: string): Attempt {
  return attempts.value.find(isFor(pane, question)) ?? { pane, question, comment: "", fields: [] };
}

function othersThan({ pane, question }: Attempt): Attempt[] {
  return attempts.value.filter((other) => !isFor(pane, question)(other));
}

export function changeAttempt(attempt: Attempt, changes: Partial<Attempt>) {
  const changed = { ...attemptAt(attempt.pane, attempt.question), ...changes };
  attempts.value = [...othersThan(attempt), changed].slice(-MOST_KEPT);
}

export function dropAttempt(attempt: Attempt) {
  attempts.value = othersThan(attempt);
}

export function typedIn({ comment, fields }: Attempt): string {
  return [...fields.map((field) => field.text), comment].filter((text) => text.trim()).join("\n");
}
