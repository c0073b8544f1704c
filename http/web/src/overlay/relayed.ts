// What the relay injects. It holds no secret, because the page's own scripts can reach all of it.
import { canOutliveTab } from "../drafts/outbox";
import { localShelf } from "../drafts/shelf";
import type { DraftUpdate, DraftView } from "../wire";
import { mountOverlay } from "./Overlay";
import { startProbe } from "./probe";

const pageFetch = fetch.bind(window); // Before the page's scripts can wrap it.

async function exchange(update: DraftUpdate): Promise<DraftView> {
  const body = JSON.stringify({ ...update, url: location.href });
  const response = await pageFetch(`${location.origin}/__crook/draft`, {
    method: "POST",
    body,
    keepalive: canOutliveTab(body),
    referrerPolicy: "same-origin", // Under no-referrer the Origin would be "null", and refused.
    signal: AbortSignal.timeout(15_000),
  }).catch(() => Promise.reject(new Error("crook does not answer.")));
  // Once the chip itself has been tapped, this path is the app's, which may answer anything.
  const answer = await response.json().catch(() => null);
  if (answer?.refused) return answer;
  const isCrooks = response.status === 400 && typeof answer?.error === "string";
  throw new Error(isCrooks ? answer.error : "Choose Comment on this page in crook again.");
}

document.currentScript?.remove(); // Or a framework that hydrates the head would find a stranger.
if (window.top === window) {
  startProbe();
  void mountOverlay({ kind: "draft", shelf: localShelf, exchange }, "open");
}
