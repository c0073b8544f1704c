// The panes with their summaries and rows, and the tasks, kept current over one socket.
import type { Board, BoardChanges, Info, Task } from "../wire";
import { actions } from "./actions";
import { longPoll } from "./api";
import { follow, type Link } from "./follow";
import { lastSeen } from "./lastSeen";
import { watchLink } from "./pulse";
import { lastHeard } from "./reach";
import { Store } from "./store";
import type { Pane, Snapshot } from "./types";

/** How long the page may say "Connecting…" while crook answers but the panes do not arrive. */
const CONNECTING_AT_MOST = 15_000;

/** Null until crook has said, and so is `summaries`. */
export const snapshot = new Store<Snapshot | null>(null);
export const summaries = new Store<Board["summaries"] | null>(null);
export const rows = new Store<Board["rows"]>({});
export const sessions = new Store<Board["sessions"]>({});
export const tasks = new Store<Task[]>([]);
/** How many things need the person. */
export const needCount = new Store(0);
export const info = new Store<Info | null>(lastSeen.value?.info ?? null);
/** Names the page that crook serves, which may be newer than this one. */
export const servedBuild = new Store("");
export const link = new Store<Link>("connecting");

/** When the view was last known to be current, in Unix milliseconds, or 0 if it never was. */
export const currentAsOf = new Store(lastSeen.value?.at ?? 0);

let overdue = 0;

export const isCurrent = (state: Link) => state === "live" || state === "polling";

/** A view that is stale stays so until it is current again, however often a socket is tried. */
function applyLink(state: Link) {
  const before = link.value;
  if (isCurrent(before)) currentAsOf.value = lastHeard();
  if (state === "connecting" && before === "stale") return;
  clearTimeout(overdue);
  if (state === "connecting") overdue = setTimeout(applyLink, CONNECTING_AT_MOST, "stale");
  link.value = state;
}

export function findPane(within: Snapshot | null, id: string): Pane | undefined {
  return within?.panes.find((pane) => pane.pane_id === id);
}

/** Sets only the stores that the frame changes, since screens load again when one is set. */
function apply(frame: Board | BoardChanges) {
  const known = snapshot.value?.panes ?? [];
  const order = frame.order ?? known.map((pane) => pane.pane_id);

  function merged<T>(old: Record<string, T> | null, news: Record<string, T> = {}) {
    const all = new Map(Object.entries(frame.type === "board" ? news : { ...old, ...news }));
    return order.flatMap((id) => (all.has(id) ? [[id, all.get(id) as T] as const] : []));
  }

  if (frame.sessions) sessions.value = frame.sessions;
  if (frame.tasks) tasks.value = frame.tasks;
  if (frame.count !== undefined) needCount.value = frame.count;
  if (frame.order || frame.rows) rows.value = Object.fromEntries(merged(rows.value, frame.rows));
  if (frame.order || frame.panes) {
    const byId = Object.fromEntries(known.map((pane) => [pane.pane_id, pane]));
    snapshot.value = { panes: merged(byId, frame.panes).map(([, pane]) => pane) };
  }
  if (frame.order || frame.summaries) {
    summaries.value = Object.fromEntries(merged(summaries.value, frame.summaries));
  }
  if (frame.type === "board") {
    lastSeen.value = null;
    info.value = frame.info;
    servedBuild.value = frame.build;
  }
}

export function followBoard(): () => void {
  const poll = longPoll("board", { actions });
  applyLink("connecting");
  const stops = [
    follow({
      path: "board/stream",
      query: { actions },
      onFrame(frame) {
        if (frame.type === "board" || frame.type === "changes") apply(frame);
      },
      onLink: applyLink,
      async poll(signal, afresh) {
        const board = await poll(signal, afresh);
        if (board) apply(board);
      },
    }),
    watchLink(), // Second, since a browser opens its sockets one at a time.
  ];
  return () => {
    for (const stop of stops) stop();
    clearTimeout(overdue);
    link.value = "connecting";
    currentAsOf.value = needCount.value = 0;
    snapshot.value = summaries.value = null;
    rows.value = {};
    tasks.value = [];
  };
}
