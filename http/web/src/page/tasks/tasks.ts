// The tasks, kept current on every screen, so that the inbox has its cards from its first frame.
import type { Task } from "../../wire";
import { longPoll } from "../api";
import { follow } from "../follow";
import { Store } from "../store";

export const tasks = new Store<Task[]>([]);

export function followTasks(): () => void {
  const poll = longPoll("tasks", {});
  const stop = follow({
    path: "tasks/stream",
    query: {},
    onFrame(frame) {
      if (frame.type === "tasks") tasks.value = frame.tasks;
    },
    async poll(signal, afresh) {
      const reply = await poll(signal, afresh);
      if (reply) tasks.value = reply.tasks;
    },
  });
  return () => {
    stop();
    tasks.value = [];
  };
}
