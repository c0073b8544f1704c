import { summaries } from "../board";
import { canInterrupt, Interrupt } from "../pane/Interrupt";
import { href } from "../route";
import { useStore } from "../store";
import type { Pane } from "../types";
import { useTapGuard } from "../ui/tapGuard";
import { isInCall, type Step, todosOf } from "./blocks";

/** It appears just where Yes or Send was tapped, and just after. So it is deaf at first. */
function GuardedStop({ pane }: { pane: Pane }) {
  const guard = useTapGuard();
  return (
    <div {...guard.handlers}>
      <Interrupt pane={pane} disabled={!guard.isReady} />
    </div>
  );
}

/** The item of this turn's to-do list that is in progress. */
function taskUnderWay(steps: Step[]): string | undefined {
  const last = steps.findLast((step) => todosOf(step) || step.entry.role === "user");
  return last && todosOf(last)?.find((todo) => todo.status === "in_progress")?.text;
}

/** The conversation's last line while the agent works. Stop is at the side away from Send. */
export function Working({ pane, steps }: { pane: Pane; steps: Step[] }) {
  // These are the inbox's words. Between calls they name the to-do item themselves.
  const doing = useStore(summaries)?.[pane.pane_id]?.doing;
  const task = isInCall(steps) && taskUnderWay(steps);
  return (
    <div class="working">
      {canInterrupt(pane) && <GuardedStop pane={pane} />}
      <p>
        <span role="status">{doing ?? "Working"}</span>
        {task && <small>{task}</small>}
      </p>
      {!canInterrupt(pane) && <a href={href("terminal", pane.pane_id)}>Stop in the terminal</a>}
    </div>
  );
}
