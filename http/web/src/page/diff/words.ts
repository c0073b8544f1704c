// Marks the parts of a line that changed.
import { diffWordsWithSpace } from "diff";
import type { Line, Piece } from "./parse";

const LONGEST_COMPARED = 600;
const LEAST_IN_COMMON = 0.4;

/** Pairs each run of deleted lines with the added lines after it. Each must be in one piece. */
export function markWords(lines: Line[]) {
  const signs = lines.map((line) => line.sign).join("");
  for (const { index, 1: deleted = "", 2: added = "" } of signs.matchAll(/(-+)(\+*)/g)) {
    for (let offset = 0; offset < Math.min(deleted.length, added.length); offset++) {
      const before = lines[index + offset];
      const after = lines[index + deleted.length + offset];
      if (before && after) compare(before, after);
    }
  }
}

function compare(before: Line, after: Line) {
  const [old, now] = [before.pieces[0]?.text ?? "", after.pieces[0]?.text ?? ""];
  if (old === now) return;
  if (old.normalize() === now.normalize()) {
    before.tag ??= formOf(old);
    after.tag ??= formOf(now);
  }
  const ends = byEnds(old, now);
  if (Math.max(old.length, now.length) > LONGEST_COMPARED) {
    [before.pieces, after.pieces] = ends;
    before.differsAt = after.differsAt = firstDifference(old, now);
    return;
  }
  const least = LEAST_IN_COMMON * Math.min(old.trim().length, now.trim().length);
  const marked = [byWords(old, now), ends].find(([left]) => lengthInCommon(left) >= least);
  if (marked || mayLookAlike(old, now)) [before.pieces, after.pieces] = marked ?? ends;
}

function firstDifference(old: string, now: string): number {
  let at = 0;
  while (at < old.length && old[at] === now[at]) at++;
  return at;
}

function lengthInCommon(pieces: Piece[]): number {
  return pieces.reduce((sum, it) => sum + (it.changed ? 0 : it.text.trim().length), 0);
}

/** Lines with little in common can still read the same, if letters are swapped for another script's. */
function mayLookAlike(old: string, now: string): boolean {
  return [...old].length === [...now].length && /\P{ASCII}/u.test(old + now);
}

/** An accent may be part of its letter or a character after it, and the two look alike. */
function formOf(text: string): string {
  return text === text.normalize() ? "composed" : "decomposed";
}

function byWords(old: string, now: string): [Piece[], Piece[]] {
  const parts = diffWordsWithSpace(old, now);
  return [
    parts.filter((part) => !part.added).map((it) => ({ text: it.value, changed: it.removed })),
    parts.filter((part) => !part.removed).map((it) => ({ text: it.value, changed: it.added })),
  ];
}

/** Marks all that lies between the common start and the common end, in linear time. */
function byEnds(old: string, now: string): [Piece[], Piece[]] {
  const [left, right] = [[...old], [...now]];
  const most = Math.min(left.length, right.length);
  let [head, tail] = [0, 0];
  while (head < most && left[head] === right[head]) head++;
  while (head + tail < most && left.at(-1 - tail) === right.at(-1 - tail)) tail++;
  const split = (characters: string[]) =>
    [
      { text: characters.slice(0, head).join("") },
      { text: characters.slice(head, characters.length - tail).join(""), changed: true },
      { text: characters.slice(characters.length - tail).join("") },
    ].filter((piece) => piece.text);
  return [split(left), split(right)];
}

/** Gives the white space at the end of an added line a marked piece of its own, as git does. */
export function markTrailingSpace(line: Line) {
  const last = line.pieces.at(-1);
  const kept = last?.text.trimEnd() ?? "";
  if (line.sign !== "+" || !last || kept === last.text) return;
  const space = { text: last.text.slice(kept.length), changed: true };
  line.pieces = [...line.pieces.slice(0, -1), ...(kept ? [{ ...last, text: kept }] : []), space];
}
