import type { Chip } from "../wire";

/** The actions that this page can perform, each with the params that it cannot do without. */
export const REQUIRED = new Map<string, (keyof Chip["params"])[]>([
  ["open_url", ["url"]],
  ["open_diff", ["pane"]],
  ["open_branch_diff", ["pane"]],
  ["show_note", ["note"]],
  ["start_agent", ["pane"]],
  ["prompt_agent", ["prompt", "pane"]],
  ["clean_up", ["root"]],
  ["run_command", ["command", "directory", "pane"]],
]);

/** For the row routes, so that no slot goes to a chip that the page would drop. */
export const actions = [...REQUIRED.keys()].join();
