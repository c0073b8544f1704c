// What the page and its service worker both need for alerts.
import type { Posts } from "../wire";

// A worker cannot read localStorage, so while alerts are wanted the page leaves the bearer in a cache.
export const ALERTS_CACHE = "alerts";
export const BEARER_ENTRY = "bearer";
/** The endpoint that crook was last given. A browser forgets its old one, and crook cannot tell. */
const ENDPOINT_ENTRY = "endpoint";
export const QUIET_TAG = "quiet";
/** What a test alert names in place of a pane. */
export const TEST_PANE = "test-agent";

/** The worker's message to the page when an alert is tapped. `show` is a fragment. */
export interface ShowScreen {
  show: string;
}

async function stored(entry: string): Promise<string | undefined> {
  return (await caches.match(entry, { cacheName: ALERTS_CACHE }))?.text();
}

export const storedBearer = () => stored(BEARER_ENTRY);
export const storedEndpoint = () => stored(ENDPOINT_ENTRY);

/** The page and the worker each call crook in their own way. */
interface Calls {
  subscribe(body: Posts["push/subscribe"]["body"]): Promise<unknown>;
  unsubscribe(body: Posts["push/unsubscribe"]["body"]): Promise<unknown>;
}

/**
 * Gives crook this subscription in place of the last one.
 * `page` is the worker's scope. crook cannot tell it from behind a proxy, and a tap leads there.
 */
export async function replaceSubscription(current: PushSubscription, page: string, calls: Calls) {
  const [{ endpoint }, last] = [current, await storedEndpoint()];
  const { p256dh = "", auth = "" } = current.toJSON().keys ?? {};
  await calls.subscribe({ endpoint, keys: { p256dh, auth }, page });
  if (last && last !== endpoint) await calls.unsubscribe({ endpoint: last });
  await (await caches.open(ALERTS_CACHE)).put(ENDPOINT_ENTRY, new Response(endpoint));
}
