// Carries what the reader has done with each conversation over a reload.
// A phone reloads a page that has been in the background for a while, without being asked.
import type { Entry } from "../../wire";
import { get } from "../api";
import { tabStore } from "../store";
import type { Anchor } from "../ui/anchors";
import { Reading } from "./reading";

type EntryMark = Pick<Entry, "seq" | "id" | "ts">;

interface Bookmark {
  session: string;
  /** The first entry that was loaded. */
  first: EntryMark;
  wholes: EntryMark[];
  folds: Record<string, boolean>;
  anchors: Anchor[];
  seenSeq: number;
}

/** A reading from before the reload. It holds only if its conversation still has `first`. */
export interface Resumed {
  session: string;
  first: EntryMark;
  reading: Reading;
}

const MOST_BOOKMARKS = 32;

/** Each conversation's name and bookmark, latest first. */
const bookmarks = tabStore<[string, Bookmark][]>("crook.bookmarks", []);

const markOf = ({ seq, id, ts }: Entry): EntryMark => ({ seq, id, ts });

export function dropBookmark(name: string) {
  bookmarks.value = bookmarks.value.filter(([other]) => other !== name);
}

export function setBookmark(name: string, session: string, first: Entry, reading: Reading) {
  const bookmark: Bookmark = {
    session,
    first: markOf(first),
    wholes: [...reading.wholes.value.values()].map(markOf),
    folds: reading.folds.value,
    anchors: reading.anchors,
    seenSeq: reading.seenSeq,
  };
  dropBookmark(name);
  bookmarks.value = [[name, bookmark], ...bookmarks.value.slice(0, MOST_BOOKMARKS - 1)];
}

/** What was opened whole is fetched again first, as the reader's place may be inside it. */
export async function resume(
  name: string,
  query: { pane: string; subagent: string },
): Promise<Resumed | undefined> {
  const bookmark = bookmarks.value.find(([other]) => other === name)?.[1];
  if (!bookmark) return undefined;
  const { session, first, anchors, seenSeq } = bookmark;
  const reading = Object.assign(new Reading(), { anchors, seenSeq });
  reading.folds.value = bookmark.folds;
  if (!query.subagent) Object.assign(reading, { isAtEnd: false, isReturning: true });
  const fetches = bookmark.wholes.map(async ({ seq, id }) => {
    reading.keepWhole(await get("agent-transcript/entry", { ...query, session, seq, id }));
  });
  await Promise.allSettled(fetches);
  return { session, first, reading };
}
