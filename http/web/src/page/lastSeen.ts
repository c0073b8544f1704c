// The inbox as this browser last saw it, which is shown until crook has answered. It is kept out of
// the board's stores, so that nothing that follows those can act on it.
import type { Info, Task } from "../wire";
import { isTokenStored, token } from "./api";
import type { Member } from "./home/work";
import { BUILD } from "./platform";
import { Store } from "./store";

const KEY = "crook.last-seen";
/** In characters. Drafts share the browser's few megabytes, and matter more. */
const MOST_STORED = 400_000;
/** A week. A lost phone that was taken off the tailnet never learns that it was revoked. */
const KEPT_MS = 7 * 86_400_000;

export interface LastSeen {
  /** When it was current, in Unix milliseconds. */
  at: number;
  info: Info;
  members: Member[];
  tasks: Task[];
}

/** Only the build that wrote it reads it, so its shape is free to change. */
function read(): LastSeen | null {
  try {
    const { build, seen } = JSON.parse(localStorage.getItem(KEY) ?? "");
    const isRecent = Date.now() - seen.at < KEPT_MS;
    if (token.value && build === BUILD && isRecent && seen.members.length) return seen;
    localStorage.removeItem(KEY);
  } catch {
    // There is none, or it was cut short.
  }
  return null;
}

/** Null once crook has answered. */
export const lastSeen = new Store(read());

token.subscribe(() => {
  localStorage.removeItem(KEY);
  lastSeen.value = null;
});

/** The members that fit in so many characters, in their order. Agents have the first claim. */
function fitting(members: Member[], room: number): Member[] {
  const kept = new Set<Member>();
  for (const member of members.toSorted((a, b) => Number(!a.pane.agent) - Number(!b.pane.agent))) {
    room -= JSON.stringify(member).length + 1;
    if (room >= 0) kept.add(member);
  }
  return members.filter((member) => kept.has(member));
}

export function storeLastSeen(seen: LastSeen) {
  if (!token.value || !isTokenStored()) return;
  const withOnly = (members: Member[]) =>
    JSON.stringify({ build: BUILD, seen: { ...seen, members } });
  const room = MOST_STORED - withOnly([]).length;
  if (room < 0) return localStorage.removeItem(KEY);
  try {
    // In one write, since the browser may be closing.
    localStorage.setItem(KEY, withOnly(fitting(seen.members, room)));
  } catch {
    localStorage.removeItem(KEY); // Storage is full. An older one must not stay in its place.
  }
}
