import { findPane, snapshot, summaries } from "../board";
import { paneTitle } from "../home/describe";
import { useStore } from "../store";

/** Gives a pane's title as the inbox has it. Agents that share one in a folder are numbered. */
export function useTitles(): (id: string) => string {
  const [layout, told] = [useStore(snapshot), useStore(summaries)];
  const titleOf = (id: string) => {
    const pane = findPane(layout, id);
    return pane ? paneTitle(pane, told?.[id]) : "";
  };
  return (id) => {
    const [own, title] = [findPane(layout, id), titleOf(id)];
    const alike = (layout?.panes ?? []).filter(
      ({ pane_id, agent, foreground_cwd }) =>
        agent && foreground_cwd === own?.foreground_cwd && titleOf(pane_id) === title,
    );
    const at = alike.findIndex(({ pane_id }) => pane_id === id);
    return alike.length > 1 && at >= 0 ? `${title}, ${at + 1} of ${alike.length}` : title;
  };
}
