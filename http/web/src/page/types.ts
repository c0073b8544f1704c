// The fields of Herdr's records that the page reads. crook passes those through undescribed.
import type { AgentRecord, HerdrRecord, MergedSnapshot, PaneRecord } from "../wire";

export type AgentStatus = "blocked" | "done" | "working" | "idle" | "unknown";

export interface Pane extends PaneRecord {
  pane_id: string;
  workspace_id: string;
  tab_id: string;
  terminal_id: string;
  agent?: string;
  agent_status: AgentStatus;
  label?: string;
  terminal_title_stripped?: string;
  cwd?: string;
  foreground_cwd?: string;
  state_change_seq?: number;
}

export interface Workspace extends HerdrRecord {
  workspace_id: string;
  label: string;
}

export interface Snapshot {
  workspaces: Workspace[];
  panes: Pane[];
  agents: (Pane & AgentRecord)[];
}

/** Takes it on trust that the records have Herdr's fields. */
export function withHerdrFields({ workspaces, panes, agents }: MergedSnapshot): Snapshot {
  return { workspaces, panes, agents } as Snapshot;
}
