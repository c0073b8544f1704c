// Where the reader was in each view of a screen that the window scrolls, for Back and a reload.
import { useLayoutEffect } from "preact/hooks";
import { route } from "../route";
import { type Store, tabStore } from "../store";
import { type Anchor, anchorsIn, driftOf } from "./anchors";

interface Place {
  /** None at the very top. */
  anchor?: Anchor;
  unfolded: string[];
}

const MOST_PLACES = 20;
const READER_MOVES = ["pointerdown", "wheel", "keydown"];
const UNFOLDED = "[data-place]:has(> header > [aria-expanded=true])";

/** Without the inbox, which may stand beside it. */
const screen = () => document.querySelector("main") ?? document.body;

/** The places of one screen's views, kept in the tab under `key`. */
export class Places {
  /** Each view's name and place, latest first. */
  private kept: Store<[string, Place][]>;

  constructor(key: string) {
    this.kept = tabStore(key, []);
  }

  of(view: string): Place | undefined {
    return this.kept.value.find(([name]) => name === view)?.[1];
  }

  note(view: string) {
    const others = this.kept.value.filter(([name]) => name !== view).slice(0, MOST_PLACES - 1);
    const anchor = scrollY ? anchorsIn(screen(), 0, 1)[0] : undefined;
    const unfolded = [...document.querySelectorAll<HTMLElement>(UNFOLDED)];
    const place = { anchor, unfolded: unfolded.map((it) => it.dataset.place ?? "") };
    this.kept.value = [[view, place], ...others];
  }

  forget() {
    this.kept.value = [];
  }
}

/** False if the view has not loaded far enough. */
function returnTo(anchor: Anchor): boolean {
  const drift = () => driftOf(document, 0, [anchor]);
  scrollBy(0, drift() ?? 0);
  return Math.abs(drift() ?? 1) < 1;
}

/** Returns to the view's place as it loads, and notes the place when the reader leaves. */
export function usePlace(places: Places, view: string) {
  useLayoutEffect(() => {
    let wanted = places.of(view)?.anchor;
    const growth = new ResizeObserver(() => wanted && returnTo(wanted) && settle());
    growth.observe(screen());

    function settle() {
      wanted = undefined;
      growth.disconnect();
    }

    const save = () => wanted || places.note(view);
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
