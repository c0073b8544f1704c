// A conversation's entries, kept current.
// Each connection starts with the newest entries only. They are joined to those already here, after
// fetching any between the two, so nothing that is on the screen is ever taken away by a reconnect.
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Entry, Sockets, Subagent } from "../../wire";
import { ApiError, askWhyRefused } from "../api";
import { follow } from "../follow";
import { Store, useStore } from "../store";
import { Reading } from "./reading";

type Socket = Sockets["agent-transcript"];

export interface Transcript {
  session?: string;
  entries: Entry[];
  subagents: Subagent[];
  hasOlder: boolean;
  problem?: string;
  reading: Reading;
}

const NOT_FOUND = 404;
const UPGRADE_REQUIRED = 426;
const LARGEST_PAGE = 500;
/** After more entries than this were missed, the conversation opens at its end. */
const LARGEST_GAP = 10_000;
const MOST_KEPT = 16;

function empty(): Transcript {
  return { entries: [], subagents: [], hasOlder: false, reading: new Reading() };
}

/** The conversations that were lately on a screen, the latest last. */
const kept = new Map<string, Store<Transcript>>();

function keptAs(name: string): Store<Transcript> {
  const store = kept.get(name) ?? new Store(empty());
  kept.delete(name);
  kept.set(name, store);
  for (const old of [...kept.keys()].slice(0, -MOST_KEPT)) kept.delete(old);
  return store;
}

/** How many entries before its first `fresh` needs, to overlap `held` by one. */
function missing(held: Transcript, fresh: Transcript): number {
  const [last, first] = [held.entries.at(-1), fresh.entries[0]];
  const count = last && first && held.session === fresh.session ? first.seq - last.seq : 0;
  return count > LARGEST_GAP ? 0 : count;
}

/** `fresh` alone, unless it has `held`'s last entry. A conversation can be undone or replaced. */
function joined(held: Transcript, fresh: Transcript): Transcript {
  const last = held.entries.at(-1);
  const at = fresh.entries.findIndex((entry) => entry.seq === last?.seq);
  const isSame = JSON.stringify(fresh.entries[at]) === JSON.stringify(last);
  if (at < 0 || !isSame || held.session !== fresh.session) return fresh;
  const entries = [...held.entries, ...fresh.entries.slice(at + 1)];
  return { ...held, entries, subagents: fresh.subagents, problem: undefined };
}

/** Turns the frames of one socket after another into a transcript. */
class Receiver {
  private socket?: WebSocket;
  /** What this connection has sent, until that can be joined to what is shown. */
  private fresh?: Transcript;
  private page: Entry[] = [];
  private isWaiting = true;

  constructor(
    private shown: Store<Transcript>,
    private onJoined: () => void,
  ) {}

  open(socket: WebSocket) {
    this.socket = socket;
    this.isWaiting = true;
  }

  take(frame: Socket["receive"]) {
    if (frame.type === "hello") {
      const { session_id: session, subagents = [], has_older: hasOlder } = frame;
      this.fresh = { ...empty(), session, subagents, hasOlder };
      this.page = [];
      this.isWaiting = true;
    } else if (frame.type === "entry") {
      if (frame.live) this.change((now) => ({ entries: [...now.entries, frame.entry] }));
      else this.page.push(frame.entry);
    } else if (frame.type === "subagents") {
      this.change(() => ({ subagents: frame.subagents }));
    } else if (frame.type === "backlog_complete") {
      this.endPage(frame.has_more);
    } else if (frame.type === "page_complete") {
      this.endPage(frame.has_older);
    }
  }

  loadOlder() {
    const { entries, hasOlder } = this.shown.value;
    if (!this.isWaiting && hasOlder) this.askBefore(entries[0]);
  }

  private change(changes: (now: Transcript) => Partial<Transcript>) {
    if (this.fresh) this.fresh = { ...this.fresh, ...changes(this.fresh) };
    else this.shown.value = { ...this.shown.value, ...changes(this.shown.value) };
  }

  private endPage(hasOlder: boolean) {
    const page = this.page.splice(0);
    this.isWaiting = false;
    // An answer from before the conversation changed does not lead up to what is here now.
    const [first] = (this.fresh ?? this.shown.value).entries;
    if (!first || page.at(-1)?.seq === first.seq - 1)
      this.change((now) => ({ hasOlder, entries: [...page, ...now.entries] }));
    const { fresh } = this;
    if (!fresh) return;
    const count = page.length && missing(this.shown.value, fresh);
    if (count > 0) return this.askBefore(fresh.entries[0], Math.min(count, LARGEST_PAGE));
    this.fresh = undefined;
    this.shown.value = joined(this.shown.value, fresh);
    this.onJoined();
  }

  private askBefore(entry: Entry | undefined, limit?: number) {
    if (!entry || this.socket?.readyState !== WebSocket.OPEN) return;
    this.isWaiting = true;
    const frame: Socket["send"] = { type: "load_older", before_seq: entry.seq, limit };
    this.socket.send(JSON.stringify(frame));
  }
}

/** `joins` counts the connections that have caught up. Before the first, all is from an earlier visit. */
export function useTranscript(pane: string, terminal: string, subagent = "") {
  const [joins, setJoins] = useState(0);
  const { store, receiver } = useMemo(() => {
    const store = keptAs(`${pane} ${terminal} ${subagent}`);
    return { store, receiver: new Receiver(store, () => setJoins((count) => count + 1)) };
  }, [pane, terminal, subagent]);

  useEffect(() => {
    const query: Socket["query"] = { pane, subagent };
    let hellos = 0;

    // A socket that is refused cannot say why, but the same URL can when it is fetched.
    function askWhy() {
      const askedAt = hellos;
      askWhyRefused(query).catch((error) => {
        const status = error instanceof ApiError ? error.status : 0;
        if (!status || status === UPGRADE_REQUIRED || askedAt !== hellos) return;
        // Any other failure says nothing against what is already here.
        if (status === NOT_FOUND || !store.value.entries.length)
          store.value = { ...empty(), problem: error.message };
      });
    }

    return follow({
      path: "agent-transcript",
      query,
      onFrame(frame) {
        if (frame.type === "hello") hellos++;
        receiver.take(frame);
      },
      onOpen: (socket) => receiver.open(socket),
      onLink: (link) => link === "stale" && askWhy(),
    });
  }, [receiver]);

  return { ...useStore(store), joins, loadOlder: () => receiver.loadOlder() };
}
