import { useMemo } from "preact/hooks";
import { Patch } from "../diff/Patch";
import { type CallStep, hasFailed, isCall, type Step, todosOf } from "./blocks";
import { Fold } from "./Fold";
import { FileLink, Linked } from "./Linked";
import { Markdown } from "./Markdown";
import { TodoCard } from "./Plans";
import { Rest, useWhole } from "./Whole";
import { activityOf, labelOf, subjectOf, summaryOf } from "./wording";

/** The first line that a diff changes, in the file as it now is. */
function firstChange(diff = ""): number | undefined {
  const hunk = diff.match(/^@@ -\S+ \+(\d+).*\n((?: .*\n)*)/m);
  return hunk ? Number(hunk[1]) + (hunk[2] ?? "").split("\n").length - 1 : undefined;
}

function CallBody({ step }: { step: CallStep }) {
  const [entry, outcome] = [useWhole(step.entry), useWhole(step.outcome)];
  const [{ tool }, result] = [entry, outcome?.result];
  const diff = result?.diff ?? tool.diff;
  const patch = useMemo(() => diff && <Patch diff={diff} />, [diff]); // It may be 20,000 lines.
  // A call's own diff counts its lines from the start of what it replaces.
  const line = tool.line ?? (tool.paths?.length === 1 ? firstChange(result?.diff) : undefined);
  const isInputCut = step.entry.cut?.includes("input");
  const isOnlyPath = activityOf(tool) === "read" && tool.paths;
  const input =
    isInputCut || !(diff || tool.command || isOnlyPath) ? (tool.input ?? tool.input_summary) : "";
  return (
    <>
      {tool.paths?.map((path) => (
        <FileLink key={path} path={path} line={line} />
      ))}
      {tool.command && tool.subtitle && <p class="about">{tool.subtitle}</p>}
      {tool.command && (
        <pre>
          <Linked text={tool.command} />
        </pre>
      )}
      <Rest entry={entry} part="command" />
      {input && (
        <pre>
          <Linked text={input} />
        </pre>
      )}
      <Rest entry={entry} part="input" />
      {patch}
      <Rest entry={result?.diff ? outcome : entry} part="diff" />
      {result?.output_summary && (
        <pre class="output">
          <Linked text={result.output_summary} />
        </pre>
      )}
      <Rest entry={outcome} part="output" />
      {!result && <p class="about">No result yet.</p>}
    </>
  );
}

function Thought({ step }: { step: Step }) {
  const entry = useWhole(step.entry);
  return (
    <>
      <Markdown text={entry.text ?? ""} />
      <Rest entry={entry} part="text" />
    </>
  );
}

export function StepFold({ step, within }: { step: Step; within?: string }) {
  const { seq, tool, text = "" } = step.entry;
  const summary = (
    <>
      <b>{tool ? labelOf(tool) : "Thinking"}</b>
      <span class="name">{tool ? subjectOf(tool) : text.slice(0, 200).replaceAll("**", "")}</span>
      {hasFailed(step) && <span class="failed">Failed</span>}
    </>
  );
  return (
    <Fold kind="step" names={[`step ${seq}`]} within={within} summary={summary}>
      {isCall(step) ? <CallBody step={step} /> : <Thought step={step} />}
    </Fold>
  );
}

function RunLine({ steps }: { steps: Step[] }) {
  const names = steps.map(({ entry }) => `run ${entry.seq}`);
  const [only] = steps;
  // A step that is opened while it is alone must still be in sight when more have joined it.
  if (only && steps.length === 1) return <StepFold step={only} within={names[0]} />;
  const calls = steps.filter(isCall).map((it) => ({ tool: it.entry.tool, failed: hasFailed(it) }));
  const failures = calls.filter((call) => call.failed).length;
  const summary = (
    <>
      <span class="name">{summaryOf(calls)}</span>
      {failures > 0 && <span class="failed">{failures} failed</span>}
    </>
  );
  return (
    <Fold kind="run" names={names} summary={summary}>
      {steps.map((step) => (
        <StepFold key={step.entry.seq} step={step} />
      ))}
    </Fold>
  );
}

function isChangingList(step: Step): boolean {
  return isCall(step) && activityOf(step.entry.tool) === "todo" && !step.outcome;
}

/** Steps with no message between them, as one line, and the to-do list if they changed it. */
export function Run({ steps, latestList }: { steps: Step[]; latestList?: Step }) {
  const lists = steps.filter(todosOf);
  const list = lists.at(-1);
  const others = steps.filter((step) => !todosOf(step) && !isChangingList(step));
  return (
    <>
      {others.length > 0 && <RunLine steps={others} />}
      {list && (
        <TodoCard
          step={list}
          names={lists.map(({ entry }) => `list ${entry.seq}`)}
          isLatest={list === latestList}
        />
      )}
    </>
  );
}
