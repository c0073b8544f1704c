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

function navigated() {
  route.value = read();
  navigations.value++;
}
addEventListener("hashchange", navigated);

export function href(...parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

export function go(...parts: string[]) {
  location.hash = href(...parts);
}

/** Leaves no entry in the history. */
export function replace(...parts: string[]) {
  history.replaceState(null, "", href(...parts));
  navigated();
}

/** Like `replace`, for a move that the person did not ask for. An open sheet stays open. */
export function redirect(...parts: string[]) {
  // The person has just moved, and `hashchange` is still to come. Their move wins.
  if (href(...read()) !== href(...route.value)) return;
  history.replaceState(null, "", href(...parts));
  route.value = read();
}
