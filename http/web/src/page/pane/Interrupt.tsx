import { postOnce } from "../api";
import type { Pane } from "../types";
import { messageOf, useAction } from "../ui/action";
import { Icon } from "../ui/Icon";
import { toast } from "../ui/Sheet";

const INTERRUPTIBLE = ["claude", "codex"];

/** Ends the turn, not the agent. It is in the bar, far from where Send and Yes are tapped. */
export function Interrupt({ pane }: { pane: Pane }) {
  const interrupt = useAction(async () => {
    const topic = `${pane.pane_id} ${pane.state_change_seq}`; // A later turn is another request.
    const outcome = await postOnce("agent/interrupt", { pane_id: pane.pane_id }, { topic }).then(
      ({ interrupted, detail }) => (interrupted ? `Interrupted. ${detail ?? ""}` : detail),
      messageOf,
    );
    toast(outcome?.trim() ?? "");
  });
  if (pane.agent_status !== "working" || !INTERRUPTIBLE.includes(pane.agent ?? "")) return null;
  return (
    <button
      type="button"
      class="interrupt"
      disabled={interrupt.busy}
      onClick={() => interrupt.run()}
    >
      <span>
        <Icon name="stop" />
        Interrupt
      </span>
    </button>
  );
}
