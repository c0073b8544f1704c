// Prompts on their way to an agent, from when they are typed until they are seen to have arrived.
import { newKey } from "../requestKeys";
import type { PromptReply, PromptRequest } from "../wire";
import { postOnce } from "./api";
import { findPane, snapshot } from "./board";
import { Shelf, type Shelved } from "./chat/shelf";

export const UNACKNOWLEDGED = "The prompt was typed, but the agent has not acknowledged it.";

export interface Pending extends Shelved {
  pane: string;
  /** Empty for a pane so new that the page had not heard of it. */
  terminal: string;
  /** What crook knows, if the agent has not acknowledged it. */
  doubt?: string;
  /** The agent was working, so it may hold the prompt until its turn ends. */
  isQueued?: boolean;
  /** Where the transcript ended when it was sent, if that was known. */
  session?: string;
  after?: number;
}

export const pending = new Shelf<Pending>("crook.sent.");

/** What is known of a prompt that was typed, or "" once the agent has it. */
export function doubtIn({ acknowledged, detail }: PromptReply): string {
  return acknowledged ? "" : detail || UNACKNOWLEDGED;
}

/** Throws if it was not typed. Otherwise gives what is known, or "" once the agent has it. */
export async function sendPrompt(
  pane: string,
  text: string,
  onlyIf: Pick<PromptRequest, "root" | "branch" | "in_conflict"> = {},
): Promise<string> {
  return doubtIn(await postOnce("prompt", { pane, text, ...onlyIf }, { topic: pane }));
}

/** Shows a prompt that was not sent from the message box, until it is in the transcript. */
export function addPending(prompt: Pick<Pending, "pane" | "text" | "doubt">) {
  const terminal = findPane(snapshot.value, prompt.pane)?.terminal_id ?? "";
  pending.put(newKey(), { ...prompt, terminal, at: Date.now() });
}
