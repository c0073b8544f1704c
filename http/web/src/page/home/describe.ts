// The words for a pane. No I/O.
import type { PaneSummary } from "../../wire";
import type { AgentStatus, Pane } from "../types";

export const STATUS_WORDS: Record<AgentStatus, string> = {
  blocked: "Needs you",
  done: "Done",
  working: "Working",
  idle: "Idle",
  unknown: "Starting",
};

const WITH_TRANSCRIPTS = ["claude", "codex", "opencode"];
const NAMES = new Map([
  ["claude", "Claude Code"],
  ["codex", "Codex"],
]);
const MINUTE = 60_000;

export function hasChat(pane: Pane): boolean {
  return WITH_TRANSCRIPTS.includes(pane.agent ?? "");
}

export function agentName({ agent = "" }: Pane): string {
  return NAMES.get(agent) ?? agent;
}

/** The person's own name for it, or else its task, its agent or what its shell runs. */
export function paneTitle(pane: Pane, summary: PaneSummary | undefined): string {
  return pane.label || summary?.task || agentName(pane) || summary?.runs || "Shell";
}

/** The repo or folder, and where in the repo the pane is, which tells a monorepo's agents apart. */
export function folderName({ project, root, directory }: PaneSummary): string {
  if (!root || !directory.startsWith(`${root}/`)) return project;
  const below = directory.slice(root.length + 1).split("/");
  return [project, ...(below.length > 2 ? ["…", below.at(-1)] : below)].join("/");
}

/** A span of time as a list shows it. A phone whose clock is behind makes it negative. */
export function age(ms: number): string {
  const minutes = Math.floor(ms / MINUTE);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes} min`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours} h` : `${Math.floor(hours / 24)} d`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function needWords(count: number): string {
  return `${count} ${count === 1 ? "needs" : "need"} you`;
}
