// From one file's unified diff to what the screen draws.
import { diffWordsWithSpace } from "diff";

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,(\d+))? @@/;
const LONGEST_COMPARED = 600;
const LEAST_IN_COMMON = 0.4;

export const CHANGE_WORDS = { "+": "added", "-": "deleted", " ": "same" };

export interface Piece {
  text: string;
  changed?: boolean;
}

export interface Line {
  sign: " " | "+" | "-";
  /** On the new side. A deleted line has its old number. */
  number: number;
  pieces: Piece[];
}

/** Unchanged lines that the diff leaves out. `count` is unknown after the last hunk. */
export interface Gap {
  start: number;
  count?: number;
}

export interface Parsed {
  blocks: (Line[] | Gap)[];
  remarks: string[];
}

export function parseDiff(diff: string, hasContext: boolean): Parsed {
  const blocks: Parsed["blocks"] = [];
  const remarks: string[] = [];
  const isUntracked = diff.startsWith("--- /dev/null");
  let lines: Line[] | undefined = isUntracked ? [] : undefined;
  if (lines) blocks.push(lines);
  let [oldNumber, newNumber] = [1, 1];

  for (const text of diff.split("\n").slice(isUntracked ? 2 : 0)) {
    const hunk = text.match(HUNK);
    const sign = text[0];
    if (hunk) {
      const start = Number(hunk[2]) + (hunk[3] === "0" ? 1 : 0);
      if (hasContext && start > newNumber)
        blocks.push({ start: newNumber, count: start - newNumber });
      [oldNumber, newNumber, lines] = [Number(hunk[1]), start, []];
      blocks.push(lines);
    } else if (lines && (sign === " " || sign === "+" || sign === "-")) {
      const pieces = [{ text: text.slice(1).replace(/\r$/, "") }];
      lines.push({ sign, number: sign === "-" ? oldNumber : newNumber, pieces });
      if (sign !== "+") oldNumber++;
      if (sign !== "-") newNumber++;
    } else if (text.startsWith("diff --git")) lines = undefined;
    else if (text.startsWith("Binary file")) remarks.push("Binary file, not shown.");
    else if (text.startsWith("new mode")) remarks.push(`The file's mode is now ${text.slice(-3)}.`);
  }
  // Git gives three lines of context, so with fewer the hunk has reached the end of the file.
  const tail = lines?.slice(-3) ?? [];
  if (hasContext && tail.length === 3 && tail.every((line) => line.sign === " ")) {
    blocks.push({ start: newNumber });
  }
  for (const block of blocks) if (Array.isArray(block)) markWords(block);
  return { blocks, remarks };
}

/** Pairs each run of deleted lines with the added lines after it. */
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

export function textOf(line: Line): string {
  return line.pieces.map((piece) => piece.text).join("");
}

function compare(before: Line, after: Line) {
  const [old, now] = [textOf(before), textOf(after)];
  if (Math.max(old.length, now.length) > LONGEST_COMPARED) return;
  const parts = diffWordsWithSpace(old, now);
  const common = parts.reduce(
    (sum, p) => sum + (p.added || p.removed ? 0 : p.value.trim().length),
    0,
  );
  if (common < LEAST_IN_COMMON * Math.min(old.trim().length, now.trim().length)) return;
  before.pieces = parts.filter((p) => !p.added).map((p) => ({ text: p.value, changed: p.removed }));
  after.pieces = parts.filter((p) => !p.removed).map((p) => ({ text: p.value, changed: p.added }));
}
