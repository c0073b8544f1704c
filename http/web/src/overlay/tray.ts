// The review under way. crook keeps it, for this device and the page's work tree.
import { changesOfReleased, type Lists, listsOf } from "../drafts/items";
import type { Shelf } from "../drafts/shelf";
import { type DraftState, DraftSync, type Exchange } from "../drafts/sync";
import { Store } from "../page/store";
import type { Box, ReviewTargets, Selection, SentPick, Submission } from "../wire";
import { CAPTURE_KEY, EVENTS } from "./events";

const MAX_CONSOLE = 100;
const FIRST_ANSWER_WAIT = 1500;
const LOCAL = "local.";
const RELEASED_TRAY = "tray";

/** The lists are the draft's. Whatever else `change` is given stays on this browser's shelf. */
export interface Tray extends Lists {
  /** What was last sent, to outline again once the agent is done. */
  reviewed?: Selection[];
  outlined?: boolean;
  pickId?: string;
  /** What is in the extension's reply box, and the review that it was begun on. */
  reply?: { pickId: string; comment: string };
}

/** Through the relay, the overlay can do no more than the page's own scripts may. */
interface DraftCourier {
  kind: "draft";
}

interface DirectCourier {
  kind: "direct";
  targets(draftId?: string): Promise<ReviewTargets>;
  send(submission: Submission): Promise<SentPick>;
  pick(pickId: string): Promise<SentPick>;
  reply(pickId: string, comment: string, confirm: boolean): Promise<SentPick>;
  /** A blob's id. */
  screenshot(box: Box): Promise<string>;
}

export type Courier = (DraftCourier | DirectCourier) & { shelf: Shelf; exchange: Exchange };

export const EMPTY: Tray = { selections: [], pageNotes: [], consoleErrors: [] };
export const tray = new Store(EMPTY);
export const draftState = new Store<DraftState>({ items: [], outsideChanges: 0 });

let draft: DraftSync;
let shelf: Shelf;

export function change(part: Partial<Tray>) {
  const before = tray.value;
  const after = { ...before, ...part };
  for (const name of Object.keys(part) as (keyof Tray)[]) {
    if (!(name in EMPTY) && after[name] !== before[name]) {
      void shelf.write(LOCAL + name, after[name] || undefined);
    }
  }
  draft.replace(after);
  tray.value = { ...after, ...listsOf(draft.state.value.items) };
}

/**
 * An item that has no `id` is given one, in place. Keep it in each edited copy, and find the item
 * by it: another tab's edit replaces the object, and its additions move it in the list.
 */
export function edit(part: Partial<Pick<Tray, "selections" | "pageNotes">>) {
  change({ ...part, outlined: false });
}

/** Sends what is in the tray now. What other tabs have added since stays in the draft. */
export async function sendTray(courier: DirectCourier, paneId: string, confirm: boolean) {
  const review = { url: location.href, ...listsOf(draft.state.value.items) };
  await courier.send({ ...review, ...(await draft.toSend()), paneId, confirm });
  await draft.refresh();
}

export function setShown(isShown: boolean) {
  draft.setShown(isShown);
}

export function setCapturing(on: boolean) {
  if (on) sessionStorage.setItem(CAPTURE_KEY, "on");
  else sessionStorage.removeItem(CAPTURE_KEY);
  document.dispatchEvent(new Event(EVENTS.capture));
  change(on ? {} : { consoleErrors: [] });
}

function noteLogged(event: Event) {
  if (!sessionStorage.getItem(CAPTURE_KEY)) return;
  const { level, message, stack } = JSON.parse((event as CustomEvent).detail);
  const known = tray.value.consoleErrors;
  const text = String(message).slice(0, 2000);
  const at = known.findIndex((entry) => entry.message === text);
  const count = (known[at]?.count ?? 0) + 1;
  const entry = {
    level,
    message: text,
    stack: stack?.slice(0, 2000),
    at: Date.now(),
    pageUrl: location.href,
    count,
  };
  change({
    consoleErrors: at < 0 ? [...known, entry].slice(0, MAX_CONSOLE) : known.with(at, entry),
  });
}

function showDraft() {
  const { items, view } = draft.state.value;
  const { items: oldItems, view: oldView } = draftState.value;
  draftState.value = draft.state.value;
  const isSame = items.length === oldItems.length && items.every((one, at) => one === oldItems[at]);
  if (isSame && view?.pickId === oldView?.pickId) return;
  const sent = view?.pickId && { pickId: view.pickId, reviewed: view.reviewed };
  tray.value = { ...tray.value, ...listsOf(items), ...sent };
}

/** Release 01b8b9b kept the whole tray in the browser. */
async function carryOver() {
  for (const [name, value] of await shelf.read(RELEASED_TRAY)) {
    if (name !== RELEASED_TRAY || !value) continue;
    const { reviewed, outlined, pickId } = value as Tray;
    change({ reviewed, outlined, pickId });
    if (await draft.carryOver(changesOfReleased(value))) await shelf.write(name);
  }
}

export async function openTray(courier: Courier) {
  shelf = courier.shelf;
  draft = new DraftSync(courier.exchange, shelf);
  const local = (await shelf.read(LOCAL)).map(([name, value]) => [name.slice(LOCAL.length), value]);
  tray.value = { ...Object.fromEntries(local), ...EMPTY };
  draft.state.subscribe(showDraft);
  await carryOver().catch(() => {}); // The app itself may have used that name.
  await draft.start();
  document.addEventListener(EVENTS.logged, noteLogged);
  await Promise.race([draft.refresh(), new Promise((done) => setTimeout(done, FIRST_ANSWER_WAIT))]);
}
