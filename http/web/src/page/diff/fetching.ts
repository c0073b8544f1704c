// Reading a file's lines, which the daemon gives a page at a time.
import { get } from "../api";
import type { Where } from "../comments";
import { type Context, type Span, wantedIn } from "./context";
import type { Gap } from "./parse";

/** Up to `count` lines from line `start`, and how many the file has. */
export async function fetchLines(where: Where, start: number, count: number, signal: AbortSignal) {
  const { pane, root, path, revision } = where;
  const lines: string[] = [];
  while (true) {
    const rest = { start: start + lines.length, count: count - lines.length };
    const page = await get("diff/expand", { pane, root, path, revision, ...rest }, signal);
    lines.push(...page.lines);
    if (page.eof || lines.length >= count) return { lines, total: page.total };
  }
}

export async function fetchContext(where: Where, gaps: Gap[], wanted: Span[], signal: AbortSignal) {
  const context: Context = { lines: new Map() };
  for (const gap of gaps) {
    const shift = gap.start - gap.oldStart;
    for (const { start, end } of wantedIn(gap, wanted)) {
      const { lines, total } = await fetchLines(where, start + shift, end - start, signal);
      for (const [at, text] of lines.entries()) context.lines.set(start + at, text);
      if (gap.count === undefined) context.end = total + 1 - shift;
    }
  }
  return context;
}
