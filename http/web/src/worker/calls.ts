// The worker's requests to crook.
import type { Gets, Posts } from "../wire";
import { storedBearer } from "./shared";

const TIMEOUT = 15_000;

/** Throws unless crook answers in JSON, which it does not when it refuses. */
async function call(path: string, body?: object) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${await storedBearer()}` },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT),
  });
  return response.json();
}

export function get<Path extends keyof Gets>(path: Path): Promise<Gets[Path]["reply"]> {
  return call(path);
}

export function post<Path extends keyof Posts>(
  path: Path,
  body: Posts[Path]["body"],
): Promise<Posts[Path]["reply"]> {
  return call(path, body);
}
