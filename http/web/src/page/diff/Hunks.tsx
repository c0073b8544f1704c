import { useMemo, useState } from "preact/hooks";
import type { Where } from "../comments";
import { counted } from "../home/describe";
import { Problem } from "../ui/action";
import { Icon } from "../ui/Icon";
import { type Span, withContext } from "./context";
import { fetchContext } from "./fetching";
import { useKeys } from "./keys";
import { LINES_AT_ONCE, Lines, ShowMore } from "./Lines";
import type { Block, Gap } from "./parse";
import { useRead } from "./reads";

const STEP = 40;

function Expander({ gap, isLast, onWant }: { gap: Gap; isLast: boolean; onWant(it: Span): void }) {
  const { oldStart: start, count } = gap;
  const isShort = count !== undefined && count <= STEP;
  const amount = isShort ? counted(count, "line") : count ? `${STEP} of ${count} lines` : "more";
  const end = start + (count ?? 0);
  return (
    <div class="gap">
      {(isShort || start > 1) && (
        <button type="button" onClick={() => onWant({ start, end: isShort ? end : start + STEP })}>
          {!isShort && <Icon name="down" />}
          Show {amount}
          {!isShort && <span class="unseen"> below</span>}
        </button>
      )}
      {!isShort && !isLast && (
        <button type="button" onClick={() => onWant({ start: end - STEP, end })}>
          <Icon name="up" />
          Show {amount}
          <span class="unseen"> above</span>
        </button>
      )}
      {gap.heading && <code>{gap.heading}</code>}
    </div>
  );
}

/** The first `most` lines with the gaps between them, and how many lines are left. */
function limited(blocks: Block[], most: number): { shown: Block[]; left: number } {
  const shown: Block[] = [];
  let room = most;
  for (const block of blocks) {
    const isLines = Array.isArray(block);
    if (room > 0 || (room === 0 && !isLines)) shown.push(isLines ? block.slice(0, room) : block);
    if (isLines) room -= block.length;
  }
  return { shown, left: Math.max(0, -room) };
}

/** A file's hunks, and the lines between them that the reader has opened. */
export function Hunks({ where, blocks }: { where: Where; blocks: Block[] }) {
  const [wanted, setWanted] = useState<Span[]>([]);
  const [most, setMost] = useState(LINES_AT_ONCE);
  const gaps = blocks.filter((block): block is Gap => !Array.isArray(block));
  const { value, refusal } = useRead(
    (signal) => fetchContext(where, gaps, wanted, signal),
    [blocks, wanted, where.oldRevision],
  );
  const all = useMemo(() => (value ? withContext(blocks, value) : blocks), [blocks, value]);
  const { shown, left } = useMemo(() => limited(all, most), [all, most]);
  const keys = useKeys(shown);
  return (
    <>
      {shown.map((block, at) =>
        Array.isArray(block) ? (
          <Lines key={keys.get(block)} lines={block} keys={keys} where={where} />
        ) : (
          <Expander
            key={`gap ${block.oldStart}`}
            gap={block}
            isLast={at === all.length - 1}
            onWant={(span) => setWanted([...wanted, span])}
          />
        ),
      )}
      {left > 0 && (
        <ShowMore
          says={`Show more of this diff (${counted(left, "line")} left)`}
          onClick={() => setMost(most + LINES_AT_ONCE)}
        />
      )}
      <Problem text={refusal} />
    </>
  );
}
