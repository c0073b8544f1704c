// The tasks that are under way or have failed, at the top of the home screen.

import { useEffect } from "preact/hooks";
import type { Task } from "../../wire";
import { tasks } from "../board";
import { addPending, UNACKNOWLEDGED } from "../prompts";
import { go, navigations } from "../route";
import { useStore } from "../store";
import { sheet, toast } from "../ui/Sheet";
import { awaited, draft, handOver } from "./draft";
import { TaskCard } from "./TaskCard";

/** Whoever has gone to another screen since Go is not taken away from it, nor from the list after. */
let navigationsAtGo = navigations.value;
awaited.subscribe(() => {
  navigationsAtGo = navigations.value;
});

/** The card is about to go, so what its steps left undone is said once more. */
function openPane(task: Task) {
  const hasStayed = navigations.value === navigationsAtGo;
  awaited.value = "";
  const partial = task.results.filter((result) => result.is_partial);
  if (partial.length) toast(partial.map((result) => result.text).join(" "));
  if (!task.pane_id) return;
  if (partial.some((result) => result.step === "agent")) {
    addPending({ pane: task.pane_id, text: task.prompt, doubt: UNACKNOWLEDGED });
  }
  if (hasStayed) go("pane", task.pane_id);
}

/** `held` is the tasks as they were when a finger came. Their cards stay, and no other appears. */
export function TaskList({ held, isOld }: { held: Task[]; isOld: boolean }) {
  const latest = useStore(tasks);
  const [awaitedId, hasSheet] = [useStore(awaited), useStore(sheet) !== null];

  // A Go whose reply was lost, or is still on its way.
  const begun = latest.find((task) => task.id === draft.value.id);
  useEffect(() => {
    if (begun) handOver(begun);
  }, [begun]);

  // Not from under a sheet, in which the person may be writing the next task.
  const ready = latest.find(
    ({ id, state }) => id === awaitedId && (state === "done" || state === "waiting"),
  );
  useEffect(() => {
    if (ready && !hasSheet) openPane(ready);
  }, [ready, hasSheet]);

  const isShown = (task: Task) => task.state !== "done";
  const newer = isOld ? [] : latest; // A link in the stale inbox must have its pane's old id.
  return (
    <>
      {held
        .filter(isShown)
        .reverse()
        .map((task) => (
          <div key={task.id} class="task-row" data-place={`task ${task.id}`}>
            <TaskCard
              task={newer.find((one) => one.id === task.id && isShown(one)) ?? task}
              isOld={isOld}
            />
          </div>
        ))}
    </>
  );
}
