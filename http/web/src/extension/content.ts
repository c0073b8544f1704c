// The overlay, in the extension's own world and a closed shadow root, out of the page's reach.

import type { Shelf } from "../drafts/shelf";
import { mountOverlay } from "../overlay/Overlay";
import { type Courier, setShown } from "../overlay/tray";
import { NoReply, RequestKeys } from "../requestKeys";
import type { Exactly, Gets, Posts } from "../wire";
import { activeKey, type Message } from "./messages";

const ACTIVE = activeKey(location.origin);
const SUFFIX = ` ${location.origin}`;

async function ask(message: Message) {
  const answer = await chrome.runtime.sendMessage(message);
  if (answer.noReply) throw new NoReply();
  if (answer.error) throw new Error(answer.error);
  return answer;
}

function get<Path extends keyof Gets>(
  route: Path,
  query: Gets[Path]["query"],
): Promise<Gets[Path]["reply"]> {
  return ask({ kind: "call", route, query });
}

const requestKeys = new RequestKeys();

function post<Path extends keyof Posts, Given extends Posts[Path]["body"]>(
  route: Path,
  body: Exactly<Posts[Path]["body"], Given>,
): Promise<Posts[Path]["reply"]> {
  return requestKeys.once(route, body, (keyed) => ask({ kind: "call", route, ...keyed }));
}

/** The extension's own storage, which the page can neither read nor clear. */
const shelf: Shelf = {
  read: async (start) =>
    Object.entries(await chrome.storage.local.get(null))
      .filter(([key]) => key.startsWith(start) && key.endsWith(SUFFIX))
      .map(([key, value]) => [key.slice(0, -SUFFIX.length), value]),
  async write(name, value) {
    try {
      if (value === undefined) await chrome.storage.local.remove(name + SUFFIX);
      else await chrome.storage.local.set({ [name + SUFFIX]: value });
      return true;
    } catch {
      return false;
    }
  },
};

const courier: Courier = {
  kind: "direct",
  shelf,
  exchange: (update) =>
    ask({ kind: "call", route: "review/tray", body: { ...update, url: location.href } }),
  targets: (draftId = "") => get("review/targets", { url: location.href, draftId }),
  send: (submission) => post("review/send", submission),
  reply: (pickId, comment, confirm) => post("review/pick/follow-up", { pickId, comment, confirm }),
  pick: (id) => get("review/pick", { id }),
  async screenshot(box) {
    const saved: Posts["review/blob"]["reply"] = await ask({
      kind: "screenshot",
      box,
      viewportWidth: innerWidth,
    });
    return saved.blobId;
  },
};

let mounted: ReturnType<typeof mountOverlay> | undefined;

async function show(on: unknown) {
  if (on) mounted ??= mountOverlay(courier, "closed");
  (await mounted)?.(Boolean(on));
  if (mounted) setShown(Boolean(on));
}

chrome.storage.local.onChanged.addListener(
  (changes) => ACTIVE in changes && show(changes[ACTIVE]?.newValue),
);
void chrome.storage.local.get(ACTIVE).then((stored) => show(stored[ACTIVE]));
