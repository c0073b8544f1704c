import type { PaneSummary } from "../../wire";
import { Chips, LINE } from "../Chips";
import { Asking } from "../question/Asking";
import { BriefQuestion } from "../question/BriefQuestion";
import { href } from "../route";
import { PaneMenu } from "../sheets/PaneMenu";
import { Icon, IconButton, type IconName } from "../ui/Icon";
import { openSheet } from "../ui/Sheet";
import { useNow } from "../ui/screen";
import { age, agentName, paneTitle, STATUS_WORDS } from "./describe";
import { Whereabouts } from "./Whereabouts";
import type { Member, Work } from "./work";

const NEWS: Record<NonNullable<PaneSummary["unread"]>, string> = {
  done: "",
  ci_failed: "CI failed.",
  pr_feedback: "The pull request has a new review.",
  pr_ready: "Ready to merge.",
};
const MARKS: Record<string, IconName> = {
  blocked: "asking",
  done: "done",
  working: "working",
  idle: "idle",
  unknown: "idle",
  shell: "terminal",
};

/** The row's third line. A question says it better, unless that is shown elsewhere. */
function latestOf({ pane, summary }: Member, hasQuestion: boolean): string | undefined {
  if (!pane.agent) return pane.label && summary.runs;
  if (pane.agent_status === "blocked") return hasQuestion ? undefined : "Waiting for your answer";
  if (pane.agent_status === "working") return summary.doing ?? "Working";
  return (summary.unread && NEWS[summary.unread]) || summary.says;
}

/** Herdr names a workspace after its folder or branch. Only a name that the person gave is news. */
function isOwnName({
  pane: { workspace },
  summary: { project, branch, directory },
}: Member): boolean {
  return Boolean(workspace) && ![project, branch, directory].join("\n").includes(workspace ?? "");
}

function Mark({ pane, summary }: Member) {
  const state = summary.unread === "done" ? "done" : pane.agent_status;
  const status = pane.agent ? state : "shell";
  return (
    <span class="mark" data-status={status}>
      <Icon name={MARKS[status] ?? "idle"} />
      <span class="unseen">
        {pane.agent && STATUS_WORDS[state]}
        {summary.unread && ", unread"}
      </span>
    </span>
  );
}

interface Props {
  work: Work;
  /** The pane that is open beside the list. */
  openPane?: string;
  /** Agents of several kinds are running, so the kind tells them apart. */
  namesAgent: boolean;
  /** It is from an earlier opening, so it leads to its pane and does nothing else. */
  isOld: boolean;
}

export function WorkRow({ work, openPane, namesAgent, isOld }: Props) {
  const { pane, summary, section } = work;
  // Most agents have one shell that does nothing, which is not worth a line.
  const spare = work.shells.find((one) => !one.summary.runs && !one.pane.label)?.pane.pane_id;
  const shells = work.shells.filter((one) => one.pane.pane_id !== spare);
  const [id, title, now] = [pane.pane_id, paneTitle(pane, summary), useNow()];
  const isOpen = id === openPane;
  const latest = latestOf(work, !isOpen);
  const current = (one: string) => (one === openPane ? "page" : undefined);
  return (
    <li
      class="pane"
      data-pane={id}
      data-place={`${section} ${id}`}
      data-unread={summary.unread ? "" : undefined}
    >
      <div class="pane-head">
        <a class="pane-link" href={href("pane", id)} aria-current={current(id)}>
          <Mark {...work} />
          <p class="facts">
            <Whereabouts pane={pane} summary={summary} />
            {isOwnName(work) && <span class="shrinks">{pane.workspace}</span>}
            {namesAgent && pane.agent && title !== agentName(pane) && (
              <span>{agentName(pane)}</span>
            )}
            {summary.since && (
              <time dateTime={new Date(summary.since).toISOString()}>
                {age(now - summary.since)}
              </time>
            )}
          </p>
          <h3 dir="auto" data-command={title === summary.runs ? "" : undefined}>
            {title}
          </h3>
          {latest && (
            <p class="latest" dir="auto">
              {latest}
            </p>
          )}
        </a>
        <div class="pane-tools">
          {spare && (
            <a
              class="icon-button"
              href={href("pane", spare)}
              aria-label={`Shell beside ${title}`}
              aria-current={current(spare)}
            >
              <Icon name="terminal" />
            </a>
          )}
          <IconButton
            name="more"
            label={`More for ${title}`}
            disabled={isOld}
            onClick={() => openSheet(<PaneMenu pane={pane} />)}
          />
        </div>
      </div>
      {!isOpen && !isOld && <Asking pane={pane} place="home" />}
      {!isOpen && isOld && work.question && (
        <BriefQuestion pane={id} question={work.question} where={summary} isOld />
      )}
      {(work.chips.length > 0 || shells.length > 0) && (
        <Chips
          chips={work.chips}
          isOld={isOld}
          room={shells.length || section === "asking" ? 0 : LINE}
        >
          {shells.map((shell) => (
            <a
              key={shell.pane.pane_id}
              class="shell"
              href={href("pane", shell.pane.pane_id)}
              aria-current={current(shell.pane.pane_id)}
            >
              <Icon name="terminal" />
              <span>{paneTitle(shell.pane, shell.summary)}</span>
            </a>
          ))}
        </Chips>
      )}
    </li>
  );
}
