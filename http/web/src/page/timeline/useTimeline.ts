// The timeline's entries: the newest kept current, and older ones a page at a time.
import { useEffect, useMemo, useState } from "preact/hooks";
import type { TimelineEntry } from "../../wire";
import { get } from "../api";
import { link, rows, snapshot } from "../board";
import { coalesced } from "../follow";
import { paneWith } from "../pane/terminals";
import { route } from "../route";
import { Store, useStore } from "../store";
import type { Pane } from "../types";
import { messageOf, useAction } from "../ui/action";

const PAGE = 100;
/** As many as crook stores. */
const MOST_HELD = 1500;

export type Entry = TimelineEntry & { id: number };

interface Pages {
  /** Newest first, with none left out between the first and the last. */
  entries: Entry[];
  hasOlder: boolean;
  /** The terminal of each conversation that is open. */
  conversations: Record<string, string>;
  /** Later entries are held back, because they would move what the person is reading. */
  newestShown: number;
  /** The entries whose fold has been opened. */
  unfolded?: number[];
  /** How far down the person was when they opened a pane. */
  scrolled?: number;
}

/** Outlasts the screen while the person is in a pane that they opened from it. */
const held = new Store<Pages | undefined>(undefined);
route.subscribe(() => {
  const [screen] = route.value;
  const mayReturn = held.value?.scrolled !== undefined && screen;
  if (screen !== "timeline" && !mayReturn) held.value = undefined;
});

function change(part: (now: Pages) => Partial<Pages>) {
  if (held.value) held.value = { ...held.value, ...part(held.value) };
}

async function fetchPage(before?: number) {
  const reply = await get("timeline", { limit: PAGE, pulls: true, repeats: true, before });
  const { entries, has_older: hasOlder, conversations } = reply;
  return { entries: entries as Entry[], hasOlder, conversations };
}

/** Reads back from the newest entry until it meets those that are held. */
async function loadNewest(isAtTop: () => boolean) {
  const known = held.value?.entries[0]?.id ?? Number.POSITIVE_INFINITY;
  let fresh = await fetchPage();
  const oldest = () => fresh.entries.at(-1)?.id ?? 0;
  while (fresh.hasOlder && oldest() > known) {
    const next = await fetchPage(oldest());
    fresh = { ...next, entries: [...fresh.entries, ...next.entries] };
  }
  const now = held.value;
  const older = now?.entries.filter(({ id }) => id < oldest()) ?? [];
  const entries = [...fresh.entries, ...older].slice(0, MOST_HELD);
  held.value = {
    ...now,
    ...fresh,
    entries,
    hasOlder: now && older.length ? now.hasOlder : fresh.hasOlder,
    newestShown: now && !isAtTop() ? now.newestShown : (entries[0]?.id ?? 0),
  };
}

async function loadOlder() {
  const page = await fetchPage(held.value?.entries.at(-1)?.id);
  change(({ entries }) => {
    const oldest = entries.at(-1)?.id ?? 0;
    const older = page.entries.filter(({ id }) => id < oldest);
    return { entries: [...entries, ...older], hasOlder: page.hasOlder };
  });
}

/** The open pane that is known to be the entry's. Its pane's id proves nothing: ids are reused. */
export function paneOf(entry: Entry, { conversations }: Pages): Pane | undefined {
  return paneWith(conversations[entry.conversation ?? ""]) ?? paneWith(entry.terminal_id);
}

export function useTimeline(isAtTop: () => boolean) {
  const [error, setError] = useState("");
  const refresh = useMemo(() => {
    const report = (failure: unknown) => setError(messageOf(failure));
    return coalesced(() => loadNewest(isAtTop).then(() => setError(""), report));
  }, []);
  useEffect(() => void refresh(), [useStore(snapshot), useStore(rows), useStore(link)]);
  useEffect(() => change(() => ({ scrolled: undefined })), []);
  return {
    pages: useStore(held),
    error,
    loadOlder: useAction(loadOlder),
    showNewest: () => change(({ entries }) => ({ newestShown: entries[0]?.id ?? 0 })),
    unfold: (ids: number[]) => change(({ unfolded = [] }) => ({ unfolded: [...unfolded, ...ids] })),
    leave: (scrolled: number) => change(() => ({ scrolled })),
  };
}
