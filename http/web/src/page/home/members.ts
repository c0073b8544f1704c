import { findPane, rows, snapshot } from "../board";
import { usable } from "../Chips";
import { askingOf, lastRead } from "../question/useQuestion";
import { useStore } from "../store";
import { summaries } from "./inbox";
import type { Member } from "./work";

/** Each pane with its summary and its chips. Undefined until crook has said what there is. */
export function useMembers(): Member[] | undefined {
  const [layout, chips, told] = [useStore(snapshot), useStore(rows), useStore(summaries)];
  const questions = useStore(lastRead);
  if (!layout || !told) return undefined;
  return layout.panes.flatMap(({ pane_id: id }): Member[] => {
    const [pane, summary] = [findPane(layout, id), told[id]];
    if (!pane || !summary) return [];
    const workspace = layout.workspaces.find((one) => one.workspace_id === pane.workspace_id);
    const question = questions.get(askingOf(pane));
    return [{ pane, summary, question, chips: usable(chips[id]), workspace: workspace?.label }];
  });
}
