// An iPhone gets no dismissals, so the page closes the alerts that no longer hold.
import type { PushMessage } from "../../wire";
import { TEST_PANE } from "../../worker/shared";
import { findPane, rows, snapshot } from "../board";

async function closeOutdated() {
  const layout = snapshot.value;
  if (!layout?.panes.length || !navigator.serviceWorker) return;
  for (const shown of await (await navigator.serviceWorker.ready).getNotifications()) {
    const { agent, status, news }: Partial<PushMessage> = shown.data ?? {};
    const pane = findPane(layout, agent ?? "");
    const holds = news
      ? (rows.value[agent ?? ""]?.some(({ kind }) => kind === news) ?? true)
      : pane?.agent_status === status;
    if (agent !== TEST_PANE && !(pane && holds)) shown.close();
  }
}

export function keepClosingOutdated(): () => void {
  return snapshot.subscribe(() => closeOutdated().catch(() => {}));
}
