// How the person has left the inbox, which outlasts a visit to another screen.
import { findPane, snapshot, summaries } from "../board";
import { route } from "../route";
import { Store, tabStore } from "../store";
import { forgetPlace } from "./place";

/** Null while its field is closed. */
export const filter = tabStore<string | null>("crook.filter", null);

export function setFilter(text: string | null) {
  filter.value = text;
  forgetPlace();
}

/** Makes the list begin with what needs the person, however it was left. */
export const showNeeds = () => setFilter(null);

/** Null until the person has chosen. */
export const showsQuiet = tabStore<boolean | null>("crook.shows-quiet", null);

/** The unread pane that was opened last. Its row stays, so that Back finds the list as it was. */
export const justRead = new Store("");
route.subscribe(() => {
  const pane = route.value[1];
  if (pane && pane !== justRead.value) justRead.value = summaries.value?.[pane]?.unread ? pane : "";
});
document.addEventListener("visibilitychange", () => {
  justRead.value = "";
});
summaries.subscribe(() => {
  if (findPane(snapshot.value, justRead.value)?.agent_status === "working") justRead.value = "";
});
