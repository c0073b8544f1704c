// What the tools have in common.
import { headingOf } from "../review";
import type { Box, Selection } from "../wire";
import type { Host } from "./host";

const SOURCE_WAIT = 1000;

export interface ToolProps {
  host: Host;
  /** Resolves to a blob's id, where the overlay can take pictures. */
  screenshot(box: Box): Promise<string | undefined>;
  /** Says which item the tool is drawing on the page itself. */
  onShowing(id?: string): void;
  onClose(): void;
}

/** A tool closes once its source is known, or after a moment. A later answer is still added. */
export function waitForSource(located: Promise<void>): Promise<unknown> {
  return Promise.race([located, new Promise((done) => setTimeout(done, SOURCE_WAIT))]);
}

export function titleOf(selection: Selection): string {
  const tag = selection.under?.[0]?.tag;
  return tag ? `${headingOf(selection)} on <${tag}>` : headingOf(selection);
}
