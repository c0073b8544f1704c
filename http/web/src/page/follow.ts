// Staying current: by WebSocket where one works, and by polls where it does not.
// Over HTTP/1.1 a browser's tabs share six connections, and a long poll takes one. So a tab holds
// two at most, one for the board and one for its screen, and a hidden tab holds none.
import type { Sockets } from "../wire";
import { socketAddress } from "./api";

export type Link = "connecting" | "live" | "polling" | "stale";

const FIRST_FRAME = 4000;
const SILENCE = 50_000; // Two heartbeats, and some.
const POLL_FOR = 60_000; // Then the socket gets another try.
const ASK_EVERY = 2000;
const RETRIES = [300, 1000, 2000, 4000, 8000];

export interface Following<Path extends keyof Sockets> {
  path: Path;
  query: Sockets[Path]["query"];
  onFrame(frame: Sockets[Path]["receive"]): void;
  onBinary?(data: ArrayBuffer): void;
  onOpen?(socket: WebSocket): void;
  /** The daemon closed the socket, and gave this sentence as its reason. */
  onRefusal?(reason: string): void;
  onLink?(link: Link): void;
  /** Fetch and apply the state once. `afresh` means: do not wait for a change. */
  poll?(signal: AbortSignal, afresh: boolean): Promise<void>;
  /** `poll` answers at once and holds no connection, so there is a pause after each. */
  isShortPoll?: boolean;
}

/** Keeps a socket open, or polls in its place. Returns the function that stops it. */
export function follow<Path extends keyof Sockets>(options: Following<Path>): () => void {
  let attempt = new AbortController();

  function restart() {
    // A phone that slept has sockets that look open and are dead.
    if (document.hidden) return;
    attempt.abort();
    attempt = new AbortController();
    options.onLink?.("connecting");
    void keepUp(options, attempt.signal);
  }

  const listening = new AbortController();
  document.addEventListener("visibilitychange", restart, { signal: listening.signal });
  addEventListener("online", restart, { signal: listening.signal });
  void keepUp(options, attempt.signal);
  return () => {
    listening.abort();
    attempt.abort();
  };
}

function delayAfter(failures: number): number | undefined {
  return RETRIES[Math.min(failures, RETRIES.length - 1)];
}

async function keepUp<Path extends keyof Sockets>(options: Following<Path>, signal: AbortSignal) {
  let failures = 0;
  while (!signal.aborted) {
    if (await listen(options, signal)) failures = 0;
    else if (options.poll && !signal.aborted && !document.hidden) {
      const hiding = new AbortController();
      const polling = AbortSignal.any([signal, hiding.signal]);
      document.addEventListener("visibilitychange", () => hiding.abort(), { signal: polling });
      try {
        const until = Date.now() + POLL_FOR;
        for (let afresh = true; Date.now() < until; afresh = false) {
          await options.poll(polling, afresh);
          options.onLink?.("polling");
          failures = 0;
          if (options.isShortPoll) await sleep(ASK_EVERY);
        }
        continue;
      } catch {
        // The link's state tells the person, and the loop tries again.
      } finally {
        hiding.abort();
      }
    }
    if (signal.aborted) return;
    if (!document.hidden) options.onLink?.(failures || !options.poll ? "stale" : "connecting");
    await sleep(delayAfter(failures++));
  }
}

function sleep(time: number | undefined): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, time));
}

/** Resolves when the socket has ended, with whether it ever worked. */
function listen<Path extends keyof Sockets>(
  options: Following<Path>,
  signal: AbortSignal,
): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = new WebSocket(socketAddress(options.path, options.query));
    let worked = false;
    let timer = setTimeout(end, FIRST_FRAME);

    function end() {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      socket.onmessage = socket.onclose = null;
      socket.close();
      resolve(worked);
    }

    socket.binaryType = "arraybuffer";
    socket.onclose = ({ reason }) => {
      if (reason) options.onRefusal?.(reason);
      end();
    };
    socket.onopen = () => options.onOpen?.(socket);
    socket.onmessage = ({ data }) => {
      clearTimeout(timer);
      timer = setTimeout(end, SILENCE);
      if (!worked) options.onLink?.("live");
      worked = true;
      if (typeof data === "string") options.onFrame(JSON.parse(data));
      else options.onBinary?.(data);
    };
    signal.addEventListener("abort", end);
  });
}

/** Calls made while `work` runs earn one more run after it, so answers cannot arrive out of order. */
export function coalesced(work: () => Promise<void>): () => void {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    while (again) {
      again = false;
      await work().catch(() => {});
    }
    running = false;
  };
}

/** Like `coalesced`, but a run that fails earns another after a growing pause, until `signal`. */
export function retried(work: () => Promise<void>, signal: AbortSignal): () => void {
  let failures = 0;
  let timer = 0;
  const run = coalesced(async () => {
    clearTimeout(timer);
    if (signal.aborted) return;
    try {
      await work();
      failures = 0;
    } catch {
      timer = setTimeout(run, delayAfter(failures++));
    }
  });
  return run;
}
