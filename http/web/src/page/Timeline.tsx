import type { TimelineEntry } from "../wire";
import { get } from "./api";
import { rows, snapshot } from "./board";
import { href } from "./route";
import { useStore } from "./store";
import { useLoad } from "./ui/action";
import { Bar, Empty } from "./ui/Bar";

const WORDS: Record<string, string> = {
  blocked: "Asked",
  done: "Finished",
  working: "Started work",
  idle: "Went idle",
  unknown: "Started",
  gone: "Left",
  ci_failed: "CI failed on",
  pr_feedback: "Review on",
  pr_ready: "Ready to merge",
};
const SPENT: Record<string, string> = {
  blocked: "waiting",
  working: "working",
  idle: "idle",
  done: "idle",
};

function duration(ms: number): string {
  const seconds = Math.max(1, Math.round(ms / 1000));
  if (seconds < 90) return `${seconds} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

export function Timeline() {
  const load = (signal: AbortSignal) => get("timeline", { limit: 200, pulls: true }, signal);
  const { value, error } = useLoad(load, [useStore(snapshot), useStore(rows)]);
  const days = new Map<string, TimelineEntry[]>();
  for (const change of value?.entries ?? []) {
    const day = new Date(change.ts).toLocaleDateString([], {
      weekday: "long",
      day: "numeric",
      month: "long",
    });
    days.set(day, [...(days.get(day) ?? []), change]);
  }
  return (
    <>
      <Bar title="Timeline" back={href()} />
      <main class="content">
        {error && <Empty title="Cannot show the timeline">{error}</Empty>}
        {value && !days.size && (
          <Empty title="Nothing yet">Your agents' last three days will show here.</Empty>
        )}
        {[...days].map(([day, changes]) => (
          <section key={day} class="group">
            <h2>{day}</h2>
            <ul class="card">
              {changes.map(({ ts, pane, to, from = "", prev_ms, title, agent, pull, detail }) => (
                <li key={`${ts} ${pane} ${to}`} class="pane">
                  <a class="pane-head" href={href("pane", pane)}>
                    <div class="pane-name">
                      <h3>{title || agent || pane}</h3>
                      <p class="facts">
                        <span class="status" data-status={to}>
                          {WORDS[to] ?? to}
                          {pull && ` #${pull}`}
                        </span>
                        {detail && <span class="shrinks">{detail}</span>}
                        {prev_ms && SPENT[from] && (
                          <span>
                            after {duration(prev_ms)} {SPENT[from]}
                          </span>
                        )}
                      </p>
                    </div>
                    <time>{new Date(ts).toLocaleTimeString([], { timeStyle: "short" })}</time>
                  </a>
                </li>
              ))}
            </ul>
          </section>
        ))}
      </main>
    </>
  );
}
