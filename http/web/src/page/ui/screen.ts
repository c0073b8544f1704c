// What the page knows of the window that it is in.
import { Store, useStore } from "../store";

// The height leaves out a large phone on its side.
const LAPTOP = matchMedia("(min-width: 900px) and (min-height: 500px)");
const TICK = 20_000;
/** With no input for this long, a screen that is on may have nobody in front of it. */
const AWAY_AFTER = 60_000;

const isWide = new Store(LAPTOP.matches);
const isAttended = new Store(!document.hidden);
const now = new Store(Date.now());

let lastInput = Date.now();

function tick() {
  isAttended.value = !document.hidden && Date.now() - lastInput < AWAY_AFTER;
  if (!document.hidden) now.value = Date.now();
}

function onInput() {
  lastInput = Date.now();
  if (!isAttended.value || document.hidden) tick();
}

LAPTOP.addEventListener("change", () => {
  isWide.value = LAPTOP.matches;
});
for (const type of ["visibilitychange", "pointerdown", "pointermove", "keydown", "wheel"]) {
  document.addEventListener(type, onInput, { capture: true, passive: true });
}
setInterval(tick, TICK);

/** There is room for the list beside a pane. */
export const useIsWide = () => useStore(isWide);
export const useIsAttended = () => useStore(isAttended);
/** The time, near enough for an age in minutes. */
export const useNow = () => useStore(now);
