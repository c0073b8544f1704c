// The tasks that are under way or have failed, at the top of the home screen.
import { useEffect, useState } from "preact/hooks";
import type { Task } from "../../wire";
import { longPoll } from "../api";
import { follow } from "../follow";
import { addPending, UNACKNOWLEDGED } from "../prompts";
import { go } from "../route";
import { useStore } from "../store";
import { sheet, toast } from "../ui/Sheet";
import { awaited, draft, handOver } from "./draft";
import { TaskCard } from "./TaskCard";

function useTasks(): Task[] {
  const [tasks, setTasks] = useState<Task[]>([]);
  useEffect(() => {
    const poll = longPoll("tasks", {});
    return follow({
      path: "tasks/stream",
      query: {},
      onFrame: (frame) => frame.type === "tasks" && setTasks(frame.tasks),
      async poll(signal, afresh) {
        const reply = await poll(signal, afresh);
        if (reply) setTasks(reply.tasks);
      },
    });
  }, []);
  return tasks;
}

/** The card is about to go, so what its steps left undone is said once more. */
function openPane(task: Task) {
  awaited.value = "";
  const partial = task.results.filter((result) => result.is_partial);
  if (partial.length) toast(partial.map((result) => result.text).join(" "));
  if (!task.pane_id) return;
  if (partial.some((result) => result.step === "agent")) {
    addPending({ pane: task.pane_id, text: task.prompt, doubt: UNACKNOWLEDGED });
  }
  go("pane", task.pane_id);
}

export function TaskList() {
  const tasks = useTasks();
  const [awaitedId, hasSheet] = [useStore(awaited), useStore(sheet) !== null];

  // A Go whose reply was lost, or is still on its way.
  const begun = tasks.find((task) => task.id === draft.value.id);
  useEffect(() => {
    if (begun) handOver(begun);
  }, [begun]);

  // Not from under a sheet, in which the person may be writing the next task.
  const ready = tasks.find(
    ({ id, state }) => id === awaitedId && (state === "done" || state === "waiting"),
  );
  useEffect(() => {
    if (ready && !hasSheet) openPane(ready);
  }, [ready, hasSheet]);

  const shown = tasks.filter((task) => task.state !== "done").reverse();
  return (
    <>
      {shown.map((task) => (
        <TaskCard key={task.id} task={task} />
      ))}
    </>
  );
}
