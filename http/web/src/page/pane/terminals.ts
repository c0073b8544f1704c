// A pane's id changes when it moves, and is reused once it has closed. Its terminal's id is neither.
import { snapshot } from "../board";
import type { Pane } from "../types";

/** The pane that has this terminal now, if it is still open. */
export function paneWith(terminal: string | undefined): Pane | undefined {
  return terminal ? snapshot.value?.panes.find((pane) => pane.terminal_id === terminal) : undefined;
}
