/** A browser's own storage, for what crook does not have yet. It may be full, or be cleared. */
export interface Shelf {
  /** The entries whose names start like this. */
  read(start: string): Promise<[name: string, value: unknown][]>;
  /** Removes the entry if there is no value. Gives whether it worked. */
  write(name: string, value?: unknown): Promise<boolean>;
}

const PREFIX = "crook.";

function parsed(text: string | null): unknown {
  try {
    return JSON.parse(text ?? "null");
  } catch {
    return null;
  }
}

/** Its writes are done before they return, so they outlast a tab that is closing. */
export const localShelf: Shelf = {
  async read(start) {
    try {
      return Object.keys(localStorage)
        .filter((key) => key.startsWith(PREFIX + start))
        .map((key) => [key.slice(PREFIX.length), parsed(localStorage.getItem(key))]);
    } catch {
      return []; // The browser may refuse this site any storage.
    }
  },
  async write(name, value) {
    try {
      if (value === undefined) localStorage.removeItem(PREFIX + name);
      else localStorage.setItem(PREFIX + name, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  },
};
