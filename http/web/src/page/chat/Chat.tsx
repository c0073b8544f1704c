import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Entry } from "../../wire";
import { post } from "../api";
import { Question } from "../pane/Question";
import type { Pane } from "../types";
import { Empty } from "../ui/Bar";
import { Composer } from "./Composer";
import { Entries, SubagentFold } from "./Entries";
import { useTranscript } from "./transcript";

const NEAR = 60;
const NEAR_TOP = 400;

interface Pending {
  text: string;
  session?: string;
  after: number;
}

const squeezed = (text = "") => text.replace(/\s+/g, "");

function hasArrived(pending: Pending, session: string | undefined, entries: Entry[]): boolean {
  const after = pending.session === session ? pending.after : 0;
  return entries.some(
    (entry) =>
      entry.seq > after && entry.role === "user" && squeezed(entry.text) === squeezed(pending.text),
  );
}

/** Stays at the end while the reader is there, and keeps their place when older entries load. */
function useScrolling(firstSeq: number | undefined, onNearTop: () => void) {
  const scroller = useRef<HTMLElement>(null);
  const place = useRef({ atEnd: true, fromEnd: 0 }).current;
  useLayoutEffect(() => {
    const list = scroller.current;
    if (list) list.scrollTop = list.scrollHeight - (place.atEnd ? 0 : place.fromEnd);
  }, [firstSeq]);
  useEffect(() => {
    const list = scroller.current as HTMLElement;
    const growth = new ResizeObserver(() => place.atEnd && list.scrollTo(0, list.scrollHeight));
    for (const element of [list, ...list.children]) growth.observe(element);
    return () => growth.disconnect();
  }, []);

  function onScroll() {
    const list = scroller.current as HTMLElement;
    place.fromEnd = list.scrollHeight - list.scrollTop;
    place.atEnd = place.fromEnd - list.clientHeight < NEAR;
    if (list.scrollTop < NEAR_TOP) onNearTop();
  }

  return { ref: scroller, onScroll };
}

export function Chat({ pane }: { pane: Pane }) {
  const id = pane.pane_id;
  const { session, entries, subagents, hasOlder, problem, loadOlder } = useTranscript(id);
  const [sent, setSent] = useState<Pending[]>([]);
  const pending = sent.filter((message) => !hasArrived(message, session, entries));
  useEffect(() => {
    if (pending.length < sent.length) setSent(pending);
  });

  async function send(text: string) {
    const message = { text, session, after: entries.at(-1)?.seq ?? 0 };
    await post("prompt", { pane: id, text });
    setSent((earlier) => [...earlier, message]);
  }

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
          {session !== undefined && !entries.length && !pending.length && (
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
          {pending.map(({ text }, at) => (
            <div key={at} class="message" data-role="user" data-pending>
              {text}
              <small>Typed, but not in the transcript yet</small>
            </div>
          ))}
          {pane.agent_status === "blocked" && <Question pane={pane} />}
        </div>
      </main>
      <Composer pane={pane} onSend={send} />
    </>
  );
}
