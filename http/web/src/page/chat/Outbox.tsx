import { useEffect, useRef } from "preact/hooks";
import type { Entry } from "../../wire";
import { addPending, dropPending, hasArrived, type Pending, pending, sendPrompt } from "../prompts";
import { useStore } from "../store";
import type { Pane } from "../types";
import { addToDraft } from "./drafts";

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

/** Sends a pane's messages, and draws those that its transcript does not have yet. */
export function useOutbox(pane: Pane, session: string | undefined, entries: Entry[]) {
  const id = pane.pane_id;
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

  const bubbles = awaited.map((prompt, at) => <PendingMessage key={at} prompt={prompt} />);
  return { box: { send }, bubbles };
}
