// From panes to pieces of work, and the order in which they are listed. No I/O.
import type { Chip, PaneSummary, Question } from "../../wire";
import { briefOf } from "../question/brief";
import type { Pane } from "../types";
import { agentName, folderName, paneTitle } from "./describe";

export interface Member {
  pane: Pane;
  summary: PaneSummary;
  chips: Chip[];
  /** What it asks, once that has been read. */
  question?: Question | null;
}

/** An agent, or a work tree that has none, with the shells that are there. */
export interface Work extends Member {
  shells: Member[];
  section: Section;
}

export const SECTIONS = ["asking", "unread", "todo", "working", "open", "quiet"] as const;
export type Section = (typeof SECTIONS)[number];

/** Chips that say the work cannot go on without the person. */
const HOLDING_UP = ["git_conflict", "ci_failed", "pr_feedback", "pr_ready"];
/** For this long an idle agent is one that the person is likely to answer. */
const RECENT = 3_600_000;

/** Outside a repo, as in the home folder, a directory alone does not make panes belong together. */
const placeOf = ({ pane, summary }: Member) =>
  summary.root ?? `${pane.workspace_id} ${summary.directory}`;
const isOffer = (chip: Chip) => chip.action === "start_agent";

function sectionOf({ pane, summary, chips }: Member, shells: Member[], now: number): Section {
  if (pane.agent && pane.agent_status === "blocked") return "asking";
  if (summary.unread) return "unread";
  if (pane.agent && pane.agent_status === "working") return "working";
  if (chips.some(({ kind }) => HOLDING_UP.includes(kind))) return "todo";
  const isRunning = summary.runs || shells.some((shell) => shell.summary.runs);
  const isRecent = pane.agent && now - (summary.since ?? 0) < RECENT;
  return isRunning || isRecent || !chips.every(isOffer) ? "open" : "quiet";
}

/** Chips of one work tree that are the same thing to do, whichever pane they are of. */
function identityOf({ kind, action, params }: Chip): string {
  return [kind, params.port, action === "run_command" && params.pane].join(" ");
}

/** A filter that lets each thing to do through once, and never one that is among `known`. */
function firstOfEach(known: Chip[] = []): (chip: Chip) => boolean {
  const seen = new Set(known.map(identityOf));
  return (chip) => !seen.has(identityOf(chip)) && Boolean(seen.add(identityOf(chip)));
}

/** The pieces of work in one place: one for each agent, or one for its shells. */
function worksAt(members: Member[], now: number, justRead: string): Work[] {
  const agents = members.filter(({ pane }) => pane.agent);
  const busiest = members.find(({ summary }) => summary.runs) ?? members[0];
  const leads = agents.length ? agents : members.filter((member) => member === busiest);
  const leadOf = ({ pane }: Member) =>
    leads.find((lead) => lead.pane.tab_id === pane.tab_id) ??
    leads.find((lead) => lead.pane.workspace_id === pane.workspace_id) ??
    leads[0];

  // With two agents, the tree's chips go to one that has news, or else to the first.
  const isNew = firstOfEach();
  const hasNews = ({ pane, summary }: Member) =>
    Number(Boolean(summary.unread) || pane.pane_id === justRead);
  return leads
    .toSorted((a, b) => hasNews(b) - hasNews(a))
    .map((lead) => {
      const shells = members.filter((one) => !leads.includes(one) && leadOf(one) === lead);
      const chips = [lead, ...shells]
        .flatMap((member) => member.chips)
        .filter((chip) => !(agents.length && isOffer(chip)) && isNew(chip))
        .sort((a, b) => b.rank - a.rank);
      const whole = { ...lead, chips };
      return { ...whole, shells, section: sectionOf(whole, shells, now) };
    });
}

/** The chips of the servers that other panes run in this pane's place. */
export function serversBeside(id: string, members: Member[]): Chip[] {
  const self = members.find(({ pane }) => pane.pane_id === id);
  if (!self) return [];
  const isNew = firstOfEach(self.chips);
  return members
    .filter((other) => placeOf(other) === placeOf(self))
    .flatMap(({ chips }) => chips)
    .filter((chip) => chip.kind.startsWith("dev_server") && isNew(chip));
}

/** The longest wait for an answer comes first, so a new question moves none. Else the latest. */
function inOrder(a: Work, b: Work): number {
  const later = (b.summary.since ?? 0) - (a.summary.since ?? 0);
  return a.section === "asking" ? -later : later;
}

/** Each section that has work, in order. `justRead` is a pane that keeps its place as unread. */
export function arrange(members: Member[], now: number, justRead = ""): [Section, Work[]][] {
  const works = [...Map.groupBy(members, placeOf).values()]
    .flatMap((together) => worksAt(together, now, justRead))
    .map((work): Work => {
      const stays = work.pane.pane_id === justRead && !["asking", "working"].includes(work.section);
      return stays ? { ...work, section: "unread" } : work;
    });
  return SECTIONS.map((section): [Section, Work[]] => [
    section,
    works.filter((work) => work.section === section).sort(inOrder),
  ]).filter(([, found]) => found.length);
}

/** Without case or accents, as people type on a phone. */
const plain = (text: string) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function wordsOfQuestion({ question, summary }: Member): string[] {
  if (!question) return [];
  const { title, lead } = briefOf(question, summary);
  return [title, lead, question.kind === "command" ? question.body : ""];
}

/** Whether each word of the filter is somewhere in what the row shows. */
export function matches(work: Work, filter: string): boolean {
  const said = [work, ...work.shells].flatMap(({ pane, summary }) => [
    pane.workspace,
    paneTitle(pane, summary),
    agentName(pane),
    pane.session !== "default" && pane.session,
    folderName(summary),
    summary.branch,
    summary.says,
    summary.doing,
    summary.runs,
  ]);
  const chips = work.chips.map(({ label, detail = "" }) => `${label} ${detail}`);
  const text = plain([...said, ...chips, ...wordsOfQuestion(work)].filter(Boolean).join("\n"));
  return plain(filter)
    .split(/\s+/)
    .every((word) => text.includes(word));
}
