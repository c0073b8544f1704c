// The timeline's entries: the newest kept current, and older ones a page at a time.
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { TimelineEntry } from "../../wire";
import { get } from "../api";
import { link, rows, snapshot } from "../board";
import { coalesced } from "../follow";
import { paneWith } from "../pane/terminals";
import { route } from "../route";
import { Store, useStore } from "../store";
import type { Pane } from "../types";
import { messageOf, useAction } from "../ui/action";
import { Places, usePlace } from "../ui/place";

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
  unfolded: number[];
}

const held = new Store<Pages | undefined>(undefined);
const places = new Places("crook.timeline-place");
const VIEW = "timeline";

// It opens afresh, unless the person has seen nothing but panes since they left it.
let lastScreen = route.value[0] ?? "";
route.subscribe(() => {
  if (![VIEW, "pane", "terminal", "diff"].includes(lastScreen)) {
    held.value = undefined;
    places.forget();
  }
  lastScreen = route.value[0] ?? "";
});

function change(part: (now: Pages) => Partial<Pages>) {
  if (held.value) held.value = { ...held.value, ...part(held.value) };
}

async function fetchPage(before?: number) {
  const reply = await get("timeline", { limit: PAGE, pulls: true, repeats: true, before });
  const { entries, has_older: hasOlder, conversations } = reply;
  return { entries: entries as Entry[], hasOlder, conversations };
}

/** Reads back from the newest entry until it meets those that are held, or the person's place. */
async function loadNewest() {
  const place = Number(places.of(VIEW)?.anchor?.name ?? Number.POSITIVE_INFINITY);
  // After a reload, a page more than reaches the place is needed to fill the screen below it.
  const known = held.value?.entries[0]?.id ?? place - PAGE;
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
    unfolded: [place],
    ...now,
    ...fresh,
    entries,
    hasOlder: now && older.length ? now.hasOlder : fresh.hasOlder,
    newestShown: now && scrollY >= 1 ? now.newestShown : (entries[0]?.id ?? 0),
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

export function useTimeline() {
  const [error, setError] = useState("");
  const refresh = useMemo(() => {
    const report = (failure: unknown) => setError(messageOf(failure));
    return coalesced(() => loadNewest().then(() => setError(""), report));
  }, []);
  useEffect(() => void refresh(), [useStore(snapshot), useStore(rows), useStore(link)]);
  useLayoutEffect(() => scrollTo(0, 0), []);
  usePlace(places, VIEW);
  return {
    pages: useStore(held),
    error,
    loadOlder: useAction(loadOlder),
    showNewest: () => change(({ entries }) => ({ newestShown: entries[0]?.id ?? 0 })),
    unfold: (ids: number[]) => change(({ unfolded }) => ({ unfolded: [...unfolded, ...ids] })),
  };
}
