// Which line of the screen a comment goes under, and how its place reads.
import type { LineComment } from "../../wire";
import { type Line, textOf } from "../diff/parse";

const COMPARED = 2000; // The daemon keeps this many characters of a line.
const CONTEXT_LINES = 6;
const COMPARED_AROUND = 100; // Of each line around it. The daemon keeps more.

/** A file as the screen shows it. */
export interface Where {
  pane: string;
  /** The work tree: the diff's `git.root`. */
  root: string;
  path: string;
  oldPath?: string;
  /** The commit that deleted lines are numbered in. */
  oldRevision?: string;
  /** The commit that the other lines are numbered in, when it is not the work tree that is shown. */
  revision?: string;
  /** What was checked out when this was read. In a rebase, the branch that is being rebased. */
  branch?: string;
  head?: string;
}

/** A line's text as the daemon compares it. */
export function codeOf(line: Line): string {
  const characters = [...textOf(line).slice(0, 2 * COMPARED)];
  return characters.slice(0, COMPARED).join("").replace(/\r+$/, "");
}

export function isInFile(comment: LineComment, where: Where): boolean {
  const then = comment.written_on;
  if (then.revision && then.revision === where.revision) return then.path === where.path;
  if (then.revision && then.revision === where.oldRevision && then.path === where.oldPath)
    return true;
  return comment.path === where.path || Boolean(where.revision && then.path === where.path);
}

/** The text must match too: the diff and the comments are read apart, so either may be behind. */
export function isOnLine(comment: LineComment, where: Where, line: Line): boolean {
  const then = comment.written_on;
  if (then.deleted !== (line.sign === "-")) return false;
  if (!isInFile(comment, where) || then.code !== codeOf(line)) return false;
  if (then.deleted || comment.unchecked) return then.line === line.number;
  if (!where.revision) return comment.line === line.number;
  if (where.revision === then.revision) return then.line === line.number;
  return isBestFit(comment, where, line);
}

/** A line as it was when the person began to write on it. */
type Written = Pick<LineComment["written_on"], "code" | "line" | "above" | "below">;

/** Whether that line is now this one, which has the same text. The file may have changed since. */
export function isNowAt(written: Written, where: Where, line: Line): boolean {
  if (line.sign === "-") return written.line === line.number;
  return isBestFit({ written_on: written, line: written.line }, where, line);
}

type Placed = { written_on: Written; line?: number };

/** In another commit than its own a comment has no number, so the lines around it must tell. */
function isBestFit(comment: Placed, where: Where, line: Line): boolean {
  const fit = fitOf(comment, where, line);
  const isAsGood = (other: Line) =>
    other.number !== line.number &&
    codeOf(other) === comment.written_on.code &&
    fitOf(comment, where, other) >= fit;
  return fit > 0 && ![...(drawn.get(where)?.values() ?? [])].some(isAsGood);
}

/** Lines around it that agree count for it, the nearest most, and others half as much against. */
function fitOf({ written_on: then, line: present }: Placed, where: Where, line: Line): number {
  const around = linesAround(where, line);
  const start = (text: string) => text.trim().slice(0, COMPARED_AROUND);
  let fit = line.number === then.line ? 0.2 : line.number === present ? 0.1 : 0;
  for (const side of ["above", "below"] as const) {
    around[side].forEach((text, at) => {
      const was = then[side][at];
      if (!was || !/[\p{L}\p{N}]/u.test(was)) return;
      fit += (start(was) === start(text) ? 1 : -0.5) / (at + 1);
    });
  }
  return fit;
}

export function headingOf({ path, line }: LineComment): string {
  return line ? `${path}:${line}` : path;
}

/** What sets a comment apart from one on a line that is there now. */
export function remarksOn(comment: LineComment): string[] {
  const { written_on: then, outdated, unchecked, other_branch } = comment;
  const commit = then.revision && !then.deleted ? ` of ${then.revision.slice(0, 7)}` : "";
  const remarks = [
    outdated && (then.deleted ? "Outdated: the line is back" : "Outdated"),
    then.deleted ? `Deleted line ${then.line}` : outdated && `Was line ${then.line}${commit}`,
    unchecked && `Was line ${then.line}${commit}, and cannot be followed in this file`,
    other_branch && `Written on ${other_branch}`,
  ];
  return remarks.filter((remark) => typeof remark === "string");
}

// A file's lines share one `where` each time that it is drawn, so these are never stale.
const drawn = new WeakMap<Where, Map<number, Line>>();

export function noteDrawn(where: Where, line: Line) {
  if (line.sign === "-") return;
  drawn.set(where, (drawn.get(where) ?? new Map()).set(line.number, line));
}

/** The lines around one, as the person sees them. They find it if the file changes as they write. */
export function linesAround(where: Where, line: Line): { above: string[]; below: string[] } {
  function side(step: number): string[] {
    const found: string[] = [];
    while (line.sign !== "-" && found.length < CONTEXT_LINES) {
      const next = drawn.get(where)?.get(line.number + step * (found.length + 1));
      if (!next) break;
      found.push(codeOf(next));
    }
    return found;
  }
  return { above: side(-1), below: side(1) };
}
