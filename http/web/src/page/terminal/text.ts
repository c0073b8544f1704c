// A pane's text, and how to find a place in it again after it has changed. No DOM.
// Herdr numbers no lines, so they are matched by what they say.
import type { Sockets } from "../../wire";
import { withoutColours } from "./colours";

type TextFrame = Extract<Sockets["attach"]["receive"], { type: "text" }>;

export interface PaneText {
  /** With their colours. */
  lines: string[];
  /** Without them, and without spaces at their ends. */
  plain: string[];
  /** How many rows are above the screen. Unless `wrapped`, each is one of the lines. */
  history: number;
  wrapped: boolean;
  cut: boolean;
  deskScrolled: boolean;
}

const CONTEXT = 40; // Lines on each side of one that tell it from its like.

export function emptyText(wrapped: boolean): PaneText {
  return { lines: [], plain: [], history: 0, wrapped, cut: false, deskScrolled: false };
}

export function withFrame(previous: PaneText, frame: TextFrame): PaneText {
  const { before, after, history, wrapped, cut } = frame;
  const lines = [...before, ...previous.lines.slice(frame.keep_from, frame.keep_to), ...after];
  const plain = lines.map((line) => withoutColours(line).trimEnd());
  return { lines, plain, history, wrapped, cut, deskScrolled: frame.desk_scrolled };
}

/** Where in `lines` the most of `wanted` is found, at or after `from`. Ties go to the nearest. */
function bestMatch(lines: string[], wanted: string[], near: number, from: number) {
  let best = { at: near, score: 0 };
  for (let at = from; at < lines.length; at++) {
    let score = 0;
    for (let index = Math.max(-at, 0); index < wanted.length; index++) {
      if (wanted[index] && wanted[index] === lines[at + index]) score++;
    }
    const isNearer = Math.abs(at - near) < Math.abs(best.at - near);
    if (score > best.score || (score === best.score && isNearer)) best = { at, score };
  }
  return best.at;
}

/**
 * How many lines to draw above the live screen. The screen comes by stream and the text by reads,
 * so while output flows either may be ahead, and `history` would drop or double the difference.
 */
export function linesAbove(text: PaneText, screen: string[]): number {
  const at = bestMatch(text.plain, screen, text.history, 0);
  return text.plain[at] === screen[0] ? at : text.history;
}

/** How far up the lines around `index` have moved, as older ones were dropped. */
export function shiftAt(before: PaneText, after: PaneText, index: number): number {
  if (!before.history && !after.history) return 0; // A full-screen program, which stays put.
  const start = Math.max(index - CONTEXT, 0);
  const around = before.plain.slice(start, index + CONTEXT);
  return start - bestMatch(after.plain, around, start, 1 - around.length);
}

/** Whether a reader at line `index` still finds that place in `after`, `shift` lines higher. */
export function survives(
  before: PaneText,
  after: PaneText,
  { index, shift, screenRows }: { index: number; shift: number; screenRows: number },
): boolean {
  // A program may redraw its screen, so only the lines above that must read the same.
  const settled = before.wrapped ? before.lines.length - screenRows : before.history;
  const end = Math.min(index + 5, settled);
  const witnesses = before.plain.slice(Math.max(end - 5, 0), Math.max(end, 0));
  const first = end - witnesses.length - shift;
  return (
    index >= shift &&
    index - shift < after.lines.length &&
    witnesses.every((line, at) => first + at < 0 || line === after.plain[first + at])
  );
}

/** How many characters these have, but for spaces. That is the same however they are wrapped. */
export function inkOf(lines: string[]): number {
  return lines.join("").replace(/\s/g, "").length;
}

/** The character that is the `count`th from the end, spaces not counted. */
export function findInk(lines: string[], count: number) {
  let left = count;
  for (let line = lines.length - 1; line >= 0; line--) {
    const text = lines[line] ?? "";
    for (let offset = text.length - 1; offset >= 0; offset--) {
      if (/\S/.test(text.charAt(offset)) && --left <= 0) return { line, offset };
    }
  }
  return undefined;
}
