// From one file's unified diff, or its lines, to what the screen draws.
import type { ChangedFile } from "../../wire";
import { LINK, mayHaveContext } from "./kinds";
import { markTrailingSpace, markWords } from "./words";

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@ ?(.*)/;
const CONTEXT = 3;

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
  /** What sets it apart that its text cannot show, such as "CRLF". */
  tag?: string;
  /** It has a byte that is not UTF-8, whose escape reads the same as one typed in the source. */
  hasRawByte?: boolean;
  /** Where a long line first differs from the one that it is paired with. */
  differsAt?: number;
}

/** Unchanged lines that the diff leaves out. `count` is unknown after the last hunk. */
export interface Gap {
  start: number;
  oldStart: number;
  count?: number;
  /** The function that git says the next hunk is in. */
  heading?: string;
}

export type Block = Line[] | Gap;

export interface Parsed {
  blocks: Block[];
  /** The line ends of the deleted lines, and of the added ones, where each side has one kind. */
  endings: { deleted?: Ending; added?: Ending };
}

type Ending = "LF" | "CRLF";

export function textOf(line: Line): string {
  return line.pieces.map((piece) => piece.text).join("");
}

function endingOf(raw: string): Ending {
  return raw.endsWith("\r") ? "CRLF" : "LF";
}

export function withoutEnding(raw: string): string {
  return raw.endsWith("\r") ? raw.slice(0, -1) : raw;
}

export function parseDiff(file: ChangedFile): Parsed {
  const { diff } = file;
  const hasContext = mayHaveContext(file);
  // A link's target never has a final newline.
  const isLink = { "-": file.old_mode === LINK, "+": file.new_mode === LINK };
  const blocks: Block[] = [];
  const endings = new Map<Line, Ending>();
  const rows = diff.split("\n");
  const notUtf8 = new Set(file.not_utf8);
  // An untracked file's diff has no hunk header.
  const isBare = diff.startsWith("--- /dev/null");
  let lines: Line[] | undefined = isBare ? [] : undefined;
  if (lines) blocks.push(lines);
  let [oldNumber, newNumber] = [1, 1];

  for (let at = isBare ? 2 : 0; at < rows.length; at++) {
    const row = rows[at] ?? "";
    const hunk = row.match(HUNK);
    const sign = row[0];
    if (hunk) {
      const start = Number(hunk[3]) + (hunk[4] === "0" ? 1 : 0);
      const count = start - newNumber;
      if (hasContext && count > 0)
        blocks.push({ start: newNumber, oldStart: oldNumber, count, heading: hunk[5] });
      [oldNumber, newNumber, lines] = [Number(hunk[1]) + (hunk[2] === "0" ? 1 : 0), start, []];
      blocks.push(lines);
    } else if (lines && (sign === " " || sign === "+" || sign === "-")) {
      const isUnended = rows[at + 1]?.startsWith("\\");
      const pieces = [{ text: isUnended ? row.slice(1) : withoutEnding(row.slice(1)) }];
      const line: Line = { sign, number: sign === "-" ? oldNumber : newNumber, pieces };
      if (!isUnended) endings.set(line, endingOf(row));
      else if (sign !== " " && !isLink[sign]) line.tag = "no final newline";
      if (sign !== " " && notUtf8.has(at)) line.hasRawByte = true;
      lines.push(line);
      if (sign !== "+") oldNumber++;
      if (sign !== "-") newNumber++;
    } else if (row.startsWith("diff --git")) lines = undefined;
  }
  // With fewer lines of context than git gives, the hunk has reached the end of the file.
  const tail = lines?.slice(-CONTEXT) ?? [];
  if (hasContext && tail.length === CONTEXT && tail.every((line) => line.sign === " ")) {
    blocks.push({ start: newNumber, oldStart: oldNumber });
  }
  for (const block of blocks.filter((block) => Array.isArray(block))) {
    markWords(block);
    block.forEach(markTrailingSpace);
  }
  if (new Set(endings.values()).size > 1) {
    for (const [line, ending] of endings) if (line.sign !== " ") line.tag = ending;
  }
  return { blocks, endings: { deleted: shared(endings, "-"), added: shared(endings, "+") } };
}

function shared(endings: Map<Line, Ending>, sign: Line["sign"]): Ending | undefined {
  const kinds = new Set([...endings].filter(([line]) => line.sign === sign).map(([, it]) => it));
  return kinds.size === 1 ? [...kinds][0] : undefined;
}

/** A file's lines, from its first. Where their ends are mixed, the rarer kind is tagged. */
export function parseFile(rows: string[], first = 1): Line[] {
  const ended = rows.slice(0, -1); // Nothing says whether the last has an end at all.
  const withCr = ended.filter((row) => endingOf(row) === "CRLF").length;
  const rarer = withCr > ended.length / 2 ? "LF" : "CRLF";
  return rows.map((row, at) => ({
    sign: " ",
    number: first + at,
    pieces: [{ text: withoutEnding(row) }],
    tag: at < ended.length && endingOf(row) === rarer ? rarer : undefined,
  }));
}
