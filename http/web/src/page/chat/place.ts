// Keeps the reader's place in the list: at its end if they are there, and otherwise on what they see.
// Safari has no `overflow-anchor`, so the list is moved by hand when what is above changes height.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { anchorsIn, driftOf, elementAt } from "../ui/anchors";
import type { Reading } from "./reading";

const NEAR_END = 60;
const AT_END = 4;
const NEAR_TOP = 400;
const ANCHORS = 4;
const GLIMPSE = 160;

const endOf = (list: HTMLElement) => list.scrollHeight - list.clientHeight;

/** Brings the start of what a fold holds into sight, if it opened at the list's lower edge. */
function reveal(list: HTMLElement, fold: Element) {
  const { top, height } = fold.getBoundingClientRect();
  const hidden = top + Math.min(height, GLIMPSE) - list.getBoundingClientRect().bottom;
  if (hidden > 0) list.scrollTop += hidden;
}

export function usePlace(reading: Reading, onNearTop: () => void) {
  const ref = useRef<HTMLElement>(null);
  const last = useRef({ top: 0, end: 0, size: "", reading }).current;
  const opening = useRef<Element | null>(null);
  const [isAway, setAway] = useState(false);

  /** Tells the reader's own scrolling from a change of layout, and undoes only the latter. */
  function settle() {
    const list = ref.current;
    if (!list?.clientHeight) return;
    const [end, { top }] = [endOf(list), list.getBoundingClientRect()];
    const size = `${list.clientHeight} ${list.firstElementChild?.clientHeight}`;
    const isAnother = reading !== last.reading;
    const isResized = size !== last.size || isAnother;
    const wasPulledUp = list.scrollTop < last.top && list.scrollTop >= end - 1;
    const scrolled = isAnother || (wasPulledUp && isResized) ? 0 : list.scrollTop - last.top;
    if (scrolled) reading.isAtEnd = last.end - list.scrollTop < (scrolled < 0 ? AT_END : NEAR_END);
    const [first] = reading.anchors;
    reading.isReturning &&= !scrolled && first !== undefined && !elementAt(list, first);
    // To set scrollTop ends a flick on iOS, so it is set only when something has moved.
    if (reading.isAtEnd) {
      if (isResized) list.scrollTop = end;
    } else {
      const drift = (driftOf(list, top, reading.anchors) ?? 0) + scrolled;
      if (Math.abs(drift) >= 1) list.scrollTop += drift;
      if (isResized && opening.current) reveal(list, opening.current);
      if (isResized && !reading.isReturning && end - list.scrollTop < AT_END)
        reading.isAtEnd = true;
    }
    if (isResized) opening.current = null;
    Object.assign(last, { top: list.scrollTop, end, size, reading });
    if (!reading.isReturning) reading.anchors = anchorsIn(list, top, ANCHORS);
    setAway(!reading.isAtEnd && end - list.scrollTop > NEAR_END);
    if (list.scrollTop < NEAR_TOP && !reading.isReturning) onNearTop();
  }

  const latest = useRef(settle);
  latest.current = settle;
  useLayoutEffect(settle);
  useLayoutEffect(() => {
    const list = ref.current as HTMLElement;
    const growth = new ResizeObserver(() => latest.current());
    for (const element of [list, ...list.children]) growth.observe(element);
    return () => growth.disconnect();
  }, []);

  /** What the reader unfolds grows downwards from their finger, even at the end. */
  function onClickCapture({ target }: MouseEvent) {
    const control = (target as Element).closest("summary, .rest button");
    if (!control) return;
    reading.isAtEnd = reading.isReturning = false;
    opening.current = control.matches("details:not([open]) > *") ? control.parentElement : null;
  }

  function toEnd() {
    const list = ref.current as HTMLElement;
    list.scrollTop = last.top = last.end = endOf(list);
    reading.isAtEnd = true;
    reading.isReturning = false;
    settle();
  }

  return { list: { ref, onScroll: settle, onClickCapture }, isAway, toEnd };
}
