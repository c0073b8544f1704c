// Sending a draft. It leaves its box when crook says that it was typed, whichever screen or tab
// is open by then.
import { newKey } from "../../requestKeys";
import type { Entry, PromptReply } from "../../wire";
import { ApiError, post } from "../api";
import { link } from "../board";
import { doubtIn, pending } from "../prompts";
import { route } from "../route";
import { toast } from "../ui/Sheet";
import {
  type Attempt,
  type Box,
  changeDraft,
  changeDraftWith,
  type Draft,
  draftIn,
  shelf,
} from "./drafts";

const TIMEOUT = 40_000;
const ASK_AFTER = 2000;
const [EMPTY_PROMPT, KEY_REUSED] = [400, 422];
const NO_REPLY = "crook did not answer. Your message stays here until it is known to be sent.";
const NO_RECORD = "crook has no record of this message. If it is not above, send it again.";

/** The keys of the attempts that this tab is waiting on. */
const awaited = new Set<string>();

const isRefusal = (error: unknown): error is ApiError =>
  error instanceof ApiError && error.status > 0;

function request(key: string, pane: string, text: string): Promise<PromptReply> {
  // Not `postOnce`, whose keys end with the tab.
  const options = { key, timeout: TIMEOUT };
  return post("prompt", { pane, text }, options);
}

function update({ key }: Attempt, change: (now: Draft) => Partial<Draft>): boolean {
  return changeDraftWith((draft) => draft.attempt?.key === key, change);
}

function leaveInDoubt(attempt: Attempt, state: Attempt["state"], problem: string) {
  update(attempt, (now) => ({ attempt: { ...attempt, ...now.attempt, state }, problem }));
}

/** What was typed before or after the text that was sent. */
function remainder({ text, attempt }: Draft): string {
  if (!attempt || attempt.isRewritten) return text;
  const sent = attempt.prompt.text;
  const start = text.trimStart().startsWith(sent) ? text.indexOf(sent) : text.lastIndexOf(sent);
  return start < 0 ? text : (text.slice(0, start) + text.slice(start + sent.length)).trimStart();
}

/** Takes what was sent out of its box. False if another tab has done so. */
export function takeOutOfBox(attempt: Attempt): boolean {
  return update(attempt, (now) => ({ text: remainder(now), attempt: undefined, problem: "" }));
}

async function deliver(attempt: Attempt) {
  const { key, prompt } = attempt;
  try {
    const doubt = doubtIn(await request(key, prompt.pane, prompt.text));
    if (takeOutOfBox(attempt)) pending.put(key, { ...prompt, doubt });
  } catch (error) {
    if (!isRefusal(error)) return leaveInDoubt(attempt, "unanswered", NO_REPLY);
    // Another tab asked about it before it arrived.
    const problem = error.status === KEY_REUSED ? NO_RECORD : error.message;
    update(attempt, () => ({ attempt: undefined, problem }));
    const [screen, pane] = route.value;
    if (screen !== "pane" || pane !== prompt.pane) toast(`Your message was not sent. ${problem}`);
  }
}

/**
 * Finds out what became of an attempt, and types nothing. crook refuses an empty prompt, and the
 * refusal says whether the key has been used. If it has, repeating the request gives its outcome.
 * If not, the key is now spent, so a request that is still on its way will be refused.
 */
async function askAbout(attempt: Attempt) {
  const status = await request(attempt.key, attempt.prompt.pane, "").then(
    () => EMPTY_PROMPT,
    (error) => (isRefusal(error) ? error.status : 0),
  );
  if (status === KEY_REUSED) await deliver(attempt);
  else if (status) leaveInDoubt(attempt, "unrecorded", NO_RECORD);
  else leaveInDoubt(attempt, "unanswered", NO_REPLY);
}

async function awaiting(attempt: Attempt, work: (attempt: Attempt) => Promise<void>) {
  awaited.add(attempt.key);
  await work(attempt).finally(() => awaited.delete(attempt.key));
  askSoon();
}

/** Sends what is in the box. `entries` are those of its transcript. */
export async function send(box: Box, entries: Entry[]) {
  const { text, images, attempt: last } = draftIn(box);
  if (!text.trim() || images?.length || last?.state === "sending") return;
  if (last?.state === "unanswered") {
    leaveInDoubt(last, "sending", "");
    await awaiting(last, askAbout);
    const now = draftIn(box);
    // It is still in doubt, or it was sent and has left the box.
    if (now.attempt?.state === "unanswered" || now.text !== text) return;
  }
  const { pane, session } = box;
  const prompt = {
    pane: pane.pane_id,
    terminal: pane.terminal_id,
    text: text.trim(),
    at: Date.now(),
    isQueued: pane.agent_status === "working",
    session,
    after: entries.at(-1)?.seq,
  };
  const attempt: Attempt = { key: newKey(), prompt, state: "sending" };
  const delivery = awaiting(attempt, deliver);
  changeDraft(box, () => ({ attempt, problem: "" }));
  await delivery;
}

/** Those whose reply was lost, or whose tab was closed or reloaded. */
function unattended(): Attempt[] {
  return Object.values(shelf.records.value).flatMap(({ attempt }) =>
    attempt && attempt.state !== "unrecorded" && !awaited.has(attempt.key) ? [attempt] : [],
  );
}

let timer = 0;

function askSoon() {
  if (timer || !unattended().length) return;
  timer = setTimeout(() => {
    timer = 0;
    if (document.hidden || link.value === "stale") return;
    for (const attempt of unattended()) void awaiting(attempt, askAbout);
  }, ASK_AFTER);
}

shelf.records.subscribe(askSoon);
link.subscribe(askSoon);
askSoon();
