// The unchanged lines between hunks that the reader has asked for.
// They go by their numbers on the old side, which an edit further up the file does not move.
import { type Block, type Gap, withoutEnding } from "./parse";

/** From `start` up to `end`, without it. */
export interface Span {
  start: number;
  end: number;
}

export interface Context {
  lines: Map<number, string>;
  /** The number after the file's last line, once a read has reached the last gap. */
  end?: number;
}

function joined(spans: Span[]): Span[] {
  const all: Span[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = all.at(-1);
    if (last && span.start <= last.end) last.end = Math.max(last.end, span.end);
    else all.push({ ...span });
  }
  return all;
}

/** The parts of a gap that are wanted. */
export function wantedIn({ oldStart, count = Infinity }: Gap, wanted: Span[]): Span[] {
  return joined(wanted)
    .map(({ start, end }) => ({
      start: Math.max(start, oldStart),
      end: Math.min(end, oldStart + count),
    }))
    .filter(({ start, end }) => start < end);
}

/** A gap as the lines of it that are known, and the smaller gaps between them. */
function filled(gap: Gap, { lines, end }: Context): Block[] {
  const stop = gap.count === undefined ? end : gap.oldStart + gap.count;
  const shift = gap.start - gap.oldStart;
  const blocks: Block[] = [];
  let next = gap.oldStart;
  for (const [old, text] of lines) {
    if (old < next || old >= (stop ?? Infinity)) continue;
    if (old > next) blocks.push({ start: next + shift, oldStart: next, count: old - next });
    blocks.push([{ sign: " ", number: old + shift, pieces: [{ text: withoutEnding(text) }] }]);
    next = old + 1;
  }
  const count = stop === undefined ? undefined : stop - next;
  if ((count ?? 1) > 0) blocks.push({ ...gap, start: next + shift, oldStart: next, count });
  return blocks;
}

/** The blocks with the known lines in their gaps. Lines that touch make one block. */
export function withContext(blocks: Block[], context: Context): Block[] {
  const all: Block[] = [];
  for (const block of blocks.flatMap((it) => (Array.isArray(it) ? [it] : filled(it, context)))) {
    const last = all.at(-1);
    if (!Array.isArray(block)) all.push(block);
    else if (Array.isArray(last)) for (const line of block) last.push(line);
    else all.push([...block]);
  }
  return all;
}
