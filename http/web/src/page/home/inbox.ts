// What crook says of each pane for the inbox, and how many things need the person, kept current.
import { useEffect } from "preact/hooks";
import type { Gets, Sockets } from "../../wire";
import { get, post } from "../api";
import { link } from "../board";
import { follow } from "../follow";
import { Store, useStore } from "../store";
import { useIsAttended } from "../ui/screen";

/** By pane id. Null until crook has said. */
export const summaries = new Store<Gets["inbox"]["reply"]["panes"] | null>(null);
export const needCount = new Store(0);

needCount.subscribe(() => {
  const count = needCount.value;
  document.title = count ? `(${count}) crook` : "crook";
  navigator.setAppBadge?.(count).catch(() => {}); // An iPhone refuses until alerts are on.
});

function apply(frame: Sockets["inbox/stream"]["receive"]) {
  if (frame.type === "heartbeat") return;
  if (frame.type === "snapshot") summaries.value = frame.panes;
  else if (frame.type === "pane") {
    summaries.value = { ...summaries.value, [frame.pane]: frame.summary };
  } else if (frame.type === "gone") {
    const { [frame.pane]: _, ...rest } = summaries.value ?? {};
    summaries.value = rest;
  }
  needCount.value = frame.count;
}

export function followInbox(): () => void {
  const stop = follow({
    path: "inbox/stream",
    query: {},
    onFrame: apply,
    poll: async (signal) => apply({ type: "snapshot", ...(await get("inbox", {}, signal)) }),
    isShortPoll: true,
  });
  return () => {
    stop();
    summaries.value = null;
    needCount.value = 0;
  };
}

/** Marks the pane's news as read while its screen is really in front of the person. */
export function useMarkRead(pane: string | undefined) {
  const news = useStore(summaries)?.[pane ?? ""]?.unread_id;
  const [isAttended, state] = [useIsAttended(), useStore(link)];
  useEffect(() => {
    // One that fails is tried again when the link's state next changes.
    if (pane && news && isAttended) post("inbox/read", { pane, unread_id: news }).catch(() => {});
  }, [pane, news, isAttended, state]);
}
