// Plain words for the tools of Claude Code, Codex and opencode.
import type { ToolCall } from "../../wire";

const TOOLS = {
  edit: "edit multiedit write notebookedit apply_patch patch",
  run: "bash powershell shell local_shell shell_command exec_command",
  wait: "write_stdin bashoutput taskoutput",
  read: "read notebookread view_image",
  search: "grep glob ls list codesearch",
  browse: "webfetch websearch web_search",
  todo: "todowrite taskcreate taskupdate update_plan",
  delegate: "agent task subagent spawn_agent",
  ask: "askuserquestion request_user_input question",
};

type Activity = keyof typeof TOOLS | "other";

const ACTIVITIES = new Map(
  Object.entries(TOOLS).flatMap(([activity, names]) =>
    names.split(" ").map((name) => [name, activity as Activity]),
  ),
);

export function activityOf(tool: ToolCall): Activity {
  // Codex can patch through its shell.
  return tool.diff ? "edit" : (ACTIVITIES.get(tool.name.toLowerCase()) ?? "other");
}

/** An MCP tool is named "mcp__server__tool". */
function toolName({ name }: ToolCall): string {
  return name.replace(/^mcp__(.+?)__/, "$1: ") || "Tool";
}

const LABELS: Partial<Record<Activity, string>> = {
  edit: "Edit",
  run: "Run",
  wait: "Check on a command",
  read: "Read",
  search: "Search",
  browse: "Web",
  todo: "To-do list",
  ask: "Question",
};

export function labelOf(tool: ToolCall): string {
  return /^write$/i.test(tool.name) ? "Write" : (LABELS[activityOf(tool)] ?? toolName(tool));
}

/** What the call is about, in one line. */
export function subjectOf(tool: ToolCall): string {
  const activity = activityOf(tool);
  const others = (tool.paths?.length ?? 1) - 1;
  if (activity === "todo" || activity === "wait") return "";
  if (tool.file && (activity === "edit" || activity === "read"))
    return others ? `${tool.file} and ${others} more` : tool.file;
  const first = activity === "run" ? tool.command : undefined;
  return (first ?? tool.subtitle ?? tool.command ?? tool.input_summary ?? "").slice(0, 300);
}

const some = (count: number, one: string, many = `${one}s`) =>
  `${count} ${count === 1 ? one : many}`;

/** A file's name if there is one file, and otherwise how many. */
function files(tools: ToolCall[]): string {
  const paths = new Set(tools.flatMap((tool) => tool.paths ?? tool.id));
  return (paths.size === 1 && tools[0]?.file) || some(paths.size, "file");
}

function others(tools: ToolCall[]): string {
  const names = new Set(tools.map(toolName));
  if (names.size > 1) return `used ${some(names.size, "tool")}`;
  return `used ${[...names][0]}${tools.length > 1 ? ` ${tools.length} times` : ""}`;
}

/** In the order in which they are said: what changes things first, as a phone shows few words. */
const PHRASES: [Activity, (tools: ToolCall[]) => string][] = [
  ["edit", (tools) => `edited ${files(tools)}`],
  ["run", (tools) => `ran ${some(tools.length, "command")}`],
  ["wait", () => "checked on a command"],
  ["read", (tools) => `read ${files(tools)}`],
  ["search", (tools) => `searched ${tools.length === 1 ? "once" : `${tools.length} times`}`],
  ["browse", (tools) => `looked up ${some(tools.length, "page")}`],
  ["ask", () => "asked you"],
  ["other", others],
];

/** What a run did. A command that failed did run, but no other call that failed is claimed. */
export function summaryOf(calls: { tool: ToolCall; failed: boolean }[]): string {
  const done = calls.filter(({ tool, failed }) => !failed || /run|wait/.test(activityOf(tool)));
  const phrases = PHRASES.flatMap(([activity, phrase]) => {
    const tools = done.map(({ tool }) => tool).filter((tool) => activityOf(tool) === activity);
    return tools.length ? phrase(tools) : [];
  });
  const failures = calls.length - done.length;
  const text = phrases.join(", ") || (failures ? `tried ${some(failures, "step")}` : "thought");
  return text.charAt(0).toUpperCase() + text.slice(1);
}
