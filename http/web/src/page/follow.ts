// Staying current: by WebSocket where one works, and by polls where it does not.
// A hidden tab does not poll. During an outage nothing is tried until pulse.ts has seen it end.
import type { Sockets } from "../wire";
import { sleep, socketAddress } from "./api";
import { noteHeard, outage, resets, untilReset } from "./reach";

export type Link = "connecting" | "live" | "polling" | "stale";

const FIRST_FRAME = 4000; // Then polls stand in while the socket goes on trying.
const HANDSHAKE = 15_000; // A browser opens one socket at a time, in two or three round trips.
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
  const mustWait = () => outage.value && !document.hidden;

  function restart() {
    attempt.abort();
    attempt = new AbortController();
    options.onLink?.(mustWait() ? "stale" : "connecting");
    if (!mustWait()) void keepUp(options, attempt.signal);
  }

  const unsubscribe = resets.subscribe(restart);
  if (mustWait()) options.onLink?.("stale");
  else void keepUp(options, attempt.signal);
  return () => {
    unsubscribe();
    attempt.abort();
  };
}

function delayAfter(failures: number): number | undefined {
  return RETRIES[Math.min(failures, RETRIES.length - 1)];
}

async function keepUp<Path extends keyof Sockets>(options: Following<Path>, signal: AbortSignal) {
  let failures = 0;
  const onPolled = () => {
    failures = 0;
  };
  while (!signal.aborted) {
    const waiting = new AbortController();
    void standIn(options, AbortSignal.any([signal, waiting.signal]));
    const worked = await listen(options, signal, () => waiting.abort());
    waiting.abort();
    if (worked) failures = 0;
    else if (await pollAWhile(options, signal, onPolled)) continue;
    if (signal.aborted) return;
    if (!document.hidden) options.onLink?.(failures || !options.poll ? "stale" : "connecting");
    await sleep(delayAfter(failures++));
  }
}

/** Polls for a socket that is slow to speak. It may be a slow link, or a proxy that swallows it. */
async function standIn<Path extends keyof Sockets>(options: Following<Path>, signal: AbortSignal) {
  await sleep(FIRST_FRAME);
  while (options.poll && !signal.aborted && !document.hidden) {
    if (await pollAWhile(options, signal)) continue;
    if (!signal.aborted && !document.hidden) options.onLink?.("stale");
    await sleep(ASK_EVERY);
  }
}

/** Resolves with true after POLL_FOR, and with false as soon as it cannot go on. */
async function pollAWhile<Path extends keyof Sockets>(
  options: Following<Path>,
  signal: AbortSignal,
  onPolled?: () => void,
): Promise<boolean> {
  if (!options.poll || signal.aborted || document.hidden) return false;
  const hiding = new AbortController();
  const polling = AbortSignal.any([signal, hiding.signal]);
  document.addEventListener("visibilitychange", () => hiding.abort(), { signal: polling });
  try {
    const until = Date.now() + POLL_FOR;
    for (let afresh = true; Date.now() < until; afresh = false) {
      await options.poll(polling, afresh);
      polling.throwIfAborted();
      options.onLink?.("polling");
      onPolled?.();
      if (options.isShortPoll) await sleep(ASK_EVERY);
    }
    return true;
  } catch {
    return false; // The link's state tells the person, and the caller tries again.
  } finally {
    hiding.abort();
  }
}

/** Resolves when the socket has ended, with whether it ever worked. */
function listen<Path extends keyof Sockets>(
  options: Following<Path>,
  signal: AbortSignal,
  onFirstFrame: () => void,
): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = new WebSocket(socketAddress(options.path, options.query));
    let worked = false;
    let timer = setTimeout(end, HANDSHAKE);

    function end() {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
      resolve(worked);
    }

    function expectMore() {
      clearTimeout(timer);
      timer = setTimeout(end, SILENCE);
    }

    socket.binaryType = "arraybuffer";
    socket.onclose = ({ reason }) => {
      if (reason) options.onRefusal?.(reason);
      end();
    };
    socket.onopen = () => {
      expectMore(); // The first frame may be large.
      options.onOpen?.(socket);
    };
    socket.onmessage = ({ data }) => {
      noteHeard();
      if (signal.aborted) return; // That ended an outage, and another socket has taken over.
      expectMore();
      if (!worked) {
        onFirstFrame();
        options.onLink?.("live");
      }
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

/**
 * Like `coalesced`, but until `signal` a run that fails earns another: after a growing pause, or
 * as soon as the link is back.
 */
export function retried(work: () => Promise<void>, signal: AbortSignal): () => void {
  let failures = 0;
  let pause = new AbortController();
  const run = coalesced(async () => {
    pause.abort();
    if (signal.aborted) return;
    try {
      await work();
      failures = 0;
    } catch {
      pause = new AbortController();
      const timer = setTimeout(run, delayAfter(failures++));
      pause.signal.onabort = () => clearTimeout(timer);
      untilReset().addEventListener("abort", run, { signal: pause.signal });
    }
  });
  return run;
}
