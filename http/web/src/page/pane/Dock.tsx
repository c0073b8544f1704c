import { StrandedDrafts } from "../chat/LeftDrafts";
import { hasChat } from "../home/describe";
import { Asking } from "../question/Asking";
import type { Pane } from "../types";
import { TerminalImages } from "./ImageButton";
import { WaitingPrompt } from "./WaitingPrompt";

/** What needs the person, between a pane's view and its keys. */
export function Dock({ pane, place }: { pane: Pane; place: "chat" | "terminal" }) {
  return (
    <section class="dock" aria-label="Notices">
      {!hasChat(pane) && <StrandedDrafts pane={pane} />}
      <TerminalImages pane={pane} place={place} />
      <WaitingPrompt pane={pane} />
      <Asking pane={pane} place={place} />
    </section>
  );
}
