// What the relay injects. It holds no secret, because the page's own scripts can reach all of it.
import { mountOverlay } from "./Overlay";
import { startProbe } from "./probe";
import type { Progress } from "./tray";

const KEY = "crook.tray";
const pageFetch = fetch.bind(window); // Before the page's scripts can wrap it.

async function draft(body?: object): Promise<Progress> {
  const response = await pageFetch(`${location.origin}/__crook/draft`, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    referrerPolicy: "same-origin", // Under no-referrer the Origin would be "null", and refused.
    signal: AbortSignal.timeout(15_000),
  });
  const answer = await response.json().catch(() => ({ error: "Open this page from crook again." }));
  if (answer.error) throw new Error(answer.error);
  return answer;
}

document.currentScript?.remove(); // Or a framework that hydrates the head would find a stranger.
if (window.top === window) {
  startProbe();
  void mountOverlay(
    {
      kind: "draft",
      load: async () => JSON.parse(localStorage.getItem(KEY) ?? "null") ?? undefined,
      keep: (tray) => localStorage.setItem(KEY, JSON.stringify(tray)),
      save: draft,
      progress: () => draft(),
    },
    "open",
  );
}
