import { useRef } from "preact/hooks";
import type { Command } from "../../wire";
import { get, postOnce, useTopic } from "../api";
import { ImageButton, uploadImage } from "../pane/ImageButton";
import { abandonPrompt } from "../prompts";
import { useStore } from "../store";
import type { Pane } from "../types";
import { Problem, useAction, useLoad } from "../ui/action";
import { Icon } from "../ui/Icon";
import { rowsFor } from "../ui/rows";
import { changeDraft, drafts } from "./drafts";

const MOST_SUGGESTED = 30;
const MODE_WORDS: Record<string, string> = {
  default: "Asks first",
  acceptEdits: "Accepts edits",
  plan: "Plans only",
  auto: "Auto",
  bypassPermissions: "Never asks",
};

function Commands({
  pane,
  typed,
  onPick,
}: {
  pane: string;
  typed: string;
  onPick(text: string): void;
}) {
  const { value } = useLoad((signal) => get("commands", { pane }, signal), [pane]);
  const place = ({ name }: Command) => name.toLowerCase().indexOf(typed.toLowerCase());
  const matches = value?.commands
    .filter((command) => place(command) >= 0)
    .sort((a, b) => place(a) - place(b));
  return (
    <nav class="commands" aria-label="Commands">
      {matches?.slice(0, MOST_SUGGESTED).map(({ name, argument_hint, description }, at) => (
        <button key={at} type="button" onClick={() => onPick(`/${name} `)}>
          <code>
            /{name} {argument_hint}
          </code>
          <small>{description}</small>
        </button>
      ))}
    </nav>
  );
}

function Mode({ pane }: { pane: Pane }) {
  const id = pane.pane_id;
  const topic = useTopic();
  // Once the mode is seen to have changed, the next tap is another request.
  const cycle = useAction((from: string) =>
    postOnce("agent-mode/cycle", { pane: id }, { topic: `${topic} ${from}` }),
  );
  const load = (signal: AbortSignal) => get("agent-state", { pane: id }, signal);
  const mode = useLoad(load, [id, pane.agent_status, cycle.busy]).value?.permission_mode;
  return mode ? (
    <button type="button" class="mode" disabled={cycle.busy} onClick={() => cycle.run(mode)}>
      Mode: {MODE_WORDS[mode] ?? mode}
    </button>
  ) : null;
}

export function Composer({
  pane,
  box,
}: {
  pane: Pane;
  box: { send(text: string): Promise<void> };
}) {
  const id = pane.pane_id;
  const text = useStore(drafts)[id] ?? "";
  const field = useRef<HTMLTextAreaElement>(null);

  function setText(next: string) {
    if (!next.trim()) abandonPrompt(id);
    changeDraft(id, () => next);
  }

  const addPath = (path: string) =>
    changeDraft(id, (now) => `${now}${/\S$/.test(now) ? " " : ""}${path}`);
  const send = useAction(async () => {
    await box.send(text.trim());
    // What was typed meanwhile stays.
    changeDraft(id, (now) => (now.startsWith(text) ? now.slice(text.length).trimStart() : now));
  });
  const isBlocked = pane.agent_status === "blocked";

  return (
    <div class="composer">
      {/^\/\S*$/.test(text) && (
        <Commands
          pane={id}
          typed={text.slice(1)}
          onPick={(picked) => {
            setText(picked);
            field.current?.focus();
          }}
        />
      )}
      <Problem text={send.error} />
      {pane.agent === "claude" && !isBlocked && <Mode pane={pane} />}
      <div class="composer-row">
        <ImageButton pane={id} onPath={addPath} />
        <textarea
          ref={field}
          aria-label="Message"
          placeholder={isBlocked ? "Answer the question first" : `Message ${pane.agent}`}
          rows={rowsFor(text)}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onPaste={({ clipboardData }) =>
            clipboardData?.files[0] && uploadImage(id, clipboardData.files[0], addPath)
          }
        />
        <button
          type="button"
          class="icon-button send"
          aria-label="Send"
          disabled={isBlocked || send.busy || !text.trim()}
          onClick={() => send.run()}
        >
          <Icon name="send" />
        </button>
      </div>
    </div>
  );
}
