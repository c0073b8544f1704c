// Prompts on their way to an agent, from when they are typed until they are seen to have arrived.
import type { Entry, PromptRequest } from "../wire";
import { forgetRequest, postOnce } from "./api";
import { tabStore } from "./store";

const MOST_KEPT = 20;
export const UNACKNOWLEDGED = "The prompt was typed, but the agent has not acknowledged it.";

export interface Pending {
  pane: string;
  text: string;
  /** What crook knows, if the agent has not acknowledged it. */
  doubt?: string;
  /** Where the transcript ended when it was sent. */
  session?: string;
  after?: number;
}

export const pending = tabStore<Pending[]>("crook.pending", []);

/** Throws if it was not typed. Otherwise gives what is known, or "" once the agent has it. */
export async function sendPrompt(
  pane: string,
  text: string,
  onlyIf: Pick<PromptRequest, "root" | "branch" | "in_conflict"> = {},
): Promise<string> {
  const body = { pane, text, ...onlyIf };
  const { acknowledged, detail } = await postOnce("prompt", body, { topic: pane });
  return acknowledged ? "" : detail || UNACKNOWLEDGED;
}

/** The person gave up on a prompt whose reply was lost. The same words later are a new one. */
export function abandonPrompt(pane: string) {
  forgetRequest("prompt", pane);
}

export function addPending(prompt: Pending) {
  pending.value = [...pending.value, prompt].slice(-MOST_KEPT);
}

export function dropPending(isIt: (prompt: Pending) => boolean) {
  if (pending.value.some(isIt)) pending.value = pending.value.filter((prompt) => !isIt(prompt));
}

// An agent may change a paste's white space and invisible marks, and put a label for an image's path.
const CHANGEABLE = /\[Image #\d+\]|(?<!\S)\S*\.gothalo\/images\/\S+|[\s\p{Cf}]/gu;
const squeezed = (text = "") => text.replace(CHANGEABLE, "");

export function hasArrived(prompt: Pending, session: string | undefined, entries: Entry[]) {
  const after = (prompt.session === session && prompt.after) || 0;
  return entries.some(
    ({ seq, role, text }) =>
      seq > after && role === "user" && squeezed(text) === squeezed(prompt.text),
  );
}
