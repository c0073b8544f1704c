// The panes and their rows, kept current.
import { ApiError, get, longPoll } from "./api";
import { coalesced, follow, type Link } from "./follow";
import { Store } from "./store";
import type { Chip, Pane, Snapshot } from "./types";

type Rows = Record<string, Chip[]>;
type Sessions = Record<string, "live" | "down">;
type RowFrame =
  | { type: "snapshot"; panes: Rows; sessions: Sessions }
  | { type: "row"; pane: string; suggestions: Chip[] }
  | { type: "gone"; pane: string }
  | { type: "session"; name: string; status: "live" | "down" }
  | { type: "heartbeat" };
type SnapshotBody = { result: { snapshot: Snapshot } };

export interface Info {
  server_id: string;
  server_name: string;
  machines?: { name: string; url: string }[];
}

const NOTHING: Snapshot = { workspaces: [], panes: [], agents: [] };

export const rows = new Store<Rows>({});
export const sessions = new Store<Sessions>({});
export const snapshot = new Store<Snapshot | null>(null);
export const link = new Store<Link>("connecting");
export const info = new Store<Info | null>(null);

export function findPane(within: Snapshot | null, id: string): Pane | undefined {
  const isIt = (pane: Pane) => pane.pane_id === id;
  const pane = within?.panes.find(isIt);
  return pane && { ...pane, ...within?.agents.find(isIt) };
}

function applyRows(frame: RowFrame) {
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

async function applySnapshot(answer: Promise<SnapshotBody | undefined>) {
  try {
    snapshot.value = (await answer)?.result.snapshot ?? snapshot.value;
  } catch (error) {
    if (error instanceof ApiError && error.status === 502) snapshot.value = NOTHING;
    throw error;
  }
}

const refetch = coalesced(() => applySnapshot(get("snapshot")));
const fetchInfo = coalesced(async () => {
  info.value ??= await get<Info>("info");
});

export function followBoard(): () => void {
  const pollRows = longPoll<{ panes: Rows; sessions: Sessions }>("suggestions/all");
  const pollSnapshot = longPoll<SnapshotBody>("snapshot");
  const stops = [
    follow<RowFrame>({
      path: "suggestions/stream",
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
    follow<{ type: string; snapshot?: SnapshotBody }>({
      path: "events",
      onFrame(frame) {
        if (frame.snapshot) snapshot.value = frame.snapshot.result.snapshot;
        else if (frame.type !== "heartbeat") refetch();
      },
      poll: (signal, afresh) => applySnapshot(pollSnapshot(signal, afresh)),
    }),
  ];
  return () => {
    for (const stop of stops) stop();
    snapshot.value = null;
    rows.value = {};
  };
}
