import { useState } from "preact/hooks";
import { KEY_HEADER, NoReply, newKey, RequestKeys, type Unanswered } from "../requestKeys";
import type { ErrorReply, Exactly, Gets, Posts, Sockets } from "../wire";
import { proxyWords, refusalWords, silenceWords, UNREADABLE } from "./failures";
import { isOffline, noteHeard, outage, untilOutage, untilReset } from "./reach";
import { Store, tabStore } from "./store";

const TOKEN_KEY = "crook.token";
const TIMEOUT = 15_000;
const HELD_TIMEOUT = 40_000;
const OWN_FAILURE = "Crook-Failure";
/** The status by which crook says that it no longer knows whether a keyed request was done. */
export const FORGOTTEN = 424;
// Over HTTP/1.1 a browser's tabs share six connections, and a long poll takes one.
const MOST_HELD = 2;
const UNHELD_PAUSE = 2000;

export const token = new Store(localStorage.getItem(TOKEN_KEY));
token.subscribe(() =>
  token.value ? localStorage.setItem(TOKEN_KEY, token.value) : localStorage.removeItem(TOKEN_KEY),
);

/** Another tab may have been unpaired or paired anew, which this one does not hear of. */
export const isTokenStored = () => token.value === localStorage.getItem(TOKEN_KEY);

/** crook has turned this device's token down, since the page was opened. */
export const wasUnpaired = new Store(false);

/** Its message is for the person. `status` is 0 unless crook itself refused. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status = 0,
  ) {
    super(message);
  }
}

interface Options {
  query?: object;
  body?: object;
  signal?: AbortSignal;
  timeout?: number;
  knownTag?: string;
  key?: string;
  /** When `key` was first sent, if this is a repeat. In Unix milliseconds. */
  firstSentAt?: number;
  /** Asks what became of the request that had `key`. crook does nothing. */
  isOutcomeOnly?: boolean;
  /** In place of this device's token. */
  bearer?: string;
  /** The request goes on if the tab closes. */
  keepalive?: boolean;
}

/** Relative to the page, so that crook can sit under a path of a proxy. */
function address(path: string, query: object = {}): URL {
  const url = new URL(path, document.baseURI);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  return url;
}

export function socketAddress(path: keyof Sockets, query: object = {}): string {
  return address(path, { ...query, token: token.value ?? "" }).href.replace(/^http/, "ws");
}

/** A reply with the whole of its body, so that one that breaks off fails like one that never came. */
interface Answer {
  status: number;
  headers: Headers;
  bytes: ArrayBuffer;
}

/** If the clock has been set back past that time, the key may be of any age. */
function ageOf(firstSentAt: number): number {
  const now = Date.now();
  return now < firstSentAt ? now : now - firstSentAt;
}

let writes = 0;

/** Whether a request is under way whose outcome a reload would lose. */
export const isWriting = () => writes > 0;

async function exchange(path: string, options: Options): Promise<Answer> {
  const { body, knownTag, key, firstSentAt, signal } = options;
  // A read is safe to give up and to repeat, so it does not wait on a connection that may be dead.
  const reset = body ? undefined : untilReset();
  // So is a request with a key, but it may be long, and is given up only with the link itself.
  const linkLost = key ? untilOutage() : undefined;
  const endings = [signal, reset, linkLost, AbortSignal.timeout(options.timeout ?? TIMEOUT)];
  if (body) writes++;
  try {
    const response = await fetch(address(path, options.query), {
      method: body ? "POST" : "GET",
      body: body instanceof Blob ? body : body && JSON.stringify(body),
      headers: {
        Authorization: `Bearer ${options.bearer ?? token.value}`,
        ...(knownTag && { "If-None-Match": knownTag }),
        ...(key && { [KEY_HEADER]: key }),
        ...(firstSentAt && { "Crook-Key-Age": String(ageOf(firstSentAt)) }),
        ...(options.isOutcomeOnly && { "Crook-Outcome-Only": "1" }),
      },
      signal: AbortSignal.any(endings.filter((ending) => ending !== undefined)),
      keepalive: options.keepalive,
      cache: "no-store",
    });
    const { status, headers } = response;
    return { status, headers, bytes: await response.arrayBuffer() };
  } catch {
    if (reset?.aborted && !signal?.aborted && !outage.value) return exchange(path, options);
    throw new ApiError(silenceWords(isOffline(), Boolean(body)));
  } finally {
    if (body) writes--;
  }
}

const typeOf = ({ headers }: Answer) => headers.get("Content-Type") ?? "";
const textOf = ({ bytes }: Answer) => new TextDecoder().decode(bytes);

function parsed<Value>(answer: Answer): Value {
  try {
    return JSON.parse(textOf(answer));
  } catch {
    throw new ApiError(UNREADABLE);
  }
}

/** The reason that crook gave for a failure, or nothing if the answer is a proxy's. */
function reasonIn(answer: Answer): string | undefined {
  const { status, headers } = answer;
  const isMarked = headers.has(OWN_FAILURE) || headers.has(KEY_HEADER);
  if (isMarked && typeOf(answer).includes("json")) return parsed<ErrorReply>(answer).error;
  const line = typeOf(answer).includes("plain") ? textOf(answer).trim() : "";
  // A proxy may drop the header that marks it, but its own refusals are not sentences.
  return isMarked || (status < 500 && /^.*\.$|^unauthorized$/.test(line)) ? line : undefined;
}

