import { useMemo } from "preact/hooks";
import type { Entry, Subagent } from "../../wire";
import { blocksOf, hasFailed, type Step, stepsOf, todosOf } from "./blocks";
import { Fold } from "./Fold";
import { Linked } from "./Linked";
import { Markdown } from "./Markdown";
import { Plan } from "./Plans";
import { ConversationContext, useConversation } from "./reading";
import { Run, StepFold } from "./Steps";
import { useTranscript } from "./transcript";
import { Rest, useWhole } from "./Whole";

/** A longer note of the agent's program is folded. */
const SHORT_NOTE = /^[\s\S]{0,240}$/;

export function ShowEarlier({ onClick }: { onClick(): void }) {
  return (
    <button type="button" class="earlier" onClick={onClick}>
      Show earlier
    </button>
  );
}

function SubagentStream({ id }: { id: string }) {
  const parent = useConversation();
  const transcript = useTranscript(parent.pane, parent.terminal, id);
  const { session = "", entries, reading, problem } = transcript;
  const steps = useMemo(() => stepsOf(entries), [entries]);
  const conversation = useMemo(
    () => ({ ...parent, subagent: id, session, reading }),
    [parent, id, session, reading],
  );
  return (
    <ConversationContext.Provider value={conversation}>
      <div class="entries">
        {problem && <p class="footnote">{problem}</p>}
        {transcript.hasOlder && <ShowEarlier onClick={transcript.loadOlder} />}
        <Entries steps={steps} />
      </div>
    </ConversationContext.Provider>
  );
}

/** `step` is the call that started it. */
export function SubagentFold({ subagent, step }: { subagent: Subagent; step?: Step }) {
  const summary = (
    <>
      <b>{subagent.agent_type || "Subagent"}</b>
      <span class="name">{subagent.description}</span>
      {step && hasFailed(step) ? (
        <span class="failed">Failed</span>
      ) : (
        <span class="status" data-status={subagent.done ? "done" : "working"}>
          {subagent.done ? "Done" : "Running"}
        </span>
      )}
    </>
  );
  return (
    <Fold kind="card" names={[`subagent ${subagent.agent_id}`]} summary={summary}>
      {step && <StepFold step={step} />}
      <SubagentStream id={subagent.agent_id} />
    </Fold>
  );
}

function Delegation({ step }: { step: Step }) {
  const { subagents } = useConversation();
  const started = subagents.filter((subagent) => subagent.tool_use_id === step.entry.tool?.id);
  return (
    <div class="call">
      {!started.length && <StepFold step={step} />}
      {started.map((subagent) => (
        <SubagentFold key={subagent.agent_id} subagent={subagent} step={step} />
      ))}
    </div>
  );
}

function Message({ entry: streamed }: { entry: Entry }) {
  const { subagent } = useConversation();
  const entry = useWhole(streamed);
  const { seq, role, text = "" } = entry;
  const message = (
    <div class="message" data-role={role} data-place={`${subagent} ${seq}`}>
      {role === "assistant" ? <Markdown text={text} /> : <Linked text={text} />}
      <Rest entry={entry} part="text" />
    </div>
  );
  if (role !== "system" || SHORT_NOTE.test(streamed.text ?? "")) return message;
  const summary = <span class="name">{text.slice(0, 200)}</span>;
  return (
    <Fold kind="step" names={[`note ${seq}`]} summary={summary}>
      {message}
    </Fold>
  );
}

export function Entries({ steps }: { steps: Step[] }) {
  const { subagents } = useConversation();
  return useMemo(() => {
    const latestList = steps.findLast(todosOf);
    const drawn = blocksOf(steps, subagents).map((block) => {
      if (block.kind === "run")
        return <Run key={block.seq} steps={block.steps} latestList={latestList} />;
      if (block.kind === "plan") return <Plan key={block.seq} step={block.step} />;
      if (block.kind === "delegation") return <Delegation key={block.seq} step={block.step} />;
      return <Message key={block.seq} entry={block.step.entry} />;
    });
    return <>{drawn}</>;
  }, [steps, subagents]);
}
