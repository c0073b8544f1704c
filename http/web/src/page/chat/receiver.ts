// Turns the frames of one socket after another into a transcript.
// Each connection starts with the newest entries only. They are joined to those already here, after
// fetching any between the two, so nothing that is on the screen is ever taken away by a reconnect.
import type { Entry, Sockets, Subagent } from "../../wire";
import type { Store } from "../store";
import type { Resumed } from "./bookmarks";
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

const LARGEST_PAGE = 500;
/** After more entries than this were missed, the conversation opens at its end. */
const LARGEST_GAP = 10_000;
/** Entries that come within this many ms are drawn together, as each drawing takes in the whole list. */
const GATHER = 30;

export function empty(): Transcript {
  return { entries: [], subagents: [], hasOlder: false, reading: new Reading() };
}

/** How many entries before its first `fresh` needs, to reach back to `known`. */
function missing(fresh: Transcript, session?: string, known?: { seq: number }): number {
  const [first] = fresh.entries;
  const count = known && first && session === fresh.session ? first.seq - known.seq : 0;
  return count > LARGEST_GAP ? 0 : count;
}

/** `fresh` with the reading from before a reload, if that was of the same entries. */
function withReading(fresh: Transcript, { session, first, reading }: Resumed): Transcript {
  const same = fresh.entries.find((entry) => entry.seq === first.seq);
  const isSame = session === fresh.session && same?.id === first.id && same.ts === first.ts;
  return isSame ? { ...fresh, reading } : fresh;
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

export class Receiver {
  private socket?: WebSocket;
  /** What this connection has sent, until that can be joined to what is shown. */
  private fresh?: Transcript;
  private page: Entry[] = [];
  private isWaiting = true;
  private live: Entry[] = [];
  resumed?: Resumed;

  constructor(
    private shown: Store<Transcript>,
    private onJoined: () => void,
  ) {}

  open(socket: WebSocket) {
    this.socket = socket;
    this.isWaiting = true;
  }

  take(frame: Socket["receive"]) {
    if (frame.type !== "entry") this.addLive();
    if (frame.type === "hello") {
      const { session_id: session, subagents = [], has_older: hasOlder } = frame;
      this.fresh = { ...empty(), session, subagents, hasOlder };
      this.page = [];
      this.isWaiting = true;
    } else if (frame.type === "entry") {
      if (frame.live && !this.live.length) setTimeout(() => this.addLive(), GATHER);
      (frame.live ? this.live : this.page).push(frame.entry);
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

  /** Adds the entries that have been gathered. */
  addLive() {
    const live = this.live.splice(0);
    if (live.length) this.change((now) => ({ entries: [...now.entries, ...live] }));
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
    const [{ fresh, resumed }, held] = [this, this.shown.value];
    if (!fresh) return;
    const known = resumed?.first ?? held.entries.at(-1);
    const count = page.length && missing(fresh, (resumed ?? held).session, known);
    if (count > 0) return this.askBefore(fresh.entries[0], Math.min(count, LARGEST_PAGE));
    this.fresh = this.resumed = undefined;
    this.shown.value = resumed ? withReading(fresh, resumed) : joined(held, fresh);
    this.onJoined();
  }

  private askBefore(entry: Entry | undefined, limit?: number) {
    if (!entry || this.socket?.readyState !== WebSocket.OPEN) return;
    this.isWaiting = true;
    const frame: Socket["send"] = { type: "load_older", before_seq: entry.seq, limit };
    this.socket.send(JSON.stringify(frame));
  }
}
