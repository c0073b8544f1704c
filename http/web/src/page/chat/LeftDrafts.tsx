// Drafts whose conversation is not open. They enter another one's box only by a tap.
import { useEffect, useState } from "preact/hooks";
import { snapshot } from "../board";
import { removeUpload } from "../pane/uploads";
import { useStore } from "../store";
import type { Pane } from "../types";
import { Notice } from "../ui/Notice";
import { type Box, type Draft, leftBehind, moveDraft, shelf } from "./drafts";

/** A conversation is normally named within this time, and its draft is then in the box. */
const NAMED_WITHIN = 2000;

function LeftDraft(props: { id: string; draft: Draft; says: string; box?: Box }) {
  const { id, draft, says, box } = props;
  const doubt = draft.attempt ? " It may have been sent already." : "";

  function discard() {
    draft.images?.forEach(removeUpload);
    shelf.remove(id);
  }

  return (
    <Notice says={says + doubt} text={draft.text.trim() || "(An image)"}>
      {box && (
        <button type="button" onClick={() => moveDraft(id, box)}>
          Put in the message box
        </button>
      )}
      <button type="button" onClick={discard}>
        Discard
      </button>
    </Notice>
  );
}

/** For a pane with no message box. */
export function StrandedDrafts({ pane }: { pane: Pane }) {
  useStore(shelf.records);
  const says = "The agent has gone. What you wrote for it is kept.";
  return leftBehind({ pane }).here.map(([id, draft]) => (
    <LeftDraft key={id} id={id} draft={draft} says={says} />
  ));
}

function useHasWaited(session: string | undefined): boolean {
  const [hasWaited, setWaited] = useState(false);
  useEffect(() => {
    setWaited(false);
    const timer = setTimeout(() => setWaited(true), NAMED_WITHIN);
    return () => clearTimeout(timer);
  }, [session]);
  return hasWaited;
}

export function LeftDrafts({ box }: { box: Box }) {
  useStore(shelf.records);
  useStore(snapshot);
  const isKnown = box.session !== undefined;
  const hasWaited = useHasWaited(box.session);
  const { here, closed } = leftBehind(box);
  // A /clear changes the conversation before its own reply has come.
  const settled = here.filter(([, draft]) => draft.attempt?.state !== "sending");
  if (!(isKnown || hasWaited) || !(settled.length || closed.length)) return null;
  const says = isKnown
    ? "You wrote this for an earlier conversation here."
    : "You wrote this here earlier. crook cannot tell yet if this is the same conversation.";
  return (
    <div class="left-drafts">
      {settled.map(([id, draft]) => (
        <LeftDraft key={id} id={id} draft={draft} says={says} box={box} />
      ))}
      {closed.length > 0 && (
        <details>
          <summary>Unsent drafts from closed panes ({closed.length})</summary>
          {closed.map(([id, draft]) => {
            const where = `You wrote this in ${draft.folder || "a pane that has closed"}.`;
            return <LeftDraft key={id} id={id} draft={draft} says={where} box={box} />;
          })}
        </details>
      )}
    </div>
  );
}
