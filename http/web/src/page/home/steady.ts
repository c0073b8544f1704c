// Keeps the list still: under a finger, when rows above the screen change, and across Back.
// A row is an element with `data-row`, whose value names it.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { tabStore } from "../store";
import { sheet } from "../ui/Sheet";

/** After a touch, long enough for the next one to land. */
const LINGER = 1200;
/** A press whose end never came must not hold the list for good. */
const LONGEST_PRESS = 30_000;

type List = RefObject<HTMLElement | null>;

const rowsOf = (list: HTMLElement) => [...list.querySelectorAll<HTMLElement>("[data-row]")];

/** A row grows by itself too, as when its question has loaded. */
function pinHeights(list: HTMLElement): () => void {
  const sized = rowsOf(list).map((row) => [row, row.getBoundingClientRect().height] as const);
  for (const [row, height] of sized) row.style.height = `${height}px`;
  return () => {
    for (const [row] of sized) row.style.height = "";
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
      unpin();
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

/** The rows in sight, and how far down the screen each is. None while the list is at its top. */
const place = tabStore<[string, number][]>("crook.inbox-place", []);

/** Takes the list to its top, where what needs the person is. */
export function forgetPlace() {
  place.value = [];
  for (const scroller of [document.querySelector(".side"), window]) scroller?.scrollTo(0, 0);
}

/**
 * Keeps the row that was last tapped where it is, or else the first in sight, whatever comes or
 * goes above it. Safari would not.
 */
export function useKeptPlace(list: List) {
  useLayoutEffect(() => {
    const element = list.current as HTMLElement;
    const side = element.closest(".side");
    const scroller = side ?? document.documentElement;
    let ownScroll = -1;
    /** From the top of the list to the bottom of the screen. */
    const shownHeight = () => innerHeight - element.getBoundingClientRect().top;

    function note(tapped?: Node) {
      const rows = scroller.scrollTop > 0 ? rowsOf(element) : [];
      const inSight = rows.filter((row) => {
        const { top, bottom } = row.getBoundingClientRect();
        return bottom > 0 && top < innerHeight;
      });
      place.value = [...inSight.filter((row) => row.contains(tapped ?? null)), ...inSight].map(
        (row) => [row.dataset.row ?? "", row.getBoundingClientRect().top],
      );
    }

    function onScroll() {
      if (scroller.scrollTop === ownScroll) return;
      ownScroll = -1;
      const kept = Number.parseFloat(element.style.minHeight);
      if (kept > shownHeight()) element.style.minHeight = `${shownHeight()}px`;
      note();
    }

    function restore() {
      const rows = new Map(rowsOf(element).map((row) => [row.dataset.row, row]));
      const [name, top = 0] = place.value.find(([noted]) => rows.has(noted)) ?? [];
      const shift = (rows.get(name)?.getBoundingClientRect().top ?? top) - top;
      if (Math.abs(shift) >= 1) {
        // Rows that went from below must not pull the list down.
        element.style.minHeight = `${shownHeight() + shift}px`;
        scroller.scrollTop += shift;
      }
      ownScroll = scroller.scrollTop;
    }

    if (!place.value.length) scroller.scrollTop = 0;
    restore();
    const [sizes, order] = [new ResizeObserver(restore), new MutationObserver(restore)];
    sizes.observe(element);
    order.observe(element, { childList: true, subtree: true });
    (side ?? window).addEventListener("scroll", onScroll, { passive: true });
    element.addEventListener("click", ({ target }) => note(target as Node));
    return () => {
      sizes.disconnect();
      order.disconnect();
      (side ?? window).removeEventListener("scroll", onScroll);
    };
  }, []);
}
