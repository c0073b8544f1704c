import type { PaneSummary } from "../../wire";
import type { Pane } from "../types";
import { Icon } from "../ui/Icon";
import { folderName } from "./describe";

/** Where a pane is: its repo or folder, its branch, and its session if that has a name. */
export function Whereabouts({ pane, summary }: { pane: Pane; summary?: PaneSummary }) {
  return (
    <>
      {summary?.project && <span class="shrinks project">{folderName(summary)}</span>}
      {summary?.branch && (
        <span class="shrinks">
          <Icon name="branch" />
          <span class="unseen">branch </span>
          {summary.branch}
        </span>
      )}
      {pane.session !== "default" && <span class="shrinks">in {pane.session}</span>}
    </>
  );
}
