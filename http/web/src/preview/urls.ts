// Translating between the addresses that a page knows and those of the relays.
import { explain } from "./notice";
import { here, OWN_PATHS, own, recheck, relayAt, relayFor } from "./ports";

const LOOPBACK =
  /^(?:(?:.+\.)?localhost\.?|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f[\da-f]{2}:[\da-f]+\])$/;
const PASS = /[?&]crook_preview=\w+(?=#|$)/;
// A quick test for long texts. A dot in the host name may match too much, which does no harm.
const MAY_BE_LOCAL = new RegExp(
  `//(?:[\\d[]|localhost|[\\w.-]{1,64}\\.localhost|${here.hostname.replace(/\W/g, ".")})`,
  "i",
);
const SECURE = here.protocol === "https:";

/**
 * "load" is for what may be sent without cookies, and "anonymous" for what always is.
 * "embed" and "open" always have them. A navigation is "open", and explains its own failure.
 */
export type Use = "load" | "anonymous" | "embed" | "open";

/** The URL to use in place of this one. It is `given` itself if that needs no change. */
export function toRelay<T>(given: T, use: Use): T | string {
  const url = parseLocal(given);
  if (!url) return given;
  const before = url.href;
  const port = portOf(url);
  const relay = relayFor(port);
  if (!relay) {
    if (!LOOPBACK.test(url.hostname)) return given; // It may be open to the network by itself.
    if (use !== "open") explain(port);
    url.pathname = `${OWN_PATHS}port/${port}${url.pathname}`;
  } else if (use === "anonymous" || (use === "load" && relay !== own)) {
    const query = url.search.replace(PASS, "");
    url.search = `${query}${query ? "&" : "?"}crook_preview=${relay.pass}`;
  }
  moveTo(url, here.hostname, (relay ?? own).port, SECURE);
  return url.href === before ? given : url.href;
}

/** The URL that a browser at the desk would show for one of another relay's. */
export function toDesk(given: string): string {
  const url = parseLocal(given.replace(PASS, ""));
  const relay = url?.hostname === here.hostname ? relayAt(portOf(url)) : undefined;
  if (!url || !relay) return given;
  if (relay.server !== own.server) moveTo(url, "localhost", relay.server, relay.tls);
  return url.href;
}

/** Translate each absolute URL that the pattern finds in a text, such as a style or a srcset. */
export function toRelayIn(text: string, pattern: RegExp, use: Use): string {
  return MAY_BE_LOCAL.test(text) ? text.replace(pattern, (url) => toRelay(url, use)) : text;
}

/** After a request failed, find out whether its server is gone, and say so. */
export async function noteFailure(given: string) {
  const url = parseLocal(given);
  if (!url) return;
  const missing = url.pathname.match(`^${OWN_PATHS}port/(\\d+)`)?.[1];
  const port = Number(missing ?? relayAt(portOf(url))?.server ?? portOf(url));
  if (port !== own.server && (await recheck(port)) === false) explain(port);
}

/** The URL, if it names this machine: as localhost, or as the page itself was opened. */
export function parseLocal(given: unknown): URL | undefined {
  try {
    const url = new URL(String(given), self.document?.baseURI ?? location.href);
    const isLocal = url.hostname === here.hostname || LOOPBACK.test(url.hostname);
    return isLocal && /^(?:http|ws)s?:$/.test(url.protocol) ? url : undefined;
  } catch {
    return undefined;
  }
}

function portOf(url: URL) {
  return Number(url.port || (url.protocol.endsWith("s:") ? 443 : 80));
}

function moveTo(url: URL, host: string, port: number, secure: boolean) {
  url.protocol = `${url.protocol.startsWith("ws") ? "ws" : "http"}${secure ? "s" : ""}:`;
  url.hostname = host;
  url.port = String(port);
}
