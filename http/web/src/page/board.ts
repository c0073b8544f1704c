// The panes and their rows, kept current.
import type { AllRows, Info, SnapshotReply, Sockets } from "../wire";
import { actions } from "./actions";
import { ApiError, get, longPoll } from "./api";
import { coalesced, follow, type Link, retried } from "./follow";
import { watchLink } from "./pulse";
import { lastHeard } from "./reach";
import { Store } from "./store";
import { type Pane, type Snapshot, withHerdrFields } from "./types";

/** How long the page may say "Connecting…" while crook answers but the panes do not arrive. */
const CONNECTING_AT_MOST = 15_000;
const HERDR_DOWN = 502;
const NOTHING: Snapshot = { workspaces: [], panes: [], agents: [] };

export const rows = new Store<AllRows["panes"]>({});
export const sessions = new Store<AllRows["sessions"]>({});
export const snapshot = new Store<Snapshot | null>(null);
export const link = new Store<Link>("connecting");
export const info = new Store<Info | null>(null);

/** When the view was last known to be current, in Unix milliseconds, or 0 if it never was. */
export const currentAsOf = new Store(0);

let overdue = 0;

/** A view that is stale stays so until it is current again, however often a socket is tried. */
function applyLink(state: Link) {
  const before = link.value;
  if (before === "live" || before === "polling") currentAsOf.value = lastHeard();
  if (state === "connecting" && before === "stale") return;
  clearTimeout(overdue);
  if (state === "connecting") overdue = setTimeout(applyLink, CONNECTING_AT_MOST, "stale");
  link.value = state;
  if (state === "live" || state === "polling") fetchInfo();
}

export function findPane(within: Snapshot | null, id: string): Pane | undefined {
  const isIt = (pane: Pane) => pane.pane_id === id;
  const pane = within?.panes.find(isIt);
  return pane && { ...pane, ...within?.agents.find(isIt) };
}

function applyRows(frame: Sockets["suggestions/stream"]["receive"]) {
  if (frame.type === "snapshot") {
    rows.value = frame.panes;
    sessions.value = frame.sessions;
  } else if (frame.type === "row") {
    rows.value = { ...rows.value, [frame.pane]: frame.suggestions };
  } else if (frame.type === "gone") {
    const { [frame.pane]: _, ...rest } = rows.value;
    rows.value = rest;
  } else if (frame.type === "session") {
    sessions.value = { ...sessions.value, [frame.name]: frame.status };
  }
}

async function applySnapshot(answer: Promise<SnapshotReply>) {
  try {
    snapshot.value = withHerdrFields((await answer).result.snapshot);
  } catch (error) {
    if (error instanceof ApiError && error.status === HERDR_DOWN) snapshot.value = NOTHING;
    throw error;
  }
}

const fetchInfo = coalesced(async () => {
  info.value ??= await get("info", {});
});

export function followBoard(): () => void {
  const pollRows = longPoll("suggestions/all", { actions });
  const leaving = new AbortController();
  const refetch = retried(async () => {
    // With Herdr down there is nothing to wait for: its return is announced.
    await applySnapshot(get("snapshot", {}, leaving.signal)).catch((error) => {
      if (snapshot.value !== NOTHING) throw error;
    });
  }, leaving.signal);
  applyLink("connecting");
  const stops = [
    watchLink(),
    follow({
      path: "suggestions/stream",
      query: { actions },
      onFrame(frame) {
        applyRows(frame);
        if (frame.type === "session") refetch();
      },
      onLink: applyLink,
      async poll(signal, afresh) {
        const all = await pollRows(signal, afresh);
        if (all) applyRows({ type: "snapshot", ...all });
      },
    }),
    follow({
      path: "events",
      query: {},
      onFrame(frame) {
        if ("snapshot" in frame) snapshot.value = withHerdrFields(frame.snapshot.result.snapshot);
        else if (frame.type !== "heartbeat") refetch();
      },
      poll: (signal) => applySnapshot(get("snapshot", {}, signal)),
      isShortPoll: true,
    }),
  ];
  return () => {
    for (const stop of stops) stop();
    leaving.abort();
    clearTimeout(overdue);
    link.value = "connecting";
    currentAsOf.value = 0;
    snapshot.value = null;
    rows.value = {};
  };
}
