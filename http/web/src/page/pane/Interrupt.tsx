import { postOnce } from "../api";
import type { Pane } from "../types";
import { messageOf, useAction } from "../ui/action";
import { Icon } from "../ui/Icon";
import { toast } from "../ui/Sheet";

const INTERRUPTIBLE = ["claude", "codex"];

export function canInterrupt(pane: Pane): boolean {
  return pane.agent_status === "working" && INTERRUPTIBLE.includes(pane.agent ?? "");
}

/** Ends the turn, not the agent. It is in the terminal's bar, and at the conversation's end. */
export function Interrupt({ pane, disabled }: { pane: Pane; disabled?: boolean }) {
  const interrupt = useAction(async () => {
    const topic = `${pane.pane_id} ${pane.state_change_seq}`; // A later turn is another request.
    const outcome = await postOnce("agent/interrupt", { pane_id: pane.pane_id }, { topic }).then(
      ({ interrupted, detail }) => (interrupted ? `Stopped. ${detail ?? ""}` : detail),
      messageOf,
    );
    toast(outcome?.trim() ?? "");
  });
  if (!canInterrupt(pane)) return null;
  return (
    <button
      type="button"
      class="interrupt"
      disabled={disabled || interrupt.busy}
      onClick={() => interrupt.run()}
    >
      <span>
        <Icon name="stop" />
        Stop
      </span>
    </button>
  );
}
