import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { Dock } from "../pane/Dock";
import { addPending, dropPending, hasArrived, type Pending, pending, sendPrompt } from "../prompts";
import { useStore } from "../store";
import type { Pane } from "../types";
import { Empty } from "../ui/Bar";
import { Composer } from "./Composer";
import { addToDraft } from "./drafts";
import { Entries, SubagentFold } from "./Entries";
import { useTranscript } from "./transcript";

const NEAR = 60;
const NEAR_TOP = 400;

/** A prompt that is not in the transcript yet. One in doubt can be taken back, to send again. */
function PendingMessage({ prompt }: { prompt: Pending }) {
  const dismiss = () => dropPending((other) => other === prompt);

  function takeBack() {
    addToDraft(prompt.pane, prompt.text);
    dismiss();
  }

  return (
    <div class="message" data-role="user" data-pending>
      {prompt.text}
      <small role="status">{prompt.doubt || "Sent"}</small>
      {prompt.doubt && (
        <div class="notice-actions">
          <button type="button" onClick={takeBack}>
            Put in the message box
          </button>
          <button type="button" onClick={dismiss}>
            Dismiss
          </button>
        </div>
      )}
    </div>
  );
}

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
  const isShown = (prompt: Pending) => prompt.pane === id && hasArrived(prompt, session, entries);
  const awaited = useStore(pending).filter((prompt) => prompt.pane === id && !isShown(prompt));
  useEffect(() => dropPending(isShown));
  useEffect(() => () => dropPending((prompt) => prompt.pane === id && !prompt.doubt), [id]);

  // If a reply was lost, the prompt may be in the transcript before the second tap.
  const firstTry = useRef<Pending | undefined>(undefined);
  async function send(text: string) {
    if (firstTry.current?.text !== text || firstTry.current.pane !== id)
      firstTry.current = { pane: id, text, session, after: entries.at(-1)?.seq };
    addPending({ ...firstTry.current, doubt: await sendPrompt(id, text) });
    firstTry.current = undefined;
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
          {session !== undefined && !entries.length && !awaited.length && (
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
          {awaited.map((prompt, at) => (
            <PendingMessage key={at} prompt={prompt} />
          ))}
        </div>
      </main>
      <Dock pane={pane} place="chat" />
      <Composer pane={pane} onSend={send} />
    </>
  );
}
