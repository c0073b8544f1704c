// Keeps the list's place when rows above the screen change, and across Back.
import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { tabStore } from "../store";
import { type Anchor, driftOf, placesIn } from "../ui/anchors";

/** The rows in sight, and how far down the screen each is. None while the list is at its top. */
const place = tabStore<Anchor[]>("crook.inbox-place", []);

/** Takes the list to its top, where what needs the person is. */
export function forgetPlace() {
  place.value = [];
  for (const scroller of [document.querySelector(".side"), window]) scroller?.scrollTo(0, 0);
}

/**
 * Keeps the row that was last tapped where it is, or else the first in sight, whatever comes or
 * goes above it. Safari would not.
 */
export function useKeptPlace(list: RefObject<HTMLElement | null>) {
  useLayoutEffect(() => {
    const element = list.current as HTMLElement;
    const side = element.closest(".side");
    const scroller = side ?? document.documentElement;
    let ownScroll = -1;
    /** From the top of the list to the bottom of the screen. */
    const shownHeight = () => innerHeight - element.getBoundingClientRect().top;

    function note(tapped?: Node) {
      const rows = scroller.scrollTop > 0 ? placesIn(element) : [];
      const inSight = rows.filter((row) => {
        const { top, bottom } = row.getBoundingClientRect();
        return bottom > 0 && top < innerHeight;
      });
      place.value = [...inSight.filter((row) => row.contains(tapped ?? null)), ...inSight].map(
        (row) => ({ name: row.dataset.place ?? "", top: row.getBoundingClientRect().top }),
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
      const shift = driftOf(element, 0, place.value) ?? 0;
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
