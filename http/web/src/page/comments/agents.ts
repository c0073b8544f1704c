import { get } from "../api";
import { snapshot } from "../board";
import { useStore } from "../store";
import { usePoll } from "../ui/action";

const LOOK_AGAIN = 3000; // So that one failed read does not leave the sheet with nobody to send to.

/** The agents that work in a work tree, that of `pane` first. `problem` says why there are none. */
export function useAgentsIn(root: string, pane: string) {
  const load = (signal: AbortSignal) => get("comments/agents", { root }, signal);
  const { value, error } = usePoll(LOOK_AGAIN, load, [root, useStore(snapshot)]);
  const agents = (value?.agents ?? []).toSorted(
    (a, b) => Number(b.paneId === pane) - Number(a.paneId === pane),
  );
  const isEmpty = value && !agents.length;
  return { agents, problem: isEmpty ? `No agent works in ${root}. Start one there first.` : error };
}
