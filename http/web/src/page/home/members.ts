import { rows, snapshot, summaries } from "../board";
import { usable } from "../Chips";
import { askingOf, lastRead } from "../question/useQuestion";
import { useStore } from "../store";
import type { Member } from "./work";

/** Each pane with its summary and its chips. Undefined until crook has said what there is. */
export function currentMembers(): Member[] | undefined {
  const [layout, chips, told] = [snapshot.value, rows.value, summaries.value];
  if (!layout || !told) return undefined;
  return layout.panes.flatMap((pane): Member[] => {
    const summary = told[pane.pane_id];
    const question = pane.question ?? lastRead.value.get(askingOf(pane));
    return summary ? [{ pane, summary, question, chips: usable(chips[pane.pane_id]) }] : [];
  });
}

export function useMembers(): Member[] | undefined {
  useStore(snapshot);
  useStore(summaries);
  useStore(rows);
  useStore(lastRead);
  return currentMembers();
}
