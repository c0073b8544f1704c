// What the page knows of the window that it is in.
import { Store, useStore } from "../store";

// The height leaves out a large phone on its side.
const LAPTOP = matchMedia("(min-width: 900px) and (min-height: 500px)");
const TICK = 20_000;

const isWide = new Store(LAPTOP.matches);
const isVisible = new Store(!document.hidden);
const now = new Store(Date.now());

function tick() {
  if (!document.hidden) now.value = Date.now();
}

LAPTOP.addEventListener("change", () => {
  isWide.value = LAPTOP.matches;
});
document.addEventListener("visibilitychange", () => {
  isVisible.value = !document.hidden;
  tick();
});
setInterval(tick, TICK);

/** There is room for the list beside a pane. */
export const useIsWide = () => useStore(isWide);
export const useIsVisible = () => useStore(isVisible);
/** The time, near enough for an age in minutes. */
export const useNow = () => useStore(now);
