// Shows how many things need the person outside the page, and marks those that have been seen.
import { useEffect } from "preact/hooks";
import { post } from "../api";
import { link, needCount, summaries } from "../board";
import { useStore } from "../store";
import { useIsAttended } from "../ui/screen";

needCount.subscribe(() => {
  const count = needCount.value;
  document.title = count ? `(${count}) crook` : "crook";
  navigator.setAppBadge?.(count).catch(() => {}); // An iPhone refuses until alerts are on.
});

/** Marks the pane's news as read while its screen is really in front of the person. */
export function useMarkRead(pane: string | undefined) {
  const news = useStore(summaries)?.[pane ?? ""]?.unread_id;
  const [isAttended, state] = [useIsAttended(), useStore(link)];
  useEffect(() => {
    // One that fails is tried again when the link's state next changes.
    if (pane && news && isAttended) post("inbox/read", { pane, unread_id: news }).catch(() => {});
  }, [pane, news, isAttended, state]);
}
