import type { Todo } from "../../wire";
import { hasFailed, type Step, todosOf } from "./blocks";
import { Fold } from "./Fold";
import { Linked } from "./Linked";
import { Markdown } from "./Markdown";
import { Rest, useWhole } from "./Whole";

const STATUS_WORDS: Record<Todo["status"], string> = {
  pending: "Not done",
  in_progress: "In progress",
  completed: "Done",
  cancelled: "Cancelled",
};

function TodoItems({ step }: { step: Step }) {
  const [entry, outcome] = [useWhole(step.entry), useWhole(step.outcome)];
  return (
    <>
      <ul class="todos" aria-label="To-do list">
        {todosOf({ entry, outcome })?.map(({ text, status }, at) => (
          <li key={at} class="ticked" data-status={status}>
            <span data-tick={status} role="img" aria-label={STATUS_WORDS[status]} />
            <Linked text={text} />
          </li>
        ))}
      </ul>
      <Rest entry={outcome?.result?.todos ? outcome : entry} part="todos" />
    </>
  );
}

/** The list as a run left it. Only the conversation's latest starts open. */
export function TodoCard(props: { step: Step; names: string[]; isLatest: boolean }) {
  const todos = todosOf({
    entry: useWhole(props.step.entry),
    outcome: useWhole(props.step.outcome),
  });
  const done = todos?.filter((todo) => todo.status === "completed");
  const summary = (
    <>
      <b>To do</b>
      <span class="name">
        {done?.length} of {todos?.length} done
      </span>
    </>
  );
  return (
    <Fold kind="card" names={props.names} startsOpen={props.isLatest} summary={summary}>
      <TodoItems step={props.step} />
    </Fold>
  );
}

export function Plan({ step }: { step: Step }) {
  const [entry, outcome] = [useWhole(step.entry), useWhole(step.outcome)];
  const isRefused = hasFailed(step);
  const summary = (
    <>
      <b>Plan</b>
      <span class="name">{outcome && (isRefused ? "Not approved" : "Approved")}</span>
    </>
  );
  return (
    <Fold kind="card" names={[`plan ${entry.seq}`]} startsOpen summary={summary}>
      <Markdown text={entry.tool?.plan ?? entry.text ?? ""} />
      <Rest entry={entry} part={entry.tool ? "plan" : "text"} />
      {isRefused && (
        <>
          <pre class="output">{outcome?.result?.output_summary}</pre>
          <Rest entry={outcome} part="output" />
        </>
      )}
    </Fold>
  );
}
