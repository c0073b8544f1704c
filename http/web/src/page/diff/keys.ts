// Keys that follow a line when an edit moves it. Its element then lasts, and the browser's scroll
// anchoring keeps that element where the reader had it.
import { diffArrays } from "diff";
import { useMemo, useRef } from "preact/hooks";
import { type Block, type Line, textOf } from "./parse";

/** Matching is quadratic in the lines that differ. Past this many, they are all taken for new. */
const MOST_EDITS = 1000;

interface Keyed {
  text: string;
  key: number;
  blockKey: number;
}

export type Keys = Map<Line | Line[], number>;

let lastKey = 0;

/** For each text, the earlier line that it is, if any. */
function matched(before: Keyed[], texts: string[]): (Keyed | undefined)[] {
  let same = 0;
  while (same < texts.length && before[same]?.text === texts[same]) same++;
  const found: (Keyed | undefined)[] = before.slice(0, same);
  const rest = before.slice(same).map(({ text }) => text);
  const parts = rest.length && diffArrays(rest, texts.slice(same), { maxEditLength: MOST_EDITS });
  let at = same;
  for (const { added, removed, count } of parts || []) {
    if (!removed) for (let n = 0; n < count; n++) found.push(added ? undefined : before[at + n]);
    if (!added) at += count;
  }
  return found;
}

/** A key for each line, and for each block of lines. A block has that of its lines' last block. */
export function useKeys(blocks: Block[]): Keys {
  const last = useRef<Keyed[]>([]);
  return useMemo(() => {
    const runs = blocks.filter((block) => Array.isArray(block));
    const texts = runs.flat().map((line) => line.sign + textOf(line));
    const found = matched(last.current, texts);
    const keys: Keys = new Map();
    const taken = new Set<number>();
    const keyed: Keyed[] = [];
    for (const run of runs) {
      const earlier = found.slice(keyed.length, keyed.length + run.length);
      const blockKey = earlier.find((it) => it && !taken.has(it.blockKey))?.blockKey ?? ++lastKey;
      taken.add(blockKey);
      keys.set(run, blockKey);
      for (const [at, line] of run.entries()) {
        const key = earlier[at]?.key ?? ++lastKey;
        keys.set(line, key);
        keyed.push({ text: texts[keyed.length] ?? "", key, blockKey });
      }
    }
    last.current = keyed;
    return keys;
  }, [blocks]);
}
