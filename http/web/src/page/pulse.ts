// Notices within seconds that the link has died or come back, and only while the page is in view.
// crook beats on a socket of its own. When a beat is late, or sockets fail, /health is asked too.
import { isAnswering, socketAddress } from "./api";
import {
  hasLostNetwork,
  isOffline,
  lastHeard,
  noteHeard,
  noteNetwork,
  noteOutage,
  outage,
  resetConnections,
  resets,
} from "./reach";

// Each in milliseconds.
const TICK = 500;
const LATE = 3000; // crook beats every 2 s.
const DEAD = 8000; // A slow link or a busy computer may hold a beat up for 6 s.
const PROBE_EVERY = 2000;
const PROBE_DEADLINE = 7000; // A new connection takes three round trips.
const SOCKET_EVERY = 10_000;
const ASLEEP = 5000; // Ticks this far apart mean that the page was not running.

/** One may be a network that is still waking up. */
const FAILURES_TO_BELIEVE = 2;

class Pulse {
  private socket?: WebSocket;
  private timer = 0;
  /** Ends the probes of one stretch in view. */
  private looking = new AbortController();
  private failures = 0;
  // When each last happened. `beatAt` is 0 unless the present socket has worked.
  private wokeAt = 0;
  private tickedAt = 0;
  private probedAt = 0;
  private openedAt = 0;
  private beatAt = 0;

  /** Trusts no connection: a phone that slept has sockets that look open and are dead. */
  wake() {
    this.start();
    resetConnections();
  }

  /** Except in an outage, the socket is left to `openIfNeeded`. */
  start() {
    this.stop();
    if (document.hidden) return;
    this.looking = new AbortController();
    this.wokeAt = this.tickedAt = Date.now();
    this.probedAt = this.failures = 0;
    this.timer = setInterval(() => this.tick(), TICK);
    if (outage.value || hasLostNetwork()) this.giveUp();
    if (outage.value && !hasLostNetwork()) this.open();
    if (outage.value || isOffline()) void this.probe();
  }

  stop() {
    clearInterval(this.timer);
    this.looking.abort();
    this.close();
  }

  /** After the board's socket and before the others, since a browser opens them one at a time. */
  openIfNeeded() {
    const isSound = this.beatAt || this.openedAt >= Date.now() - TICK;
    if (!document.hidden && !outage.value && !(this.socket && isSound)) this.open();
  }

  private giveUp() {
    noteOutage(isOffline() ? "offline" : "silent");
  }

  private tick() {
    const now = Date.now();
    if (Math.abs(now - this.tickedAt) > ASLEEP) return this.wake();
    this.tickedAt = now;

    const hasStopped = this.beatAt && now - this.beatAt > DEAD;
    if (hasStopped) this.close();
    if (now - Math.max(lastHeard(), this.wokeAt) > DEAD) this.giveUp();
    else if (hasStopped) resetConnections(); // New connections work, and the old ones are dead.

    const isLate = now - Math.max(this.beatAt, this.wokeAt) > LATE;
    if ((isLate || !this.socket) && now - this.probedAt >= PROBE_EVERY) void this.probe();
    if (!this.beatAt && now - this.openedAt > SOCKET_EVERY && !isOffline()) this.open();
  }

  /** Probes overlap, so that a long round trip delays their answers without spacing them out. */
  private async probe() {
    const { signal } = this.looking;
    const [began, resetsBefore] = [Date.now(), resets.value];
    const deadline = AbortSignal.timeout(PROBE_DEADLINE);
    this.probedAt = began;
    const isUp = await isAnswering(AbortSignal.any([signal, deadline]));
    if (signal.aborted) return;
    if (isUp) this.hear();
    else if (deadline.aborted) {
      // Later probes got through, so this connection was dead, and a held poll's may be too.
      const isUnnoticed = !outage.value && !this.beatAt && resets.value === resetsBefore;
      if (isUnnoticed && Date.now() - lastHeard() < LATE) resetConnections();
    } else if (lastHeard() <= began && (++this.failures >= FAILURES_TO_BELIEVE || isOffline())) {
      if (this.beatAt) this.close();
      this.giveUp();
    }
  }

  private hear() {
    this.failures = 0;
    noteNetwork(navigator.onLine);
    noteHeard();
  }

  private open() {
    this.close();
    this.openedAt = Date.now();
    this.socket = new WebSocket(socketAddress("pulse"));
    this.socket.onclose = () => this.close();
    this.socket.onmessage = () => {
      this.beatAt = Date.now();
      this.hear();
    };
  }

  private close() {
    if (!this.socket) return;
    this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    this.socket = undefined;
    this.beatAt = 0;
  }
}

/** Keeps `outage` true to the link. Returns the function that stops it. */
export function watchLink(): () => void {
  const pulse = new Pulse();
  const listening = new AbortController();
  const { signal } = listening;

  function onChange() {
    if (!document.hidden) return pulse.wake();
    pulse.stop();
    if (outage.value) resetConnections(); // Nothing probes now, so each socket tries for itself.
  }

  function onNetwork() {
    noteNetwork(true); // It has one now, or had one until now.
    if (!document.hidden) pulse.wake();
  }

  document.addEventListener("visibilitychange", onChange, { signal });
  addEventListener("online", onNetwork, { signal });
  addEventListener("offline", onNetwork, { signal });
  const unsubscribe = resets.subscribe(() => pulse.openIfNeeded());
  pulse.start();
  pulse.openIfNeeded();
  return () => {
    listening.abort();
    unsubscribe();
    pulse.stop();
  };
}
