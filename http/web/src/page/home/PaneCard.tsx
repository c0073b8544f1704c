import { ChipRow } from "../Chips";
import { Asking } from "../question/Asking";
import { href } from "../route";
import { PaneMenu } from "../sheets/PaneMenu";
import type { Pane } from "../types";
import { Icon, IconButton } from "../ui/Icon";
import { openSheet } from "../ui/Sheet";
import { folderOf, paneTitle, STATUS_WORDS } from "./describe";

export function PaneFacts({ pane }: { pane: Pane }) {
  return (
    <>
      {pane.agent && (
        <span class="status" data-status={pane.agent_status}>
          {STATUS_WORDS[pane.agent_status] ?? pane.agent_status}
        </span>
      )}
      {pane.agent && pane.agent !== paneTitle(pane) && <span>{pane.agent}</span>}
      {!pane.agent && <span class="shrinks">{folderOf(pane)}</span>}
      {pane.branch && (
        <span class="shrinks">
          <Icon name="branch" />
          <span class="unseen">branch </span>
          {pane.branch}
        </span>
      )}
    </>
  );
}

export function PaneCard({ pane }: { pane: Pane }) {
  const title = paneTitle(pane);
  return (
    <li class="pane" data-pane={pane.pane_id}>
      <div class="pane-head">
        <a class="pane-name" href={href("pane", pane.pane_id)}>
          <h3>{title}</h3>
          <p class="facts">
            <PaneFacts pane={pane} />
          </p>
        </a>
        <IconButton
          name="more"
          label={`More for ${title}`}
          onClick={() => openSheet(<PaneMenu pane={pane} />)}
        />
      </div>
      <Asking pane={pane} place="home" />
      <ChipRow pane={pane.pane_id} />
    </li>
  );
}
