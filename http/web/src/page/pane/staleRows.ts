// A row that is tapped before the page is live names its pane by an id that may be another's by now.
import { findPane, snapshot } from "../board";
import { lastSeen } from "../lastSeen";
import { paneIn, redirect, route } from "../route";
import { paneWith } from "./terminals";

/** Keeps such a tap to its terminal. It moves the route before any screen is drawn for that id. */
export function keepToTappedTerminal(): () => void {
  let tapped: string | undefined;

  function note() {
    const id = paneIn(route.value);
    tapped = lastSeen.value?.members.find(({ pane }) => pane.pane_id === id)?.pane.terminal_id;
  }

  function settle() {
    const [name = "", id = "", ...rest] = route.value;
    const holder = paneWith(tapped);
    if (!tapped || !(holder ?? findPane(snapshot.value, id))) return; // Its session may be down.
    if (!holder) redirect("pane");
    else if (holder.pane_id !== id) redirect(name, holder.pane_id, ...rest);
    tapped = undefined;
  }

  const stops = [route.subscribe(note), snapshot.subscribe(settle)];
  return () => {
    for (const stop of stops) stop();
  };
}
