import { useState } from "preact/hooks";
import { isFromCrook, KEY_HEADER, NoReply, newKey, RequestKeys } from "../requestKeys";
import type { ErrorReply, Exactly, Gets, Posts, Sockets } from "../wire";
import { Store, tabStore } from "./store";

const TOKEN_KEY = "crook.token";
const TIMEOUT = 15_000;
const HELD_TIMEOUT = 40_000;

export const token = new Store(localStorage.getItem(TOKEN_KEY));
token.subscribe(() =>
  token.value ? localStorage.setItem(TOKEN_KEY, token.value) : localStorage.removeItem(TOKEN_KEY),
);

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

async function request(path: string, options: Options): Promise<Response> {
  const { body, knownTag, key, signal } = options;
  const deadline = AbortSignal.timeout(options.timeout ?? TIMEOUT);
  const used = token.value;
  let response: Response;
  try {
    response = await fetch(address(path, options.query), {
      method: body ? "POST" : "GET",
      body: body instanceof Blob ? body : body && JSON.stringify(body),
      headers: {
        Authorization: `Bearer ${used}`,
        ...(knownTag && { "If-None-Match": knownTag }),
        ...(key && { [KEY_HEADER]: key }),
      },
      signal: signal ? AbortSignal.any([signal, deadline]) : deadline,
      keepalive: options.keepalive,
      cache: "no-store",
    });
  } catch {
    throw new ApiError(`crook did not answer.${body ? " Check before you try again." : ""}`);
  }
  if (key && !isFromCrook(response)) throw new NoReply();
  if (response.ok || response.status === 304) return response;
  if (response.status === 401 && token.value === used) token.value = null;
  // A proxy's error page is HTML, and means that crook itself was not reached.
  const type = response.headers.get("Content-Type") ?? "";
  const text = type.includes("json")
    ? ((await response.json()) as ErrorReply).error
    : type.includes("plain") && (await response.text()).trim();
  throw new ApiError(text || `crook answered ${response.status}.`, text ? response.status : 0);
}

type Query<Path extends keyof Gets> = Gets[Path]["query"];
type Reply<Path extends keyof Gets> = Gets[Path]["reply"];

export async function get<Path extends keyof Gets, Given extends Query<Path>>(
  path: Path,
  query: Exactly<Query<Path>, Given>,
  signal?: AbortSignal,
): Promise<Reply<Path>> {
  return (await request(path, { query, signal })).json();
}

/** Like `get`, for a reply that is bytes. */
export async function getBlob<Path extends keyof Gets, Given extends Query<Path>>(
  path: Path,
  query: Exactly<Query<Path>, Given>,
  signal: AbortSignal,
): Promise<Blob> {
  return (await request(path, { query, signal, timeout: HELD_TIMEOUT })).blob();
}

/** Like `get`, for a request that the daemon holds until there is news. */
export async function getHeld<Path extends keyof Gets, Given extends Query<Path>>(
  path: Path,
  query: Exactly<Query<Path>, Given>,
  signal: AbortSignal,
): Promise<Reply<Path>> {
  return (await request(path, { query, signal, timeout: HELD_TIMEOUT })).json();
}

export async function post<Path extends keyof Posts, Given extends Posts[Path]["body"]>(
  path: Path,
  body: Exactly<Posts[Path]["body"], Given>,
  options: { query?: Posts[Path]["query"]; timeout?: number; keepalive?: boolean } = {},
): Promise<Posts[Path]["reply"]> {
  return (await request(path, { ...options, body })).json();
}

const requestKeys = new RequestKeys(tabStore("crook.unanswered", {}));

/**
 * Like `post`, for what must not be done twice. Called again with the same `topic` and body after
 * a lost reply, even past a reload, it gives the outcome of the first call.
 */
export function postOnce<Path extends keyof Posts, Given extends Posts[Path]["body"]>(
  path: Path,
  body: Exactly<Posts[Path]["body"], Given>,
  { topic, timeout = HELD_TIMEOUT }: { topic: string; timeout?: number },
): Promise<Posts[Path]["reply"]> {
  return requestKeys.once(`${path} ${topic}`, body, async (keyed) => {
    try {
      return await (await request(path, { ...keyed, timeout })).json();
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

export function forgetRequest(path: keyof Posts, topic: string) {
  requestKeys.forget(`${path} ${topic}`);
}

/** Throws the daemon's reason for refusing a socket, which the socket itself cannot give. */
export async function askWhyRefused(query: Sockets["agent-transcript"]["query"]) {
  await request("agent-transcript", { query });
}

type Pollable = {
  [Path in keyof Gets]: "wait" extends keyof Query<Path> ? Path : never;
}[keyof Gets];

/** Gives a function that returns when the answer has changed, or with nothing after a long quiet. */
export function longPoll<Path extends Pollable, Given extends Query<Path>>(
  path: Path,
  query: Exactly<Query<Path>, Given>,
) {
  let knownTag = "";
  return async (signal: AbortSignal, afresh: boolean): Promise<Reply<Path> | undefined> => {
    if (afresh) knownTag = "";
    const held = { query: { ...query, wait: 25 }, timeout: HELD_TIMEOUT };
    const response = await request(path, { ...held, signal, knownTag });
    knownTag = response.headers.get("ETag") ?? "";
    return response.status === 304 ? undefined : response.json();
  };
}
