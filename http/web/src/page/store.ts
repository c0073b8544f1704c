import { useLayoutEffect, useReducer } from "preact/hooks";

/** A value that lives outside components, and redraws those that use it. */
export class Store<T> {
  private listeners = new Set<() => void>();

  constructor(private current: T) {}

  get value(): T {
    return this.current;
  }

  set value(next: T) {
    this.current = next;
    for (const listener of this.listeners) listener();
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  // Before the paint, so that no frame shows one part of the page behind another.
  useLayoutEffect(() => {
    redraw(); // It may have changed between the render and this effect.
    return store.subscribe(redraw);
  }, [store]);
  return store.value;
}

function storedInTab<T>(key: string): T | null {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? "null");
  } catch {
    return null; // A damaged value must not keep the page from opening.
  }
}

/** A store that outlasts a reload of this tab. Where storage is full, it lasts only until one. */
export function tabStore<T>(key: string, initial: T): Store<T> {
  const store = new Store<T>(storedInTab<T>(key) ?? initial);
  store.subscribe(() => {
    try {
      sessionStorage.setItem(key, JSON.stringify(store.value));
    } catch {
      sessionStorage.removeItem(key); // An older value must not come back in its place.
    }
  });
  return store;
}
