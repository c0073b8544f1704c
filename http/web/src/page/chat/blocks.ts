// Groups entries into what the page draws: messages, plans, subagents, and runs of steps.
import type { Entry, Subagent, Todo, ToolCall } from "../../wire";
import { activityOf } from "./wording";

/** A thought, or a call with its result once there is one. */
export interface Step {
  entry: Entry;
  outcome?: Entry;
}

export type CallStep = Step & { entry: { tool: ToolCall } };

export type Block =
  | { kind: "message" | "plan" | "delegation"; seq: number; step: Step }
  | { kind: "run"; seq: number; steps: Step[] };

export const isCall = (step: Step): step is CallStep => Boolean(step.entry.tool);

export const hasFailed = (step: Step) => step.outcome?.result?.ok === false;

/** The to-do list as this step left it, if it changed the list. */
export function todosOf(step: Step): Todo[] | undefined {
  return hasFailed(step) ? undefined : (step.outcome?.result?.todos ?? step.entry.tool?.todos);
}

/** A result whose call is on a page that is not loaded is left out until it is. */
export function stepsOf(entries: Entry[]): Step[] {
  const steps: Step[] = [];
  const calls = new Map<string, Step>();
  for (const entry of entries) {
    const call = entry.result && calls.get(entry.result.for_id);
    if (call) call.outcome = entry;
    if (!entry.tool && !entry.text) continue;
    const step = { entry };
    steps.push(step);
    if (entry.tool) calls.set(entry.tool.id, step);
  }
  return steps;
}

function kindOf({ entry }: Step, spawning: Set<string>): Block["kind"] {
  const { tool } = entry;
  if (entry.is_plan || tool?.plan) return "plan";
  if (tool && (activityOf(tool) === "delegate" || spawning.has(tool.id))) return "delegation";
  return tool || entry.kind === "thinking" ? "run" : "message";
}

export function blocksOf(steps: Step[], subagents: Subagent[]): Block[] {
  const spawning = new Set(subagents.map((subagent) => subagent.tool_use_id).filter(Boolean));
  const blocks: Block[] = [];
  for (const step of steps) {
    const [kind, { seq }, last] = [kindOf(step, spawning), step.entry, blocks.at(-1)];
    if (kind !== "run") blocks.push({ kind, seq, step });
    else if (last?.kind === "run") last.steps.push(step);
    else blocks.push({ kind, seq, steps: [step] });
  }
  return blocks;
}

/** Whether the agent is waiting on a call. One from before anybody last spoke was abandoned. */
export function isInCall(steps: Step[]): boolean {
  const spoken = steps.findLastIndex(({ entry }) => entry.kind === "message");
  return steps.slice(spoken + 1).some((step) => isCall(step) && !step.outcome);
}
