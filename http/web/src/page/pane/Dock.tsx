import { changeDraft, drafts } from "../chat/drafts";
import { hasChat } from "../home/describe";
import { Asking } from "../question/Asking";
import { useStore } from "../store";
import type { Pane } from "../types";
import { Notice } from "../ui/Notice";
import { WaitingPrompt } from "./WaitingPrompt";

/** The message box goes with its agent, but what was typed in it must not. */
function StrandedDraft({ pane }: { pane: Pane }) {
  const text = useStore(drafts)[pane.pane_id];
  if (!text?.trim() || hasChat(pane)) return null;
  return (
    <Notice says="The agent has gone. Your message is kept for the next one here." text={text}>
      <button type="button" onClick={() => changeDraft(pane.pane_id, () => "")}>
        Discard
      </button>
    </Notice>
  );
}

/** What needs the person, between a pane's view and its keys. */
export function Dock({ pane, place }: { pane: Pane; place: "chat" | "terminal" }) {
  return (
    <div class="dock">
      <StrandedDraft pane={pane} />
      <WaitingPrompt pane={pane} />
      <Asking pane={pane} place={place} />
    </div>
  );
}
