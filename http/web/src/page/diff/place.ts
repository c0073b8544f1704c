// Where the reader was in each view, so that Back and a reload return there.
// A place is measured from an element with `data-place`, as what is above that may change height.
import { useLayoutEffect } from "preact/hooks";
import { route } from "../route";
import { tabStore } from "../store";

interface Place {
  /** The first such element in sight, and how far down the screen it was. None at the very top. */
  anchor?: { name: string; top: number };
  unfolded: string[];
}

const MOST_PLACES = 20;
const READER_MOVES = ["pointerdown", "wheel", "keydown"];

/** Each view's name and place, latest first. */
const places = tabStore<[string, Place][]>("crook.places", []);

export function placeIn(view: string): Place | undefined {
  return places.value.find(([name]) => name === view)?.[1];
}

function elements(condition = ""): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>(`[data-place]${condition}`)];
}

function nameOf(element: HTMLElement): string {
  return element.dataset.place ?? "";
}

function measure(): Place {
  const first = scrollY ? elements().find((it) => it.getBoundingClientRect().bottom > 0) : null;
  return {
    anchor: first ? { name: nameOf(first), top: first.getBoundingClientRect().top } : undefined,
    unfolded: elements(":has(> header > [aria-expanded=true])").map(nameOf),
  };
}

/** False if the view has not loaded far enough. */
function returnTo({ name, top }: NonNullable<Place["anchor"]>): boolean {
  const element = elements().find((it) => nameOf(it) === name);
  if (!element) return false;
  scrollBy(0, element.getBoundingClientRect().top - top);
  return Math.abs(element.getBoundingClientRect().top - top) < 1;
}

/** Returns to the view's place as it loads, and notes the place when the reader leaves. */
export function usePlace(view: string) {
  useLayoutEffect(() => {
    let wanted = placeIn(view)?.anchor;
    const growth = new ResizeObserver(() => wanted && returnTo(wanted) && settle());
    growth.observe(document.querySelector("main") ?? document.body);

    function settle() {
      wanted = undefined;
      growth.disconnect();
    }

    function save() {
      if (wanted) return;
      const others = places.value.filter(([name]) => name !== view).slice(0, MOST_PLACES - 1);
      places.value = [[view, measure()], ...others];
    }

    const leaving = new AbortController();
    const { signal } = leaving;
    for (const type of READER_MOVES) addEventListener(type, settle, { signal, passive: true });
    addEventListener("pagehide", save, { signal });
    document.addEventListener("visibilitychange", save, { signal });
    const unsubscribe = route.subscribe(save); // It runs before the next view is drawn.
    return () => {
      settle();
      leaving.abort();
      unsubscribe();
    };
  }, [view]);
}

/** Places last until the reader leaves the screen. Meanwhile the browser must not restore its own. */
export function useOwnPlaces() {
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    return () => {
      history.scrollRestoration = "auto";
      places.value = [];
    };
  }, []);
}
