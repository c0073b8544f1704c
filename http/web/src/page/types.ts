import type { BoardPane } from "../wire";

export type Pane = BoardPane;
export type AgentStatus = Pane["agent_status"];

/** The open panes, in Herdr's order. */
export interface Snapshot {
  panes: Pane[];
}
