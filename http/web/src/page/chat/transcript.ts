// A conversation's entries, kept current, and kept for a while after the reader leaves.
import { useEffect, useMemo, useState } from "preact/hooks";
import { ApiError, askWhyRefused } from "../api";
import { follow } from "../follow";
import { Store, useStore } from "../store";
import { dropBookmark, resume, setBookmark } from "./bookmarks";
import { empty, Receiver, type Transcript } from "./receiver";

const NOT_FOUND = 404;
const UPGRADE_REQUIRED = 426;
const MOST_KEPT = 16;

/** The conversations that were lately on a screen, the latest last. */
const kept = new Map<string, Store<Transcript>>();

function keptAs(name: string): Store<Transcript> {
  const store = kept.get(name) ?? new Store(empty());
  kept.delete(name);
  kept.set(name, store);
  for (const old of [...kept.keys()].slice(0, -MOST_KEPT)) kept.delete(old);
  return store;
}

/** One that is read to its end needs none. A subagent's has no end of its own, only folds. */
function setBookmarks() {
  for (const [name, { value }] of kept) {
    const [{ session, reading }, [first]] = [value, value.entries];
    if (!session || !first) continue;
    if (reading.isAtEnd && !name.includes("/")) dropBookmark(name);
    else setBookmark(name, session, first, reading);
  }
}

addEventListener("pagehide", setBookmarks);
document.addEventListener("visibilitychange", setBookmarks);

/** Returns the function that stops it. */
function receive(
  query: { pane: string; subagent: string },
  store: Store<Transcript>,
  receiver: Receiver,
): () => void {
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
}

/** `joins` counts the connections that have caught up. Before the first, all is from an earlier visit. */
export function useTranscript(pane: string, terminal: string, subagent = "") {
  const [joins, setJoins] = useState(0);
  const name = subagent ? `${terminal}/${subagent}` : terminal; // A pane that moves gets another id.
  const { store, receiver } = useMemo(() => {
    const store = keptAs(name);
    return { store, receiver: new Receiver(store, () => setJoins((count) => count + 1)) };
  }, [pane, name]);

  useEffect(() => {
    const [query, leaving] = [{ pane, subagent }, new AbortController()];
    async function start() {
      if (!store.value.entries.length) receiver.resumed = await resume(name, query);
      if (!leaving.signal.aborted) leaving.signal.onabort = receive(query, store, receiver);
    }
    void start();
    return () => {
      leaving.abort();
      receiver.addLive(); // Not later, when another receiver may have the store.
    };
  }, [receiver]);

  return { ...useStore(store), joins, loadOlder: () => receiver.loadOlder() };
}
