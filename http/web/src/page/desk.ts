// In a browser on crook's own machine, a server that has no link for a phone is one tap away.
import type { Chip } from "../wire";

const IS_LOCAL = /^(localhost|.*\.localhost|127(\.\d+){3}|\[::1\])$/.test(location.hostname);

/** The page builds this link itself, because the API never gives a loopback one. */
export function deskLink({ action, params: { port = "", scheme } }: Chip): string | undefined {
  if (!IS_LOCAL || action !== "show_note" || !/^\d+$/.test(port)) return undefined;
  return `${scheme === "https" ? "https" : "http"}://localhost:${port}`;
}
