import { useLayoutEffect } from "preact/hooks";
import type { Task } from "../../wire";
import { post } from "../api";
import { href } from "../route";
import { ConfirmSheet } from "../sheets/ConfirmSheet";
import { Problem, useAction } from "../ui/action";
import { Icon } from "../ui/Icon";
import { openSheet, sheet } from "../ui/Sheet";
import { restartGuards, useTapGuard } from "../ui/tapGuard";
import { Visible } from "../ui/Visible";
import { awaited, takeBack } from "./draft";
import { NewTaskSheet } from "./NewTaskSheet";

const STEPS: Task["step"][] = ["tree", "files", "setup", "agent"];
const WITHOUT: Partial<Record<Task["step"], string>> = {
  files: "Go on without them",
  setup: "Start the agent anyway",
};

function Steps({ task }: { task: Task }) {
  const hasFailed = task.state === "failed";
  const later = STEPS.slice(STEPS.indexOf(task.step) + 1);
  // A restart may have changed the command since Go, and Try again would run it.
  const willSetUp = later.includes("setup") && task.setup;
  const undone = [
    later.includes("files") && "copy ignored files",
    willSetUp && "run the set-up",
    later.includes("agent") && `start ${task.kind}`,
  ].filter(Boolean);
  return (
    <ol class="task-steps">
      {task.results.map(({ step, text, is_partial }) => (
        <li key={step} data-state={is_partial ? "partial" : "done"}>
          <Icon name={is_partial ? "note" : "check"} />
          <p>{text}</p>
        </li>
      ))}
      <li data-state={task.state}>
        <Icon name={hasFailed ? "alert" : "play"} />
        <p role={hasFailed ? "alert" : "status"}>{task.detail}</p>
        {task.step === "setup" && (
          <pre class="task-output">
            <code>
              <b>
                $ <Visible text={task.setup} isCode />
              </b>
              {task.output && `\n${task.output}`}
            </code>
          </pre>
        )}
      </li>
      {undone.length > 0 && (
        <li data-state="undone">
          <p>
            {hasFailed ? "Not done" : "Next"}: {undone.join(", ")}.
          </p>
          {hasFailed && willSetUp && (
            <pre>
              $ <Visible text={task.setup} isCode />
            </pre>
          )}
        </li>
      )}
    </ol>
  );
}

/** With `isOld` it is from an earlier opening, and its buttons are disabled. */
export function TaskCard({ task, isOld }: { task: Task; isOld: boolean }) {
  const { id, step, state, pane_id: pane } = task;
  const guard = useTapGuard();
  useLayoutEffect(restartGuards, [state]);
  const action = useAction((work: () => Promise<unknown>) => work());

  async function retry(skip: boolean) {
    await post("tasks/retry", { id, step, skip, setup: task.setup });
    awaited.value = id;
  }
  async function edit() {
    takeBack(task); // First, since crook forgets the prompt even if its reply is lost.
    await post("tasks/dismiss", { id });
    if (!sheet.value) openSheet(<NewTaskSheet />);
  }
  async function dismiss() {
    openSheet(
      <ConfirmSheet
        action="Dismiss this task"
        consequence="crook forgets its prompt. Any work tree, branch or pane that it made stays."
        onConfirm={() => post("tasks/dismiss", { id })}
      />,
    );
  }
  const button = (label: string, work: () => Promise<unknown>) => (
    <button type="button" onClick={() => action.run(work)}>
      {label}
    </button>
  );

  const without = WITHOUT[step];
  return (
    <section class="card task" aria-label={`Task ${task.branch}`}>
      <h2>
        {task.branch} <small>in {task.name}</small>
      </h2>
      <blockquote dir="auto">{task.prompt}</blockquote>
      <Steps task={task} />
      <Problem text={action.error} />
      <fieldset
        class="notice-actions"
        disabled={isOld || action.busy || !guard.isReady}
        {...guard.handlers}
      >
        {state === "waiting" && pane && <a href={href("pane", pane)}>Open the agent</a>}
        {state !== "waiting" && pane && <a href={href("terminal", pane)}>Open the terminal</a>}
        {state === "failed" ? (
          <>
            {button("Dismiss", dismiss)}
            {task.made_nothing && button("Edit", edit)}
            {without && button(without, () => retry(true))}
            {button("Try again", () => retry(false))}
          </>
        ) : (
          button("Cancel", () => post("tasks/cancel", { id }))
        )}
      </fieldset>
    </section>
  );
}
