import { Store } from "./store";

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

export type Query = Record<string, string | number>;

interface Options {
  query?: Query;
  body?: object;
  signal?: AbortSignal;
  timeout?: number;
  knownTag?: string;
}

/** Relative to the page, so that crook can sit under a path of a proxy. */
function address(path: string, query: Query = {}): URL {
  const url = new URL(path, document.baseURI);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
  return url;
}

export function socketAddress(path: string, query: Query = {}): string {
  return address(path, { ...query, token: token.value ?? "" }).href.replace(/^http/, "ws");
}

async function request(path: string, options: Options): Promise<Response> {
  const { body, knownTag, signal } = options;
  const deadline = AbortSignal.timeout(options.timeout ?? TIMEOUT);
  const used = token.value;
  let response: Response;
  try {
    response = await fetch(address(path, options.query), {
      method: body ? "POST" : "GET",
      body: body instanceof Blob ? body : body && JSON.stringify(body),
      headers: { Authorization: `Bearer ${used}`, ...(knownTag && { "If-None-Match": knownTag }) },
      signal: signal ? AbortSignal.any([signal, deadline]) : deadline,
      cache: "no-store",
    });
  } catch {
    throw new ApiError(`crook did not answer.${body ? " Check before you try again." : ""}`);
  }
  if (response.ok || response.status === 304) return response;
  if (response.status === 401 && token.value === used) token.value = null;
  // A proxy's error page is HTML, and means that crook itself was not reached.
  const type = response.headers.get("Content-Type") ?? "";
  const text = type.includes("json")
    ? (await response.json()).error
    : type.includes("plain") && (await response.text()).trim();
  throw new ApiError(text || `crook answered ${response.status}.`, text ? response.status : 0);
}

export async function get<T>(path: string, query?: Query, signal?: AbortSignal): Promise<T> {
  return (await request(path, { query, signal })).json();
}

/** For a request that the daemon holds until there is news. */
export async function getHeld<T>(path: string, query: Query, signal: AbortSignal): Promise<T> {
  return (await request(path, { query, signal, timeout: HELD_TIMEOUT })).json();
}

export async function post<T>(path: string, body: object, options: Options = {}): Promise<T> {
  return (await request(path, { ...options, body })).json();
}

/** Each call returns when the answer has changed, or with nothing after a long quiet. */
export function longPoll<T>(path: string, query: Query = {}) {
  let knownTag = "";
  return async (signal: AbortSignal, afresh: boolean): Promise<T | undefined> => {
    if (afresh) knownTag = "";
    const held = { query: { ...query, wait: 25 }, timeout: HELD_TIMEOUT };
    const response = await request(path, { ...held, signal, knownTag });
    knownTag = response.headers.get("ETag") ?? "";
    return response.status === 304 ? undefined : response.json();
  };
}
