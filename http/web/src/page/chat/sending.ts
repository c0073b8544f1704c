// Sending a draft. It leaves its box when crook says that it was typed, whichever screen or tab
// is open by then.
import { newKey } from "../../requestKeys";
import type { Entry, PromptReply } from "../../wire";
import { ApiError, FORGOTTEN, post, token } from "../api";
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
const [UNPAIRED, NEVER_ARRIVED] = [401, 412];
const NO_REPLY = "crook did not answer. Your message stays here until it is known to be sent.";
const NO_RECORD = "crook has no record of this message. If it is not above, send it again.";

/** The keys of the attempts that this tab is waiting on. */
const awaited = new Set<string>();

const isRefusal = (error: unknown): error is ApiError =>
  error instanceof ApiError && error.status > 0;

/** Tells one pairing from the next, without being a copy of its token. */
const thisDevice = () => token.value?.slice(-4);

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

/** Tells of a message that was not sent, or may not have been. Its words are never dropped. */
function fail(attempt: Attempt, problem: string, mayBeSent: boolean) {
  const { key, prompt } = attempt;
  const isFirstToKnow = update(attempt, (now) => {
    if (!now.attempt?.isRewritten)
      return { attempt: mayBeSent ? { ...attempt, state: "unrecorded" } : undefined, problem };
    // The box no longer has them.
    pending.put(key, { ...prompt, doubt: problem });
    return { attempt: undefined, problem: "" };
  });
  const [screen, pane] = route.value;
  if (isFirstToKnow && (screen !== "pane" || pane !== prompt.pane))
    toast(`Your message ${mayBeSent ? "may not have been" : "was not"} sent. ${problem}`);
}

/** Acts on crook's word about an attempt. True if it was typed, or never arrived. */
async function settle(attempt: Attempt, reply: Promise<PromptReply>): Promise<boolean> {
  const { key, prompt } = attempt;
  awaited.add(key);
  try {
    const doubt = doubtIn(await reply);
    if (takeOutOfBox(attempt)) pending.put(key, { ...prompt, doubt });
    return true;
  } catch (error) {
    if (!isRefusal(error)) leaveInDoubt(attempt, "unanswered", NO_REPLY);
    else if (error.status === FORGOTTEN) fail(attempt, NO_RECORD, true);
    else fail(attempt, error.message, error.status >= 500); // crook or Herdr broke off part way.
    return isRefusal(error) && error.status === NEVER_ARRIVED;
  } finally {
    awaited.delete(key);
    askSoon();
  }
}

/** Not `postOnce`, whose keys end with the tab. This is the only request that holds the text. */
function deliver({ key, prompt: { pane, text } }: Attempt): Promise<PromptReply> {
  return post("prompt", { pane, text }, { key, timeout: TIMEOUT });
}

/** Finds out what became of an attempt. It types nothing. */
async function askAbout({ key, prompt, device }: Attempt): Promise<PromptReply> {
  // crook keeps keys by pairing, so it would take that of an earlier one for new.
  if (device !== thisDevice()) throw new ApiError(NO_RECORD, FORGOTTEN);
  const options = { key, firstSentAt: prompt.at, isOutcomeOnly: true, timeout: TIMEOUT };
  return post("prompt", { pane: prompt.pane, text: "" }, options).catch((error) => {
    throw error.status === UNPAIRED ? new ApiError(NO_RECORD, FORGOTTEN) : error;
  });
}

/** Sends what is in the box. `entries` are those of its transcript. */
export async function send(box: Box, entries: Entry[]) {
  const { text, images, attempt: last } = draftIn(box);
  if (!text.trim() || images?.length || last?.state === "sending") return;
  if (last?.state === "unanswered") {
    leaveInDoubt(last, "sending", "");
    // The text changes if it was sent, and has left the box.
    if (!(await settle(last, askAbout(last))) || draftIn(box).text !== text) return;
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
  const attempt: Attempt = { key: newKey(), prompt, state: "sending", device: thisDevice() };
  changeDraft(box, () => ({ attempt, problem: "" }));
  await settle(attempt, deliver(attempt));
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
    for (const attempt of unattended()) void settle(attempt, askAbout(attempt));
  }, ASK_AFTER);
}

shelf.records.subscribe(askSoon);
link.subscribe(askSoon);
askSoon();
