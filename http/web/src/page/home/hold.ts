// Keeps the list from changing under a finger.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { placesIn } from "../ui/anchors";
import { sheet } from "../ui/Sheet";
import { restartGuards } from "../ui/tapGuard";

/** After a touch, long enough for the next one to land. */
const LINGER = 1200;
/** A press whose end never came must not hold the list for good. */
const LONGEST_PRESS = 30_000;

type List = RefObject<HTMLElement | null>;

/** A row grows by itself too, as when its question has loaded. */
function pinHeights(list: HTMLElement): () => void {
  const sized = placesIn(list).map((row) => [row, row.getBoundingClientRect().height] as const);
  for (const [row, height] of sized) row.style.height = `${height}px`;
  return () => {
    for (const [row] of sized) row.style.height = "";
    const hasMoved = sized.some(
      ([row, height]) =>
        row.closest("[data-section=asking], .task-row") &&
        Math.abs(row.getBoundingClientRect().height - height) > 1,
    );
    if (hasMoved) restartGuards();
  };
}

/** Whether a finger or a moving mouse is on the list, or just was. Its rows keep their heights. */
function useIsTouched(list: List): RefObject<boolean> {
  const isTouched = useRef(false);
  const [, setReleases] = useState(0);
  useLayoutEffect(() => {
    const element = list.current as HTMLElement;
    const leaving = new AbortController();
    const options = { signal: leaving.signal, passive: true, capture: true };
    let [timer, isPressed, unpin] = [0, false, () => {}];

    function hold() {
      if (!isTouched.current) unpin = pinHeights(element);
      isTouched.current = true;
      clearTimeout(timer);
      timer = setTimeout(release, isPressed ? LONGEST_PRESS : LINGER);
    }

    function release() {
      clearTimeout(timer);
      if (isTouched.current) unpin();
      isTouched.current = isPressed = false;
      setReleases((count) => count + 1);
    }

    function press() {
      isPressed = true;
      hold();
    }

    function lift() {
      isPressed = false;
      if (isTouched.current) hold();
    }

    // A finger that begins to scroll ends its pointer, but not its touch.
    for (const type of ["touchstart", "mousedown"]) element.addEventListener(type, press, options);
    for (const type of ["touchend", "touchcancel", "mouseup"])
      addEventListener(type, lift, options);
    element.addEventListener("wheel", hold, options);
    element.addEventListener("mousemove", (e) => (e.movementX || e.movementY) && hold(), options);
    addEventListener("scroll", () => isTouched.current && hold(), options); // It coasts.
    document.addEventListener("visibilitychange", release, options);
    const unsubscribe = sheet.subscribe(release);
    return () => {
      clearTimeout(timer);
      leaving.abort();
      unsubscribe();
    };
  }, []);
  return isTouched;
}

/** `latest`, but while the list is touched, what it was before. */
export function useHeld<T>(list: List, latest: T): T {
  const shown = useRef(latest);
  if (!useIsTouched(list).current) shown.current = latest;
  return shown.current;
}
