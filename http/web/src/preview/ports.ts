// Which relay stands for which server. Only crook knows, and it names this tree's servers alone.

/** As `describe` in relay/own_paths.py writes it. */
export interface Relay {
  server: number;
  tls: boolean;
  port: number;
  pass: string;
}

interface Answer {
  relay: Relay | undefined;
  askAgainAt: number;
}

export const OWN_PATHS = "/__crook/preview/";
// Well under the five minutes after which an unused relay closes. Asking counts as use.
const ASK_AGAIN = 90_000;
const ASK_AHEAD = 60_000;
const ASK_AGAIN_IF_MISSING = 1000;
const MAX_PORTS = 256;

/** The page's origin. In a worker made from a blob, `location` has no host. */
export const here = new URL(location.origin);
const pageFetch = fetch.bind(self);
const { open } = XMLHttpRequest.prototype;
const answers = new Map<number, Answer>();
/** The page's own. */
export let own: Relay;

export function startPorts(relays: [Relay, ...Relay[]]) {
  own = relays[0];
  for (const relay of relays) remember(relay.server, relay);
  setInterval(askAhead, ASK_AHEAD);
}

/** The relay of the server on this port, or the relay that has this port. */
export function relayFor(port: number): Relay | undefined {
  if (port === own.server || port === own.port) return own;
  const key = relayAt(port)?.server ?? port;
  if ((answers.get(key)?.askAgainAt ?? 0) <= Date.now()) remember(key, askNow(key));
  return answers.get(key)?.relay;
}

/** The page's own first. */
export function knownRelays(): Relay[] {
  return [own, ...[...answers.values()].flatMap(({ relay }) => relay ?? [])];
}

/** The relay that is known to listen on this port. */
export function relayAt(port: number): Relay | undefined {
  return [...answers.values()].find(({ relay }) => relay?.port === port)?.relay;
}

/** Ask again after a request failed, as the server may have moved. Resolves to whether it runs. */
export async function recheck(port: number): Promise<boolean | undefined> {
  try {
    const reply = await pageFetch(lookUp(port), { signal: AbortSignal.timeout(10_000) });
    const relay: Relay | null = await reply.json();
    remember(port, relay ?? undefined);
    return relay !== null;
  } catch {
    return undefined; // crook itself is out of reach.
  }
}

function lookUp(port: number) {
  return `${location.origin}${OWN_PATHS}lookup/${port}`;
}

/** It blocks, because a WebSocket's constructor or an image's `src` cannot wait. */
export function askNow(port: number): Relay | undefined {
  try {
    const request = new XMLHttpRequest();
    open.call(request, "GET", lookUp(port), false);
    request.send();
    return JSON.parse(request.responseText) ?? undefined;
  } catch {
    return undefined;
  }
}

function askAhead() {
  if (self.document?.hidden) return;
  for (const [port, { relay }] of answers) if (relay) void recheck(port);
}

/** A server that has stopped keeps its relay, at which it will be found again when it restarts. */
function remember(port: number, relay: Relay | undefined) {
  const key = relay?.server ?? port;
  if (answers.size >= MAX_PORTS) {
    for (const [old, answer] of answers) if (!answer.relay) answers.delete(old);
  }
  answers.set(key, {
    relay: relay ?? answers.get(key)?.relay,
    askAgainAt: Date.now() + (relay ? ASK_AGAIN : ASK_AGAIN_IF_MISSING),
  });
  if (key !== port) answers.delete(port);
}
