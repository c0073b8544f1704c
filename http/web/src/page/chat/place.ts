// Keeps the reader's place in the list: at its end if they are there, and otherwise on what they see.
// Safari has no `overflow-anchor`, so the list is moved by hand when what is above changes height.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Anchor, Reading } from "./reading";

const NEAR_END = 60;
const AT_END = 4;
const NEAR_TOP = 400;
const ANCHORS = 4;

const endOf = (list: HTMLElement) => list.scrollHeight - list.clientHeight;

function anchorsIn(list: HTMLElement): Anchor[] {
  const top = list.getBoundingClientRect().top;
  const all = [...list.querySelectorAll<HTMLElement>("[data-anchor]")];
  const boxOf = (at: number) => (all[at] as HTMLElement).getBoundingClientRect();
  // They are in order of their tops. Find the last that starts above the window.
  let [low, high] = [0, all.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (boxOf(middle).top <= top) low = middle;
    else high = middle - 1;
  }
  return all.slice(low, low + ANCHORS).map((element, at) => ({
    name: element.dataset.anchor ?? "",
    top: boxOf(low + at).top - top,
  }));
}

/** How far the first anchor that still exists is from where it was. */
function driftOf(list: HTMLElement, anchors: Anchor[]): number {
  for (const { name, top } of anchors) {
    const element = list.querySelector(`[data-anchor="${CSS.escape(name)}"]`);
    if (element)
      return element.getBoundingClientRect().top - list.getBoundingClientRect().top - top;
  }
  return 0;
}

export function usePlace(reading: Reading, onNearTop: () => void) {
  const ref = useRef<HTMLElement>(null);
  const last = useRef({ top: 0, end: 0, size: "", reading }).current;
  const [isAway, setAway] = useState(false);

  /** Tells the reader's own scrolling from a change of layout, and undoes only the latter. */
  function settle() {
    const list = ref.current;
    if (!list?.clientHeight) return;
    const end = endOf(list);
    const size = `${list.clientHeight} ${list.firstElementChild?.clientHeight}`;
    const isResized = size !== last.size || reading !== last.reading;
    const wasPulledUp = list.scrollTop < last.top && list.scrollTop >= end - 1;
    const scrolled = wasPulledUp && isResized ? 0 : list.scrollTop - last.top;
    if (scrolled) reading.isAtEnd = last.end - list.scrollTop < (scrolled < 0 ? AT_END : NEAR_END);
    // To set scrollTop ends a flick on iOS, so it is set only when something has moved.
    if (reading.isAtEnd) {
      if (isResized) list.scrollTop = end;
    } else {
      const drift = driftOf(list, reading.anchors) + scrolled;
      if (Math.abs(drift) >= 1) list.scrollTop += drift;
      if (isResized && end - list.scrollTop < AT_END) reading.isAtEnd = true;
    }
    Object.assign(last, { top: list.scrollTop, end, size, reading });
    reading.anchors = anchorsIn(list);
    setAway(!reading.isAtEnd && end - list.scrollTop > NEAR_END);
    if (list.scrollTop < NEAR_TOP) onNearTop();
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
    if ((target as Element).closest("summary, .rest button")) reading.isAtEnd = false;
  }

  function toEnd() {
    const list = ref.current as HTMLElement;
    list.scrollTop = last.top = last.end = endOf(list);
    reading.isAtEnd = true;
    settle();
  }

  return { list: { ref, onScroll: settle, onClickCapture }, isAway, toEnd };
}
