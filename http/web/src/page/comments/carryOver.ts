// Earlier releases kept unsent comments in the browser, by pane id. This hands them to the daemon.
import type { Selection } from "../../wire";
import { post } from "../api";
import { isCurrent, link } from "../board";
import { coalesced } from "../follow";
import { counted } from "../home/describe";
import { Store } from "../store";
import { messageOf } from "../ui/action";

const KEY = "crook.comments";

type Held = [pane: string, selection: Selection];

/** Why some are still in this browser, if any are. */
export const leftInBrowser = new Store("");

function held(): Held[] {
  const byPane: Record<string, Selection[]> = JSON.parse(localStorage.getItem(KEY) ?? "{}");
  return Object.entries(byPane).flatMap(([pane, all]) => all.map((one): Held => [pane, one]));
}

/** It reads the store afresh, because another tab may have written to it. */
function forget(done: Held) {
  const byPane: Record<string, Selection[]> = {};
  for (const [pane, selection] of held()) {
    if (JSON.stringify([pane, selection]) === JSON.stringify(done)) continue;
    byPane[pane] = [...(byPane[pane] ?? []), selection];
  }
  if (Object.keys(byPane).length) localStorage.setItem(KEY, JSON.stringify(byPane));
  else localStorage.removeItem(KEY);
}

/** The daemon refuses half of a surrogate pair. */
const wellFormed = (text = "") => text.replace(/\p{Cs}/gu, "\uFFFD");

const carryOver = coalesced(async () => {
  const failures: string[] = [];
  for (const [pane, selection] of held()) {
    try {
      await post("comments/carry-over", {
        pane,
        path: wellFormed(selection.source?.file),
        line: selection.source?.line ?? 0,
        code: wellFormed(selection.text?.slice(0, 10_000)),
        text: wellFormed(selection.comment),
      });
      forget([pane, selection]);
    } catch (error) {
      failures.push(messageOf(error));
    }
  }
  const left = counted(failures.length, "earlier comment");
  leftInBrowser.value = failures.length
    ? `This browser still holds ${left}. ${failures[0]} Reload to try again.`
    : "";
});

// On any screen: the sooner it is done, the likelier that each pane is still where it was.
let lastLink = link.value;
link.subscribe(() => {
  if (link.value !== lastLink && isCurrent(link.value)) carryOver();
  lastLink = link.value;
});
