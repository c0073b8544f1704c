// Carries a pairing over to the Home Screen app, or out of another app's browser.
//
// Neither gets this browser's localStorage. iOS copies cookies, but previewed pages share this
// host's cookies, so no secret may be in one. That leaves the address, which therefore holds a
// one-time code and never the token.
import { post } from "../api";
import { needsHandover } from "../platform";
import { route } from "../route";
import { tabStore } from "../store";

/** When the code in the address expires, in Unix milliseconds. */
export const handoverExpiry = tabStore("crook.handover-expiry", 0);

export function handoverCodeIn(fragment: string): string | undefined {
  return /^handover=(\w+)$/.exec(fragment)?.[1];
}

/** Loads the page afresh with a new code in its address, since WebKit reads a manifest only once. */
export async function startHandover() {
  const { code, seconds } = await post("pair/handover", {});
  handoverExpiry.value = Date.now() + seconds * 1000;
  history.replaceState(history.state, "", `#handover=${code}`);
  location.reload();
}

/**
 * The handover's manifest has no `start_url`, so the new icon opens the present address, code and
 * all. The link cannot be in the HTML, because WebKit keeps to the first that it sees.
 */
export function linkManifest() {
  const isHandover = needsHandover && handoverCodeIn(route.value[0] ?? "");
  const href = isHandover ? "handover.webmanifest" : "app.webmanifest";
  document.head.append(Object.assign(document.createElement("link"), { rel: "manifest", href }));
}