async function request(path: string, options: Options): Promise<Answer> {
  const used = options.bearer ?? token.value;
  const answer = await exchange(path, options);
  const { status } = answer;
  if (status < 400 && !typeOf(answer).includes("html")) {
    noteHeard();
    return answer;
  }
  const reason = reasonIn(answer);
  if (!reason) {
    throw new ApiError(proxyWords(status, Boolean(options.body)), status === 413 ? status : 0);
  }
  if (status === 401 && used && token.value === used) {
    wasUnpaired.value = true;
    token.value = null;
  }
  throw new ApiError(refusalWords(reason), status);
}

/** Whether it is crook that answers, and not a proxy or a sign-in page. */
export async function isAnswering(signal: AbortSignal): Promise<boolean> {
  try {
    const response = await fetch(address("health"), { signal, cache: "no-store" });
    return (await response.json()).ok === true;
  } catch {
    return false;
  }
}

/** Throws unless crook takes this token. */
export async function tryToken(bearer: string) {
  await request("info", { bearer });
}

type Query<Path extends keyof Gets> = Gets[Path]["query"];
type Reply<Path extends keyof Gets> = Gets[Path]["reply"];

export async function get<Path extends keyof Gets, Given extends Query<Path>>(
  path: Path,
  query: Exactly<Query<Path>, Given>,
  signal?: AbortSignal,
): Promise<Reply<Path>> {
  return parsed(await request(path, { query, signal }));
}

/** Like `get`, for a reply that is bytes. */
export async function getBlob<Path extends keyof Gets, Given extends Query<Path>>(
  path: Path,
  query: Exactly<Query<Path>, Given>,
  signal: AbortSignal,
): Promise<Blob> {
  const answer = await request(path, { query, signal, timeout: HELD_TIMEOUT });
  return new Blob([answer.bytes], { type: typeOf(answer) });
}

/** Like `get`, for a request that the daemon holds until there is news. */
export async function getHeld<Path extends keyof Gets, Given extends Query<Path>>(
  path: Path,
  query: Exactly<Query<Path>, Given>,
  signal: AbortSignal,
): Promise<Reply<Path>> {
  return parsed(await request(path, { query, signal, timeout: HELD_TIMEOUT }));
}

export async function post<Path extends keyof Posts, Given extends Posts[Path]["body"]>(
  path: Path,
  body: Exactly<Posts[Path]["body"], Given>,
  options: Pick<Options, "timeout" | "keepalive" | "key" | "firstSentAt" | "isOutcomeOnly"> & {
    query?: Posts[Path]["query"];
  } = {},
): Promise<Posts[Path]["reply"]> {
  return parsed(await request(path, { ...options, body }));
}

const unanswered = tabStore<Record<string, Unanswered>>("crook.unanswered", {});
const requestKeys = new RequestKeys(unanswered);
/** By the key of each unanswered request. */
const sendingTimes = tabStore<Record<string, number>>("crook.sendingTimes", {});

/** Gives when the key was first sent, or nothing if that is now. */
function noteSending(key: string): number | undefined {
  const before = sendingTimes.value;
  const keys = Object.values(unanswered.value).map((request) => request.key);
  sendingTimes.value = Object.fromEntries(keys.map((one) => [one, before[one] ?? Date.now()]));
  return before[key];
}

/**
 * Like `post`, for what must not be done twice. Called again with the same `topic` and body after
 * a lost reply, even past a reload, it gives the outcome of the first call, or FORGOTTEN.
 */
export function postOnce<Path extends keyof Posts, Given extends Posts[Path]["body"]>(
  path: Path,
  body: Exactly<Posts[Path]["body"], Given>,
  { topic, timeout = HELD_TIMEOUT }: { topic: string; timeout?: number },
): Promise<Posts[Path]["reply"]> {
  return requestKeys.once(`${path} ${topic}`, body, async (keyed) => {
    const firstSentAt = noteSending(keyed.key);
    try {
      return parsed<Posts[Path]["reply"]>(await request(path, { ...keyed, firstSentAt, timeout }));
    } catch (error) {
      // Anything but a status with its sentence, such as a reply that broke off.
      throw error instanceof ApiError && error.status ? error : new NoReply();
    }
  });
}

/** A topic that ends with its component, for a request that the person may well mean again later. */
export function useTopic(): string {
  return useState(newKey)[0];
}

/** Throws the daemon's reason for refusing a socket, which the socket itself cannot give. */
export async function askWhyRefused(query: Sockets["agent-transcript"]["query"]) {
  await request("agent-transcript", { query });
}

type Pollable = {
  [Path in keyof Gets]: "wait" extends keyof Query<Path> ? Path : never;
}[keyof Gets];

let held = 0;

/**
 * Gives a function that returns when the answer has changed, or with nothing after a quiet time.
 * Once this tab holds its share of connections, it pauses and asks instead of waiting on one.
 */
export function longPoll<Path extends Pollable, Given extends Query<Path>>(
  path: Path,
  query: Exactly<Query<Path>, Given>,
) {
  let knownTag = "";
  return async (signal: AbortSignal, afresh: boolean): Promise<Reply<Path> | undefined> => {
    if (afresh) knownTag = "";
    const holds = !afresh && held < MOST_HELD;
    if (holds) held++;
    else if (!afresh) await sleep(UNHELD_PAUSE);
    try {
      const asking = { query: { ...query, wait: holds ? 25 : undefined }, timeout: HELD_TIMEOUT };
      const answer = await request(path, { ...asking, signal, knownTag });
      knownTag = answer.headers.get("ETag") ?? "";
      return answer.status === 304 ? undefined : parsed<Reply<Path>>(answer);
    } finally {
      if (holds) held--;
    }
  };
}

export function sleep(time: number | undefined): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, time));
}
