// What is in each conversation's message box.
import { findPane, snapshot } from "../board";
import { paneWith } from "../pane/terminals";
import type { Pending } from "../prompts";
import type { Pane } from "../types";
import { Shelf, type Shelved } from "./shelf";

/** A message box. `session` is "" until the agent has a transcript, and undefined while unknown. */
export interface Box {
  pane: Pane;
  session?: string;
}

/** A tap on Send, until it is known whether the agent got the text. */
export interface Attempt {
  key: string;
  prompt: Pending;
  /** "unrecorded" is one that crook can no longer tell of, as after its restart. */
  state: "sending" | "unanswered" | "unrecorded";
  /** The pairing that it was sent with. */
  device?: string;
  /** What was sent has since been rewritten in the box, which makes all of the box new text. */
  isRewritten?: boolean;
}

export interface Draft extends Shelved {
  /** Where it was last shown. */
  terminal: string;
  folder: string;
  /** The uploads whose paths are still to come. */
  images?: string[];
  attempt?: Attempt;
  /** Why it was not sent. */
  problem?: string;
}

const RELEASED_PREFIX = "crook.draft.";
const [OF_SESSION, OF_AGENT, OF_NOBODY] = ["session ", "agent ", "nobody "];

export const shelf = new Shelf<Draft>("crook.message.");

/** Where a draft waits until its conversation is known. */
const agentId = (pane: Pane) => `${OF_AGENT}${pane.terminal_id} ${pane.agent}`;

export function draftId({ pane, session }: Box): string {
  return session ? `${OF_SESSION}${pane.agent} ${session}` : agentId(pane);
}

function placeOf(pane: Pane | undefined) {
  const folder = (pane?.foreground_cwd ?? "").split("/").findLast(Boolean) ?? "";
  return { terminal: pane?.terminal_id ?? "", folder };
}

export const hasContent = (draft: Draft) => Boolean(draft.text.trim() || draft.images?.length);

const paragraphs = (first: string, second: string) =>
  first.trim() && second ? `${first}\n\n${second}` : second || first;

/** Stores a draft, or removes one that has nothing left. */
export function save(id: string, draft: Draft) {
  const isAwaited = draft.attempt && draft.attempt.state !== "unrecorded";
  if (draft.text || draft.images?.length || isAwaited) shelf.put(id, { ...draft, at: Date.now() });
  else shelf.remove(id);
}

function joined(first: Draft | undefined, second: Draft): Draft {
  if (!first) return second;
  const images = [...new Set([...(first.images ?? []), ...(second.images ?? [])])];
  // Another tab may be half way through joining the same two.
  const isJoined = first.at >= second.at && first.text.endsWith(second.text);
  const text = isJoined ? first.text : paragraphs(first.text, second.text);
  return { ...first, ...second, text, images, attempt: second.attempt ?? first.attempt };
}

/** The conversation's draft, with what was written for its agent before that was known. */
export function draftIn(box: Box): Draft {
  const own = shelf.get(draftId(box));
  const early = box.session ? shelf.get(agentId(box.pane)) : undefined;
  const draft = early ? joined(own, early) : own;
  return { text: "", at: 0, ...draft, ...placeOf(box.pane) };
}

export function changeDraft(box: Box, change: (now: Draft) => Partial<Draft>) {
  const now = draftIn(box);
  save(draftId(box), { ...now, ...change(now) });
  if (box.session && shelf.get(agentId(box.pane))) shelf.remove(agentId(box.pane));
}

/** Files the box's draft under its conversation and its pane, if it is not there yet. */
export function claimDraft(box: Box) {
  const own = shelf.get(draftId(box));
  const hasMoved = own && own.terminal !== box.pane.terminal_id;
  if (hasMoved || (box.session && shelf.get(agentId(box.pane)))) changeDraft(box, () => ({}));
}

/** Changes a draft wherever it has been filed meanwhile. False if there is no such draft. */
export function changeDraftWith(
  isIt: (draft: Draft) => unknown,
  change: (now: Draft) => Partial<Draft>,
): boolean {
  for (const id of Object.keys(shelf.records.value)) {
    const now = shelf.get(id);
    if (!now || !isIt(now)) continue;
    save(id, { ...now, ...change(now) });
    return true;
  }
  return false;
}

export function setText(box: Box, text: string) {
  changeDraft(box, ({ attempt }) => ({
    text,
    attempt:
      attempt && !text.includes(attempt.prompt.text) ? { ...attempt, isRewritten: true } : attempt,
  }));
}

/** Ends a draft's wait for an image, in whichever box that draft is by now. */
export function finishImage(id: string, path = "") {
  changeDraftWith(
    (draft) => draft.images?.includes(id),
    ({ text, images }) => ({
      text: `${text}${path && /\S$/.test(text) ? " " : ""}${path}`,
      images: images?.filter((other) => other !== id),
    }),
  );
}

/** Puts text in the box of the pane's agent, after whatever is there. */
export function addToDraft(paneId: string, text: string) {
  const pane = findPane(snapshot.value, paneId);
  if (pane?.agent) changeDraft({ pane }, (now) => ({ text: paragraphs(now.text, text) }));
  else save(`${OF_NOBODY}${paneId} ${Date.now()}`, { text, at: 0, ...placeOf(pane) });
}

/** Moves a draft that was written elsewhere into this box. */
export function moveDraft(id: string, box: Box) {
  const moved = shelf.get(id);
  if (!moved) return;
  changeDraft(box, (now) => ({
    text: paragraphs(now.text, moved.text),
    images: [...(now.images ?? []), ...(moved.images ?? [])],
    attempt: now.attempt ?? moved.attempt,
  }));
  shelf.remove(id);
}

/** The drafts that this box does not show: those written in its pane, and in panes that closed. */
export function leftBehind(box: Box) {
  const shown = [draftId(box), agentId(box.pane)];
  const others = Object.entries(shelf.records.value)
    .filter(([id, draft]) => !shown.includes(id) && hasContent(draft))
    .sort(([, a], [, b]) => a.at - b.at);
  return {
    here: others.filter(([, { terminal }]) => terminal === box.pane.terminal_id),
    closed: others.filter(([, { terminal }]) => !paneWith(terminal)),
  };
}

/** Release 01b8b9b kept a draft in sessionStorage, under its pane's id. */
function carryOverReleased() {
  if (!snapshot.value?.panes.length) return;
  for (const key of Object.keys(sessionStorage)) {
    if (!key.startsWith(RELEASED_PREFIX)) continue;
    const text = sessionStorage.getItem(key);
    if (text) addToDraft(key.slice(RELEASED_PREFIX.length), text);
    sessionStorage.removeItem(key);
  }
}

/** The next agent in a pane must not inherit the draft of one that left without a transcript. */
function disownWhereAgentsLeft() {
  for (const [id, draft] of Object.entries(shelf.records.value)) {
    const pane = id.startsWith(OF_AGENT) && paneWith(draft.terminal);
    if (!pane || agentId(pane) === id) continue;
    shelf.put(`${OF_NOBODY}${draft.terminal} ${draft.at}`, draft);
    shelf.remove(id);
  }
}

snapshot.subscribe(carryOverReleased);
snapshot.subscribe(disownWhereAgentsLeft);
carryOverReleased();
