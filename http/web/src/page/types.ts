// The wire shapes that the page reads. docs/api.md describes them.

export interface Chip {
  kind: string;
  performer?: string;
  label: string;
  detail?: string;
  action: string;
  params: Partial<Record<"pane" | "url" | "port" | "note" | "prompt", string>>;
}

export interface Source {
  kind: string;
  fired: boolean;
  reason?: string;
  suggestions?: Chip[];
}

export type AgentStatus = "blocked" | "done" | "working" | "idle" | "unknown";

export interface Pane {
  pane_id: string;
  workspace_id: string;
  agent?: string;
  agent_status: AgentStatus;
  label?: string;
  terminal_title_stripped?: string;
  cwd?: string;
  foreground_cwd?: string;
  branch?: string;
  state_change_seq?: number;
}

export interface Workspace {
  workspace_id: string;
  label: string;
  session: string;
}

export interface Snapshot {
  workspaces: Workspace[];
  panes: Pane[];
  agents: Pane[];
}

export interface DiffFile {
  path: string;
  old_path?: string;
  status: "untracked" | "renamed" | "added" | "deleted" | "modified";
  additions: number;
  deletions: number;
  diff: string;
  conflict?: boolean;
  truncated?: boolean;
}

export interface Diff {
  branch: string;
  git: { repo: boolean; default_branch: string; operation?: string };
  files: DiffFile[];
  omitted?: number;
}
