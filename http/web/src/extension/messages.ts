import type { Box, Gets, Posts } from "../wire";

/** What the overlay asks of the background script. `route` is a path of the daemon's. */
export type Message =
  | { kind: "call"; route: keyof Gets | keyof Posts; query?: object; body?: object; key?: string }
  | { kind: "screenshot"; box: Box; viewportWidth: number };

export const DEFAULT_ADDRESS = "http://127.0.0.1:8787";

export const activeKey = (origin: string) => `active ${origin}`;
