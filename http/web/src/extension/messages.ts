import type { Box } from "../review";

export type Message =
  | { kind: "call"; route: string; query?: Record<string, string>; body?: object }
  | { kind: "screenshot"; box: Box; viewportWidth: number };

export const DEFAULT_ADDRESS = "http://127.0.0.1:8787";

export const activeKey = (origin: string) => `active ${origin}`;
