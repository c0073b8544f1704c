import { href } from "../route";
import type { Pane } from "../types";
import { Icon, type IconName } from "../ui/Icon";
import type { Entry } from "./useTimeline";

const WORDS: Record<string, string> = {
  blocked: "Asked",
  done: "Finished",
  working: "Started work",
  idle: "Went idle",
  unknown: "Started",
  gone: "Left",
  moved: "Moved",
  ci_failed: "CI failed on",
  pr_feedback: "Review on",
  pr_ready: "Ready to merge",
};
/** News has an icon and says more. The rest is one quiet line. */
const ICONS: Record<string, IconName> = {
  blocked: "chat",
  done: "check",
  ci_failed: "alert",
  pr_feedback: "pull",
  pr_ready: "pull",
};
const SPENT: Record<string, string> = { blocked: "waiting", working: "working" };

function duration(ms: number): string {
  const seconds = Math.max(1, Math.round(ms / 1000));
  if (seconds < 90) return `${seconds} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

function kindOf({ to, said, moved }: Entry): string {
  if (moved) return "moved";
  return to === "idle" && said ? "done" : to; // A turn that ended in front of someone.
}

export const isQuiet = (entry: Entry) => !(kindOf(entry) in ICONS);

/** Stands for a run of quiet entries. */
export function FoldRow({ count, onOpen }: { count: number; onOpen(): void }) {
  return (
    <li class="event" data-quiet>
      <button type="button" onClick={onOpen}>
        <span class="event-mark" />
        <span class="event-head">{count} more changes</span>
        <span class="event-opens">
          <Icon name="down" />
        </span>
      </button>
    </li>
  );
}

interface Props {
  entry: Entry;
  /** Its pane, if that is open. */
  pane?: Pane;
}

export function TimelineRow({ entry, pane }: Props) {
  const { ts, from = "", prev_ms, project, branch, title, agent, pull } = entry;
  const [kind, said] = [kindOf(entry), entry.said ?? entry.detail];
  const icon = ICONS[kind];
  const name = project ?? title ?? agent ?? entry.pane;
  const spent = prev_ms && SPENT[from] ? `after ${duration(prev_ms)} ${SPENT[from]}` : "";
  const words = kind === "working" && from === "blocked" ? "Went on" : (WORDS[kind] ?? kind);
  const about = [branch, title !== name && title ? title : agent, spent].filter(Boolean);
  const content = (
    <>
      <span class="event-mark">{icon && <Icon name={icon} />}</span>
      <div>
        <p class="event-head">
          <b>{name}</b>
          <span class="status">
            {words}
            {pull && ` #${pull}`}
          </span>
          {!icon && spent && <span class="event-spent">{spent}</span>}
          <time dateTime={new Date(ts).toISOString()}>
            {new Date(ts).toLocaleTimeString([], { timeStyle: "short" })}
          </time>
        </p>
        {said && <p class="event-said">{said}</p>}
        {icon && <p class="event-about">{about.join(" · ")}</p>}
      </div>
      <span class="event-opens">{pane && <Icon name="right" />}</span>
    </>
  );
  return (
    <li class="event" data-place={entry.id} data-kind={kind} data-quiet={icon ? undefined : ""}>
      {pane ? <a href={href("pane", pane.pane_id)}>{content}</a> : <div>{content}</div>}
    </li>
  );
}
