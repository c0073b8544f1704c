// A link that is tapped in the stale inbox names its pane by an id that may be another's by now.
// So its entry in the history gets the terminal, and keeps it through a reload, Back and Forward.
import { findPane, snapshot } from "../board";
import { lastSeen } from "../lastSeen";
import { paneIn, redirect, route } from "../route";
import { paneWith } from "./terminals";

/** Read now, since stale rows stay under a finger after `lastSeen` has been cleared. */
const OLD_TERMINALS = new Map(
  lastSeen.value?.members.map(({ pane }) => [pane.pane_id, pane.terminal_id]),
);

/** The address of the link, until the route has followed it. */
let tapped: string | undefined;

/** For each click in the stale inbox. */
export function noteStaleTap({ target }: MouseEvent) {
  tapped = (target as Element).closest("a")?.hash;
}

function setMeant(meant?: { id: string; terminal: string }) {
  history.replaceState({ ...history.state, meant }, "");
}

function settle() {
  const [[name = "", id = "", ...rest], meant] = [route.value, history.state?.meant];
  if (meant?.id !== id) return;
  const holder = paneWith(meant.terminal);
  if (!(holder ?? findPane(snapshot.value, id))) return; // Its session may be down.
  setMeant();
  if (!holder) redirect("pane");
  else if (holder.pane_id !== id) redirect(name, holder.pane_id, ...rest);
}

function onRoute() {
  const id = paneIn(route.value) ?? "";
  const terminal = tapped === location.hash && OLD_TERMINALS.get(id);
  tapped = undefined;
  if (terminal) setMeant({ id, terminal });
  settle();
}

/** Keeps such a tap to its terminal. It moves the route before any screen is drawn for that id. */
export function keepToTappedTerminal(): () => void {
  const stops = [route.subscribe(onRoute), snapshot.subscribe(settle)];
  return () => {
    for (const stop of stops) stop();
  };
}
