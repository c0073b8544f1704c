// The task that is being written, and the one that this tab waits for. Both outlast a reload.
import { newKey } from "../../requestKeys";
import type { Task } from "../../wire";
import { tabStore } from "../store";

export interface Draft {
  /** The task's, so that a Go whose reply was lost cannot make a second work tree. */
  id: string;
  repo: string;
  prompt: string;
  /** Null until the person edits it. */
  branch: string | null;
}

const blank = (repo: string): Draft => ({ id: newKey(), repo, prompt: "", branch: null });

export const draft = tabStore("crook.task", blank(""));
/** The id of the task whose pane opens when its agent is up. */
export const awaited = tabStore("crook.awaitedTask", "");

export function editDraft(change: Partial<Draft>) {
  draft.value = { ...draft.value, ...change };
}

/** crook has this task, so the draft that it came from is over, but for words typed since. */
export function handOver(task: Task) {
  const { id, prompt, repo } = draft.value;
  if (id !== task.id) return;
  awaited.value = id;
  draft.value = { ...blank(repo), prompt: prompt.trim() === task.prompt.trim() ? "" : prompt };
}

/** Puts a task's prompt back in the draft, after whatever is there. */
export function takeBack({ repo, prompt }: Task) {
  const typed = draft.value.prompt.trim();
  if (draft.value.prompt.endsWith(prompt)) return;
  editDraft({ repo, prompt: typed ? `${typed}\n\n${prompt}` : prompt });
}
