import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { Dock } from "../pane/Dock";
import type { Pane } from "../types";
import { Empty } from "../ui/Bar";
import { Composer } from "./Composer";
import { Entries, SubagentFold } from "./Entries";
import { useOutbox } from "./Outbox";
import { useTranscript } from "./transcript";

const NEAR = 60;
const NEAR_TOP = 400;

const sizeOf = (list: HTMLElement) => `${list.clientHeight} ${list.scrollHeight}`;

/** Stays at the end while the reader is there, and keeps their place when older entries load. */
function useScrolling(firstSeq: number | undefined, onNearTop: () => void) {
  const scroller = useRef<HTMLElement>(null);
  const place = useRef({ atEnd: true, fromEnd: 0, size: "" }).current;
  useLayoutEffect(() => {
    const list = scroller.current;
    if (list) list.scrollTop = list.scrollHeight - (place.atEnd ? 0 : place.fromEnd);
  }, [firstSeq]);
  useEffect(() => {
    const list = scroller.current as HTMLElement;
    const growth = new ResizeObserver(() => {
      place.size = sizeOf(list);
      if (place.atEnd) list.scrollTo(0, list.scrollHeight);
    });
    for (const element of [list, ...list.children]) growth.observe(element);
    return () => growth.disconnect();
  }, []);

  function onScroll() {
    const list = scroller.current as HTMLElement;
    place.fromEnd = list.scrollHeight - list.scrollTop;
    // A question that takes room from the list moves its end, without the reader having left it.
    if (place.size === sizeOf(list)) place.atEnd = place.fromEnd - list.clientHeight < NEAR;
    if (list.scrollTop < NEAR_TOP) onNearTop();
  }

  return { ref: scroller, onScroll };
}

export function Chat({ pane }: { pane: Pane }) {
  const id = pane.pane_id;
  const { session, entries, subagents, hasOlder, problem, loadOlder } = useTranscript(id);
  const { box, bubbles } = useOutbox(pane, session, entries);
  const calls = new Set(entries.map((entry) => entry.tool?.id));
  const unplaced = subagents.filter(
    (subagent) => !calls.has(subagent.tool_use_id) && !(subagent.done && subagent.tool_use_id),
  );
  return (
    <>
      <main class="chat" {...useScrolling(entries[0]?.seq, loadOlder)}>
        <div class="entries">
          {hasOlder && (
            <button type="button" class="gap" onClick={loadOlder}>
              Show earlier
            </button>
          )}
          {problem && <Empty title="No conversation to show">{problem}</Empty>}
          {session !== undefined && !entries.length && !bubbles.length && (
            <Empty title="Nothing has been said yet" />
          )}
          <Entries key={session} entries={entries} pane={id} subagents={subagents} />
          {unplaced.map((subagent) => (
            <SubagentFold
              key={subagent.agent_id}
              subagent={subagent}
              pane={id}
              subagents={subagents}
            />
          ))}
          {bubbles}
        </div>
      </main>
      <Dock pane={pane} place="chat" />
      <Composer pane={pane} box={box} />
    </>
  );
}
