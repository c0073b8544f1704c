// The panes and their rows, kept current.
import type { AllRows, Info, SnapshotReply, Sockets } from "../wire";
import { actions } from "./actions";
import { ApiError, get, longPoll } from "./api";
import { coalesced, follow, type Link } from "./follow";
import { Store } from "./store";
import { type Pane, type Snapshot, withHerdrFields } from "./types";

const NOTHING: Snapshot = { workspaces: [], panes: [], agents: [] };

export const rows = new Store<AllRows["panes"]>({});
export const sessions = new Store<AllRows["sessions"]>({});
export const snapshot = new Store<Snapshot | null>(null);
export const link = new Store<Link>("connecting");
export const info = new Store<Info | null>(null);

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
    refetch();
  }
}

async function applySnapshot(answer: Promise<SnapshotReply>) {
  try {
    snapshot.value = withHerdrFields((await answer).result.snapshot);
  } catch (error) {
    if (error instanceof ApiError && error.status === 502) snapshot.value = NOTHING;
    throw error;
  }
}

const refetch = coalesced(() => applySnapshot(get("snapshot", {})));
const fetchInfo = coalesced(async () => {
  info.value ??= await get("info", {});
});

export function followBoard(): () => void {
  const pollRows = longPoll("suggestions/all", { actions });
  const stops = [
    follow({
      path: "suggestions/stream",
      query: { actions },
      onFrame: applyRows,
      onLink(state) {
        link.value = state;
        if (state === "live" || state === "polling") fetchInfo();
      },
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
    snapshot.value = null;
    rows.value = {};
  };
}
