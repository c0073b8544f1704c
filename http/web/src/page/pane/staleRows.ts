// A row that is tapped before the page is live names its pane by an id that may be another's by now.
import { findPane, snapshot } from "../board";
import { paneIn, redirect, route } from "../route";
import { tabStore } from "../store";
import type { Pane } from "../types";
import { paneWith } from "./terminals";

/** It outlasts a reload, which is what a person tries on a page that waits. */
const tapped = tabStore<{ id: string; terminal?: string } | null>("crook.tapped", null);

export function noteStaleTap({ pane_id, terminal_id }: Pane) {
  tapped.value = { id: pane_id, terminal: terminal_id };
}

/** Keeps such a tap to its terminal. It moves the route before any screen is drawn for that id. */
export function keepToTappedTerminal(): () => void {
  function settle() {
    const [name = "", id = "", ...rest] = route.value;
    if (tapped.value?.id !== id) return; // The route follows a tap a moment later.
    const holder = paneWith(tapped.value.terminal);
    if (!(holder ?? findPane(snapshot.value, id))) return; // Its session may be down.
    tapped.value = null;
    if (!holder) redirect("pane");
    else if (holder.pane_id !== id) redirect(name, holder.pane_id, ...rest);
  }

  function onRoute() {
    if (paneIn(route.value) === tapped.value?.id) settle();
    else if (tapped.value) tapped.value = null;
  }

  onRoute();
  const stops = [route.subscribe(onRoute), snapshot.subscribe(settle)];
  return () => {
    for (const stop of stops) stop();
  };
}
