// Whether crook can be reached. pulse.ts finds out, and every socket and read acts on it.
import { Store } from "./store";

/** This device has no network, or it has one and the computer does not answer. */
export type Outage = "offline" | "silent";

export const outage = new Store<Outage | null>(null);
/** Counts the times that every connection had to be given up, as it may look open and be dead. */
export const resets = new Store(0);

let heardAt = 0;
/** What the browser said of the network when crook last proved to be there, or when it went. */
let wasOnline: boolean | undefined;
let connections = new AbortController();
let beforeOutage = new AbortController();

/** A browser also says that it is offline where crook can be reached, as on the computer itself. */
export function isOffline(): boolean {
  return !navigator.onLine && wasOnline !== false;
}

/** Whether the browser has lost a network that crook was reached by. */
export function hasLostNetwork(): boolean {
  return !navigator.onLine && wasOnline === true;
}

export function noteNetwork(isOnline: boolean) {
  wasOnline = isOnline;
}

/** When crook last sent anything, in Unix milliseconds, or 0. */
export function lastHeard(): number {
  return heardAt;
}

/** Call it for anything that can only have come from crook. It ends an outage. */
export function noteHeard() {
  heardAt = Date.now();
  if (!outage.value) return;
  outage.value = null;
  resetConnections();
}

export function noteOutage(kind: Outage) {
  const before = outage.value;
  if (before !== kind) outage.value = kind;
  if (before) return;
  resetConnections();
  beforeOutage.abort();
  beforeOutage = new AbortController();
}

export function resetConnections() {
  const old = connections;
  connections = new AbortController();
  resets.value++;
  old.abort();
}

/** Aborts when the next outage begins. */
export function untilOutage(): AbortSignal {
  return beforeOutage.signal;
}

export function untilReset(): AbortSignal {
  return connections.signal;
}
