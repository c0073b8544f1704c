// The overlay, in the extension's own world and a closed shadow root, out of the page's reach.
import { mountOverlay } from "../overlay/Overlay";
import type { Courier, Tray } from "../overlay/tray";
import { activeKey, type Message } from "./messages";

const ACTIVE = activeKey(location.origin);
const TRAY = `tray ${location.origin}`;

async function ask(message: Message) {
  const answer = await chrome.runtime.sendMessage(message);
  if (answer.error) throw new Error(answer.error);
  return answer;
}

const courier: Courier = {
  kind: "direct",
  load: async () => (await chrome.storage.local.get<Record<string, Tray>>(TRAY))[TRAY],
  keep: (tray) => chrome.storage.local.set({ [TRAY]: tray }),
  targets: () => ask({ kind: "call", route: "targets", query: { url: location.href } }),
  send: (review, paneId, confirm) =>
    ask({ kind: "call", route: "send", body: { ...review, paneId, confirm } }),
  reply: (pickId, comment, confirm) =>
    ask({ kind: "call", route: "pick/follow-up", body: { pickId, comment, confirm } }),
  progress: (id = "") => ask({ kind: "call", route: "pick", query: { id } }),
  screenshot: async (box) =>
    (await ask({ kind: "screenshot", box, viewportWidth: innerWidth })).blobId,
};

let mounted: Promise<HTMLElement> | undefined;

async function show(on: unknown) {
  if (on) mounted ??= mountOverlay(courier, "closed");
  const host = await mounted;
  if (host && on) document.documentElement.append(host);
  else host?.remove();
}

chrome.storage.local.onChanged.addListener(
  (changes) => ACTIVE in changes && show(changes[ACTIVE]?.newValue),
);
void chrome.storage.local.get(ACTIVE).then((stored) => show(stored[ACTIVE]));
