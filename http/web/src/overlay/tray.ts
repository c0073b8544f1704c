// The review under way. It outlives reloads and navigation.
import { Store } from "../page/store";
import { newKey } from "../requestKeys";
import type { Box, DraftProgress, Review, ReviewTargets, Selection, SentPick } from "../wire";
import { CAPTURE_KEY, EVENTS } from "./events";

const MAX_CONSOLE = 100;

export interface Tray extends Omit<Review, "url"> {
  /** What was last sent, to outline again once the agent is done. */
  reviewed?: Selection[];
  outlined?: boolean;
  /** crook has it as a draft, just as it is here. */
  saved?: boolean;
  pickId?: string;
}

/** From the relay it has a link to crook's own page. From the extension it may be held. */
export type Progress = Pick<DraftProgress, "status" | "delivery_note"> &
  Partial<Pick<DraftProgress, "link"> & Pick<SentPick, "held">>;

/** Through the relay, the overlay can do no more than the page's own scripts may. */
interface DraftCourier {
  kind: "draft";
  save(review: Review): Promise<Progress>;
}

interface DirectCourier {
  kind: "direct";
  targets(): Promise<ReviewTargets>;
  send(review: Review, paneId: string, confirm: boolean): Promise<SentPick>;
  reply(pickId: string, comment: string, confirm: boolean): Promise<SentPick>;
  /** A blob's id. */
  screenshot(box: Box): Promise<string>;
}

export type Courier = (DraftCourier | DirectCourier) & {
  load(): Promise<Tray | undefined>;
  keep(tray: Tray): void;
  progress(pickId?: string): Promise<Progress>;
};

export const EMPTY: Tray = { selections: [], pageNotes: [], consoleErrors: [] };
export const tray = new Store(EMPTY);

export function change(part: Partial<Tray>) {
  tray.value = { ...tray.value, ...part };
}

/**
 * An item that has no `id` is given one, in place. Keep it in each edited copy, and find the item
 * by it: another tab's edit replaces the object, and its additions move it in the list.
 */
export function edit(part: Partial<Pick<Tray, "selections" | "pageNotes">>) {
  for (const item of [...(part.selections ?? []), ...(part.pageNotes ?? [])]) item.id ??= newKey();
  change({ ...part, saved: false, outlined: false });
}

export function reviewInTray(): Review {
  const { selections, pageNotes, consoleErrors } = tray.value;
  return { url: location.href, selections, pageNotes, consoleErrors };
}

export function markSent(pickId?: string) {
  tray.value = { ...EMPTY, reviewed: tray.value.selections, pickId };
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

export async function openTray(courier: Courier) {
  tray.value = (await courier.load()) ?? EMPTY;
  tray.subscribe(() => courier.keep(tray.value));
  document.addEventListener(EVENTS.logged, noteLogged);
}
