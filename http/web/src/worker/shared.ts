// What the page and its service worker both need for alerts.
import type { Posts } from "../wire";

// A worker cannot read localStorage, so while alerts are wanted the page leaves the bearer in a cache.
export const ALERTS_CACHE = "alerts";
export const BEARER_ENTRY = "bearer";
export const QUIET_TAG = "quiet";
/** What a test alert names in place of a pane. */
export const TEST_PANE = "test-agent";

/** The worker's message to a page that it could not navigate. `show` is a fragment. */
export interface ShowScreen {
  show: string;
}

export async function storedBearer(): Promise<string | undefined> {
  return (await caches.match(BEARER_ENTRY, { cacheName: ALERTS_CACHE }))?.text();
}

/** `page` is the worker's scope. crook cannot tell it from behind a proxy, and a tap leads there. */
export function subscribeRequest(
  subscription: PushSubscription,
  page: string,
): Posts["push/subscribe"]["body"] {
  const { p256dh = "", auth = "" } = subscription.toJSON().keys ?? {};
  return { endpoint: subscription.endpoint, keys: { p256dh, auth }, page };
}
