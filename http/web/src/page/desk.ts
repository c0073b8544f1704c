// In a browser on crook's own machine, a server that has no link for a phone is one tap away.
import type { Chip } from "../wire";

export const IS_AT_DESK = /^(localhost|.*\.localhost|127(\.\d+){3}|\[::1\])$/.test(
  location.hostname,
);

/** The page builds this link itself, because the API never gives a loopback one. */
export function deskLink({ action, params: { port = "", scheme } }: Chip): string | undefined {
  if (!IS_AT_DESK || action !== "show_note" || !/^\d+$/.test(port)) return undefined;
  return `${scheme === "https" ? "https" : "http"}://localhost:${port}`;
}
