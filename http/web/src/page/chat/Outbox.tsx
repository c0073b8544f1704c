import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Entry } from "../../wire";
import { type Pending, pending } from "../prompts";
import { href } from "../route";
import { useStore } from "../store";
import type { Pane } from "../types";
import { findPrompt, isCommand, isOfEarlierConversation, wasTakenUnseen } from "./arrival";
import { addToDraft, type Box, draftIn, shelf } from "./drafts";
import { send, takeOutOfBox } from "./sending";

/** A prompt is in the transcript well within this time, unless something is amiss. */
const EXPECTED_WITHIN = 5000;
/** For how long a pane's id alone identifies a pane that was new. */
const NEW_PANE_TIME = 60_000;

function useIsOverdue({ at }: Pending): boolean {
  const [isOverdue, setOverdue] = useState(Date.now() > at + EXPECTED_WITHIN);
  useEffect(() => {
    const timer = setTimeout(() => setOverdue(true), at + EXPECTED_WITHIN - Date.now());
    return () => clearTimeout(timer);
  }, [at]);
  return isOverdue;
}

function statusOf(prompt: Pending, { pane, session }: Box, isOverdue: boolean): string {
  if (isOfEarlierConversation(prompt, session))
    return "Sent before the conversation changed. The agent may not have read it.";
  if (prompt.doubt) return prompt.doubt;
  if (prompt.isQueued && ["working", "blocked"].includes(pane.agent_status))
    return "Sent. The agent has queued it.";
  return isOverdue ? "Sent, but it has not shown up in the conversation." : "Sent";
}

/** A prompt that is not in the transcript yet. It can be taken back, to send again. */
function PendingMessage({ id, prompt, box }: { id: string; prompt: Pending; box: Box }) {
  const isOverdue = useIsOverdue(prompt);
  const pane = box.pane.pane_id;

  function takeBack() {
    addToDraft(pane, prompt.text);
    pending.remove(id);
  }

  return (
    <div class="message" data-role="user" data-pending>
      {prompt.text}
      <small role="status">{statusOf(prompt, box, isOverdue)}</small>
      {(prompt.doubt || isOverdue) && (
        <div class="notice-actions">
          {isCommand(prompt) && <a href={href("terminal", pane)}>Open the terminal</a>}
          <button type="button" onClick={takeBack}>
            Put in the message box
          </button>
          <button type="button" onClick={() => pending.remove(id)}>
            Dismiss
          </button>
        </div>
      )}
    </div>
  );
}

function belongsTo(prompt: Pending, { pane, session }: Box): boolean {
  if (session && prompt.session === session) return true;
  if (prompt.terminal) return prompt.terminal === pane.terminal_id;
  return prompt.pane === pane.pane_id && Date.now() < prompt.at + NEW_PANE_TIME;
}

/** The box's prompts, oldest first. */
function promptsOf(box: Box): [string, Pending][] {
  return Object.entries(pending.records.value)
    .filter(([, prompt]) => belongsTo(prompt, box))
    .sort(([, a], [, b]) => a.at - b.at);
}

/** Lets go of the oldest prompt that the transcript accounts for. The redraw leads to the next. */
function settleOne(box: Box, entries: Entry[]) {
  const { pane, session } = box;
  if (session === undefined) return;
  const prompts = promptsOf(box);
  for (const [id, prompt] of prompts) {
    const entry = findPrompt(prompt, session, entries);
    if (entry || wasTakenUnseen(prompt, session, entries)) {
      // An entry accounts for one prompt, or for several different ones that were queued.
      for (const [otherId, other] of prompts) {
        if (!entry || (other.isQueued && other.text !== prompt.text)) continue;
        const after = Math.max(entry.seq, (other.session === session && other.after) || 0);
        pending.put(otherId, { ...other, session, after });
      }
      return pending.remove(id);
    }
    if (!prompt.terminal) return pending.put(id, { ...prompt, terminal: pane.terminal_id });
  }
  // If crook has restarted, only the transcript can tell that a message was sent.
  const { attempt } = draftIn(box);
  const isForgotten = attempt?.state === "unrecorded" && attempt.prompt.session !== undefined;
  if (isForgotten && findPrompt(attempt.prompt, session, entries)) takeOutOfBox(attempt);
}

export interface SendingBox extends Box {
  send(): void;
}

/** Gives the conversation's message box, and draws the prompts that its transcript lacks. */
export function useOutbox(pane: Pane, session: string | undefined, entries: Entry[]) {
  const box: SendingBox = { pane, session, send: () => void send({ pane, session }, entries) };
  const prompts = useStore(pending.records);
  const attempt = useAttemptState(box);
  useLayoutEffect(() => settleOne(box, entries), [prompts, attempt, session, entries]);
  const bubbles = promptsOf(box).map(([id, prompt]) => (
    <PendingMessage key={id} id={id} prompt={prompt} box={box} />
  ));
  return { box, bubbles };
}

/** Not `useStore`, which would draw the whole conversation again at each keystroke. */
function useAttemptState(box: Box) {
  const read = () => draftIn(box).attempt?.state;
  const [state, setState] = useState(read);
  useEffect(() => {
    setState(read());
    return shelf.records.subscribe(() => setState(read()));
  }, [box.pane.pane_id, box.pane.terminal_id, box.session]);
  return state;
}
