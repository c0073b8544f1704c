import { Asking } from "../question/Asking";
import type { Pane } from "../types";
import { WaitingPrompt } from "./WaitingPrompt";

/** What needs the person, between a pane's view and its keys. */
export function Dock({ pane, place }: { pane: Pane; place: "chat" | "terminal" }) {
  return (
    <div class="dock">
      <WaitingPrompt pane={pane} />
      <Asking pane={pane} place={place} />
    </div>
  );
}
