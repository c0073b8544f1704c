import { useLayoutEffect, useRef } from "preact/hooks";
import type { Command } from "../../wire";
import { get, postOnce, useTopic } from "../api";
import { agentName } from "../home/describe";
import { ImagePicker } from "../pane/ImageButton";
import { attachToDraft } from "../pane/uploads";
import { useStore } from "../store";
import type { Pane } from "../types";
import { Problem, useAction, useLoad } from "../ui/action";
import { Icon } from "../ui/Icon";
import { rowsFor } from "../ui/rows";
import { Attachments } from "./Attachments";
import { claimDraft, draftId, draftIn, setText, shelf } from "./drafts";
import { LeftDrafts } from "./LeftDrafts";
import type { SendingBox } from "./Outbox";

const MOST_SUGGESTED = 30;
const NOT_STORED = "The browser has no room for this draft. Keep the page open until it is sent.";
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

export function Composer({ pane, box }: { pane: Pane; box: SendingBox }) {
  useStore(shelf.records);
  useLayoutEffect(() => claimDraft(box));
  const { text, images = [], attempt, problem } = draftIn(box);
  const field = useRef<HTMLTextAreaElement>(null);
  const isBlocked = pane.agent_status === "blocked";
  const isSending = attempt?.state === "sending";

  return (
    <section class="composer" aria-label="Compose">
      {!isBlocked && <LeftDrafts box={box} />}
      {/^\/\S*$/.test(text) && !isSending && (
        <Commands
          pane={pane.pane_id}
          typed={text.slice(1)}
          onPick={(picked) => {
            setText(box, picked);
            field.current?.focus();
          }}
        />
      )}
      <Problem text={problem} />
      {!shelf.isStored(draftId(box)) && <Problem text={NOT_STORED} />}
      <Attachments box={box} images={images} />
      {pane.agent === "claude" && !isBlocked && <Mode pane={pane} />}
      <div class="composer-row">
        <ImagePicker onPick={(file) => attachToDraft(box, file)} />
        <textarea
          ref={field}
          aria-label="Message"
          placeholder={isBlocked ? "Answer the question first" : `Message ${agentName(pane)}`}
          rows={rowsFor(text)}
          value={text}
          onInput={(event) => setText(box, event.currentTarget.value)}
          onPaste={({ clipboardData }) => {
            for (const file of clipboardData?.files ?? []) attachToDraft(box, file);
          }}
        />
        <button
          type="button"
          class="icon-button send"
          aria-label="Send"
          aria-busy={isSending}
          disabled={isBlocked || isSending || images.length > 0 || !text.trim()}
          onClick={box.send}
        >
          <Icon name="send" />
        </button>
      </div>
    </section>
  );
}
