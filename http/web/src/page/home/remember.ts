// Stores the inbox for the next opening: soon after a change, and as the page is left.
import type { Chip } from "../../wire";
import { currentAsOf, info, isCurrent, link, rows, snapshot, summaries, tasks } from "../board";
import { storeLastSeen } from "../lastSeen";
import { lastHeard } from "../reach";
import { currentMembers } from "./members";

const STORES_APART = 5000;

/** Only what tells chips apart. A link may hold a preview's grant. */
function faceOf({ params: { pane = "", port }, ...chip }: Chip): Chip {
  return { ...chip, params: { pane, ...(port && { port }) } };
}

export function keepRemembering(): () => void {
  const listening = new AbortController();
  let [timer, storedAt] = [0, -STORES_APART];

  function store() {
    clearTimeout(timer);
    [timer, storedAt] = [0, performance.now()];
    const members = currentMembers();
    if (!members || !info.value) return;
    storeLastSeen({
      at: isCurrent(link.value) ? lastHeard() : currentAsOf.value,
      info: info.value,
      members: members.map((member) => ({ ...member, chips: member.chips.map(faceOf) })),
      tasks: tasks.value.filter((task) => task.state !== "done"),
    });
  }

  function storeSoon() {
    timer ||= setTimeout(store, storedAt + STORES_APART - performance.now());
  }

  // A tab that is out of date must not overwrite what another has stored since.
  const onLeaving = () => void ((timer || isCurrent(link.value)) && store());
  const { signal } = listening;
  document.addEventListener("visibilitychange", () => document.hidden && onLeaving(), { signal });
  addEventListener("pagehide", onLeaving, { signal });
  const stops = [snapshot, summaries, rows, tasks].map((one) => one.subscribe(storeSoon));
  return () => {
    for (const stop of stops) stop();
    listening.abort();
    clearTimeout(timer);
  };
}
