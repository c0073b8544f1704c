import { link } from "../board";
import { useStore } from "../store";

const LINK_WORDS = {
  connecting: "Connecting…",
  live: "Live",
  polling: "Live, by polling",
  stale: "Offline",
};

/** Whether the page is current, in a word. */
export function LinkStatus() {
  const state = useStore(link);
  return (
    <span class="status" data-status={state}>
      {LINK_WORDS[state]}
    </span>
  );
}

/** Admits that the page is out of date. `warning` is a reason that holds for one screen alone. */
export function StaleBanner({ warning }: { warning?: string }) {
  const isStale = useStore(link) === "stale";
  if (!isStale && !warning) return null;
  return (
    <p class="stale" role="alert">
      {isStale ? "Cannot reach crook, so this may be out of date. Reconnecting…" : warning}
    </p>
  );
}
