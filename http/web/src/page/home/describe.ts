import type { Chip } from "../../wire";
import type { AgentStatus, Pane } from "../types";

export const STATUS_WORDS: Record<AgentStatus, string> = {
  blocked: "Needs you",
  done: "Done",
  working: "Working",
  idle: "Idle",
  unknown: "Starting",
};

const WITH_TRANSCRIPTS = ["claude", "codex", "opencode"];
// A shell's user@host and path, and the words that Codex blinks while it waits.
const SAID_ELSEWHERE = /^\S+@\S+:.*|^\[ . \] Action Required(?: \| )?/;

export function hasChat(pane: Pane): boolean {
  return WITH_TRANSCRIPTS.includes(pane.agent ?? "");
}

export function folderOf(pane: Pane): string {
  return (pane.foreground_cwd ?? pane.cwd ?? "").split("/").findLast(Boolean) ?? "";
}

export function paneTitle(pane: Pane): string {
  const title = pane.terminal_title_stripped?.replace(SAID_ELSEWHERE, "");
  return pane.label || title || pane.agent || "Shell";
}

/** Lower comes first: a question, a stopped rebase, a finished turn, then the rest. */
export function urgency(pane: Pane, chips: Chip[] = []): number {
  if (pane.agent_status === "blocked") return 0;
  if (chips.some((chip) => chip.kind === "git_conflict")) return 1;
  // Working and idle rank alike, so that rows do not jump about under a thumb at every turn.
  return pane.agent_status === "done" ? 2 : pane.agent ? 3 : 4;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
