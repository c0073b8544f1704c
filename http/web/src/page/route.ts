// The fragment holds the screen, so that the back gesture works and the server needs no routes.
import { Store } from "./store";

function read(): string[] {
  try {
    return location.hash.replace(/^#\/?/, "").split("/").map(decodeURIComponent);
  } catch {
    return [];
  }
}

export const route = new Store(read());
/** Counts the moves that the person has made, which leaves out each `redirect`. */
export const navigations = new Store(0);

/** The id of the pane that a screen is about, if any. */
export function paneIn([name = "", id]: string[]): string | undefined {
  return ["pane", "terminal", "diff"].includes(name) ? id : undefined;
}

/** The address of the entry before this one in the history, if that is the page's own. */
export function cameFrom(): string | undefined {
  return history.state?.from;
}

function navigated() {
  route.value = read();
  navigations.value++;
}

// Each screen keeps its own place, as its rows may have changed since.
history.scrollRestoration = "manual";
history.replaceState(history.state ?? {}, "");
addEventListener("hashchange", () => {
  if (!history.state) history.replaceState({ from: href(...route.value) }, "");
  navigated();
});

export function href(...parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

export function go(...parts: string[]) {
  location.hash = href(...parts);
}

/** For a link's click. If it leads to where the person came from, the history does not grow. */
export function stepBack(event: MouseEvent, address: string) {
  if (address !== cameFrom() || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  history.back();
}

/** Leaves no entry in the history. */
export function replace(...parts: string[]) {
  history.replaceState(history.state, "", href(...parts));
  navigated();
}

/** Whether the person has just moved, and `hashchange` is still to come. */
export function isMoving(): boolean {
  return href(...read()) !== href(...route.value);
}

/** Like `replace`, for a move that the person did not ask for. An open sheet stays open. */
export function redirect(...parts: string[]) {
  if (isMoving()) return; // The person's move wins.
  history.replaceState(history.state, "", href(...parts));
  route.value = read();
}
