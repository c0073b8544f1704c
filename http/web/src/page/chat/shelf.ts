// Records that outlast the page, and that all of its tabs share.
import { Store } from "../store";

export interface Shelved {
  /** When it was last written, in Unix ms. The oldest make room for new ones. */
  at: number;
  text: string;
}

const MOST_RECORDS = 50;
/** In characters of JSON. A browser gives the whole page about five times as many. */
const [LARGEST_RECORD, MOST_IN_ALL] = [200_000, 500_000];

function parsed<T extends Shelved>(json: string | null): T | undefined {
  try {
    const record = JSON.parse(json ?? "null");
    return typeof record?.text === "string" && typeof record.at === "number" ? record : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Each record has a key of its own in localStorage, so that one tab's write cannot undo another's.
 * One that does not fit there is held in memory.
 */
export class Shelf<T extends Shelved> {
  readonly records = new Store<Record<string, T>>({});
  private readonly inMemory = new Map<string, T>();

  constructor(private readonly prefix: string) {
    const reload = () => this.reload();
    addEventListener("storage", ({ key }) => (!key || key.startsWith(prefix)) && reload());
    document.addEventListener("visibilitychange", reload); // A frozen tab hears of no changes.
    reload();
    this.trim();
  }

  /** Reads the storage itself, which another tab may just have written. */
  get(id: string): T | undefined {
    return this.inMemory.get(id) ?? parsed(localStorage.getItem(this.prefix + id));
  }

  isStored(id: string): boolean {
    return !this.inMemory.has(id);
  }

  put(id: string, record: T) {
    this.inMemory.delete(id);
    if (!this.tryToStore(id, JSON.stringify(record))) {
      localStorage.removeItem(this.prefix + id); // An older text must not come back in its place.
      this.inMemory.set(id, record);
    }
    const isNew = !(id in this.records.value);
    this.records.value = { ...this.records.value, [id]: record };
    if (isNew || record.text.length > MOST_IN_ALL / MOST_RECORDS) this.trim(id);
  }

  remove(id: string) {
    this.inMemory.delete(id);
    localStorage.removeItem(this.prefix + id);
    const { [id]: _, ...others } = this.records.value;
    this.records.value = others;
  }

  private tryToStore(id: string, json: string): boolean {
    if (json.length > LARGEST_RECORD) return false;
    try {
      localStorage.setItem(this.prefix + id, json);
      return true;
    } catch {
      return false;
    }
  }

  private trim(spared?: string) {
    const newestFirst = Object.entries(this.records.value).sort(([, a], [, b]) => b.at - a.at);
    let size = 0;
    for (const [place, [id]] of newestFirst.entries()) {
      size += localStorage.getItem(this.prefix + id)?.length ?? 0;
      if (id !== spared && (place >= MOST_RECORDS || size > MOST_IN_ALL)) this.remove(id);
    }
  }

  private reload() {
    const records = Object.fromEntries(this.inMemory);
    for (const key of Object.keys(localStorage)) {
      const id = key.slice(this.prefix.length);
      const record = key.startsWith(this.prefix) && this.get(id);
      if (record) records[id] = record;
    }
    this.records.value = records;
  }
}
