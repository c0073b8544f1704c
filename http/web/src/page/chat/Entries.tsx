import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Entry, ToolResult as Result, Subagent, ToolCall as Tool } from "../../wire";
import { Patch } from "../diff/Patch";
import { Icon } from "../ui/Icon";
import { Markdown } from "./Markdown";
import { useTranscript } from "./transcript";

interface Context {
  pane: string;
  /** The whole roster, at every depth. */
  subagents: Subagent[];
}

/** What is inside is not drawn, or connected to, until it is opened. */
function Fold(props: { summary: ComponentChildren; children: ComponentChildren }) {
  const [open, setOpen] = useState(false);
  return (
    <details class="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="down" />
        {props.summary}
      </summary>
      {open && <div class="fold-body">{props.children}</div>}
    </details>
  );
}

function SubagentStream({ id, ...context }: Context & { id: string }) {
  const { entries, problem, hasOlder, loadOlder } = useTranscript(context.pane, id);
  return (
    <div class="entries">
      {problem && <p class="footnote">{problem}</p>}
      {hasOlder && (
        <button type="button" class="gap" onClick={loadOlder}>
          Show earlier
        </button>
      )}
      <Entries entries={entries} {...context} />
    </div>
  );
}

export function SubagentFold({ subagent, ...context }: Context & { subagent: Subagent }) {
  const summary = (
    <>
      <b>{subagent.agent_type || "Subagent"}</b>
      <span class="name">{subagent.description}</span>
      <span class="status" data-status={subagent.done ? "done" : "working"}>
        {subagent.done ? "Done" : "Running"}
      </span>
    </>
  );
  return (
    <Fold summary={summary}>
      <SubagentStream id={subagent.agent_id} {...context} />
    </Fold>
  );
}

function ToolCall({ tool, result, ...context }: Context & { tool: Tool; result?: Result }) {
  const diff = result?.diff ?? tool.diff;
  const started = context.subagents.filter((subagent) => subagent.tool_use_id === tool.id);
  const summary = (
    <>
      <b>{tool.name}</b>
      <span class="name">{tool.file ?? tool.subtitle ?? tool.command ?? tool.input_summary}</span>
      {result?.ok === false && <span class="failed">Failed</span>}
    </>
  );
  return (
    <div class="call">
      <Fold summary={summary}>
        {diff ? <Patch diff={diff} /> : <pre>{tool.command ?? tool.input_summary}</pre>}
        {result?.output_summary && <pre class="output">{result.output_summary}</pre>}
        {result?.truncated && <p class="footnote">Cut short here.</p>}
        {!result && <p class="footnote">No result yet.</p>}
      </Fold>
      {started.map((subagent) => (
        <SubagentFold key={subagent.agent_id} subagent={subagent} {...context} />
      ))}
    </div>
  );
}

export function Entries({ entries, ...context }: Context & { entries: Entry[] }) {
  const results = new Map(entries.map(({ result }) => [result?.for_id, result]));
  return (
    <>
      {entries.map(({ seq, role, kind, text, tool }) => {
        if (tool)
          return <ToolCall key={seq} tool={tool} result={results.get(tool.id)} {...context} />;
        if (!text) return null;
        if (kind === "thinking") {
          return (
            <Fold key={seq} summary={<span class="name">Thinking</span>}>
              <Markdown text={text} />
            </Fold>
          );
        }
        return (
          <div key={seq} class="message" data-role={role}>
            {role === "assistant" ? <Markdown text={text} /> : text}
          </div>
        );
      })}
    </>
  );
}
