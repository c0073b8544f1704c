// While picking, the page scrolls and zooms as usual, but hears no press and no key.
// A sheet of glass over it would be simpler, but nothing under glass can be scrolled.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Spot, spotOf } from "./geometry";
import { embedsIn, innerDocument } from "./paths";
import { guardEventsOf, HOVERS, intercept, KEYS, PRESSES, swallow } from "./shield";

const LONGEST_TAP_MOVE = 10;
const FIND_EMBEDS_EVERY = 500;
/** Cancelling these would stop the scrolling too. */
const UNCANCELLED = ["pointerdown", "touchstart", "touchmove"];

interface Listener {
  onTap(spot: Spot): void;
  /** With it, the page hears the mouse too, so that menus that open on hover can be opened. */
  onHover?(spot: Spot): void;
  /** Returns whether it took the key. */
  onKey(key: string): boolean;
}

/** Returns the frames and players whose taps it cannot hear. */
export function usePageTaps(listener: Listener): Element[] {
  const latest = useRef(listener);
  latest.current = listener;
  const [unheard, setUnheard] = useState<Element[]>([]);

  useLayoutEffect(() => {
    let down: PointerEvent | undefined;

    function onPress(event: PointerEvent) {
      if (UNCANCELLED.includes(event.type)) event.stopImmediatePropagation();
      else swallow(event);
      if (event.type === "pointerdown") down = event.isPrimary && !event.button ? event : undefined;
      if (event.type !== "pointerup" || down?.pointerId !== event.pointerId) return;
      const moved = Math.hypot(event.screenX - down.screenX, event.screenY - down.screenY);
      if (moved <= LONGEST_TAP_MOVE) latest.current.onTap(spotOf(down));
      down = undefined;
    }

    function onHover(event: PointerEvent) {
      const { onHover } = latest.current;
      if (!onHover || event.buttons || event.pointerType === "touch")
        event.stopImmediatePropagation();
      else if (event.type === "pointermove") onHover(spotOf(event));
    }

    function onKey(event: KeyboardEvent, isForOverlay: boolean) {
      if (event.type === "keydown" && latest.current.onKey(event.key)) return swallow(event);
      if (isForOverlay) return;
      event.stopImmediatePropagation();
      if (event.key === "Enter") event.preventDefault(); // It would press what has the focus.
    }

    return intercept((event, isForOverlay) => {
      if (KEYS.includes(event.type)) onKey(event as KeyboardEvent, isForOverlay);
      else if (isForOverlay) return;
      else if (PRESSES.includes(event.type)) onPress(event as PointerEvent);
      else if (HOVERS.includes(event.type)) onHover(event as PointerEvent);
      else if (event.type === "beforeinput") swallow(event);
    });
  }, []);

  useLayoutEffect(() => {
    function findEmbeds() {
      const embeds = embedsIn(document);
      for (const view of embeds.map((embed) => innerDocument(embed)?.defaultView))
        if (view) guardEventsOf(view);
      setUnheard(embeds.filter((embed) => !innerDocument(embed)));
    }
    findEmbeds();
    const timer = setInterval(findEmbeds, FIND_EMBEDS_EVERY);
    return () => clearInterval(timer);
  }, []);
  return unheard;
}
