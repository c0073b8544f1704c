// What is in each pane's message box.
import { tabStore } from "../store";

export const drafts = tabStore<Record<string, string>>("crook.drafts", {});

export function changeDraft(pane: string, change: (now: string) => string) {
  const { [pane]: now = "", ...others } = drafts.value;
  const text = change(now);
  drafts.value = text ? { ...others, [pane]: text } : others;
}

/** Puts text in the box, after whatever is there. */
export function addToDraft(pane: string, text: string) {
  changeDraft(pane, (now) => (now.trim() ? `${now}\n\n${text}` : text));
}
