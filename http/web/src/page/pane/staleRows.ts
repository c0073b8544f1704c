// A link that is tapped in the stale inbox names its pane by an id that may be another's by now.
// So its entry in the history holds the terminal until crook has said which pane has that now.
import { findPane, snapshot } from "../board";
import { lastSeen } from "../lastSeen";
import { isMoving, paneIn, redirect, route } from "../route";
import { paneWith } from "./terminals";

/** Read now, since stale rows stay under a finger after `lastSeen` has been cleared. */
const { tasks = [], members = [] } = lastSeen.value ?? {};
const OLD_TERMINALS = new Map(
  [...tasks, ...members.map(({ pane }) => pane)].map((one) => [one.pane_id, one.terminal_id]),
);

/** The address of the link, until the route has followed it. */
let tapped: string | undefined;

/** For each click in the stale inbox that no guard has swallowed. */
export function noteStaleTap(event: MouseEvent) {
  if (event.metaKey || event.ctrlKey || event.shiftKey) return; // It opens elsewhere.
  tapped = (event.target as Element).closest("a")?.hash;
  if (tapped !== location.hash) return;
  // It is open beside the list, or this is a double click's second half.
  event.preventDefault();
  if (!isMoving()) onRoute();
}

/** For an alert, which means the pane that has the id now, even if a tap led to that address. */
export function openAlerted(address: string) {
  if (address === location.hash) setMeant();
  location.hash = address;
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
