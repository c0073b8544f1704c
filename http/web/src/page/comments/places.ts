// Which line of the screen a comment goes under, and how its place reads.
import type { LineComment } from "../../wire";
import { type Line, textOf } from "../diff/parse";

const COMPARED = 2000; // The daemon keeps this many characters of a line.
const CONTEXT_LINES = 6;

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
  return comment.path === where.path;
}

/** The text must match too: the diff and the comments are read apart, so either may be behind. */
export function isOnLine(comment: LineComment, where: Where, line: Line): boolean {
  const then = comment.written_on;
  if (then.deleted !== (line.sign === "-")) return false;
  const isAsWritten = then.deleted || (where.revision && where.revision === then.revision);
  const number = isAsWritten ? then.line : !where.revision && comment.line;
  return number === line.number && isInFile(comment, where) && then.code === codeOf(line);
}

export function headingOf({ path, line }: LineComment): string {
  return line ? `${path}:${line}` : path;
}

/** What sets a comment apart from one on a line that is there now. */
export function remarksOn({ written_on: then, outdated, other_branch }: LineComment): string[] {
  const commit = then.revision && !then.deleted ? ` of ${then.revision.slice(0, 7)}` : "";
  const remarks = [
    outdated && (then.deleted ? "Outdated: the line is back" : "Outdated"),
    then.deleted ? `Deleted line ${then.line}` : outdated && `Was line ${then.line}${commit}`,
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
