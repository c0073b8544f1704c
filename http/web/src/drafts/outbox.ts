// The changes that crook has not confirmed. Each is also on the shelf, for the next tab to send.
import type { DraftChange, DraftItem } from "../wire";
import type { Shelf } from "./shelf";

const START = "unsaved.";
const VERSION = /^[a-z0-9]{1,32}\.[0-9]{1,12}$/;
const MAX_BATCH = 100;
const SMALL_BODY = 16_000;
/** In bytes, a little under what crook takes in one request. */
const LARGEST_CHANGE = 2_000_000;
const TOO_LARGE = "A drawing is too large. Remove it, and draw it in parts.";

export interface Unsaved {
  change: DraftChange;
  /** Absent until crook has said which draft the tab has. */
  draftId?: string;
  refusal?: string;
}

/** Requests that are to outlive their tab may have 64 KB in all, with the page's own. */
export const canOutliveTab = (body: string) => new Blob([body]).size < 2 * SMALL_BODY;

const nameOf = ({ id, version }: DraftItem) => `${START}${id}.${version}`;

/** The page's own scripts can write to the shelf too. */
function isUnsaved(value: unknown): value is Unsaved {
  const { item, seen } = (value as Unsaved | null)?.change ?? {};
  return typeof item?.id === "string" && VERSION.test(item.version) && Array.isArray(seen);
}

export class Outbox {
  private entries = new Map<string, Unsaved>();
  /** Whether the shelf took the last change. */
  isShelved = true;

  constructor(private readonly shelf: Shelf) {}

  get all(): Unsaved[] {
    return [...this.entries.values()];
  }

  /** Takes over what other tabs left. It does no harm if they still send it themselves. */
  async adopt() {
    const left = (await this.shelf.read(START)).map(([, value]) => value).filter(isUnsaved);
    const version = (entry: Unsaved) => entry.change.item.version;
    left.sort((a, b) => version(a).localeCompare(version(b), "en", { numeric: true }));
    for (const entry of left) this.entries.set(nameOf(entry.change.item), entry);
  }

  find(item: DraftItem): Unsaved | undefined {
    return this.entries.get(nameOf(item));
  }

  async add(entry: Unsaved): Promise<boolean> {
    this.entries.set(nameOf(entry.change.item), entry);
    this.isShelved = await this.shelf.write(nameOf(entry.change.item), entry);
    return this.isShelved;
  }

  remove({ change }: Unsaved) {
    this.entries.delete(nameOf(change.item));
    void this.shelf.write(nameOf(change.item));
  }

  /** The app may have cleared its storage. */
  shelveAgain() {
    for (const entry of this.all) void this.add(entry);
  }

  /** What to send next to a draft: some small changes, or one large one. */
  batch(draftId: string | undefined): Unsaved[] {
    const waiting = this.all.filter((entry) => entry.draftId === draftId);
    waiting.sort((a, b) => Number(Boolean(a.refusal)) - Number(Boolean(b.refusal)));
    const batch = [];
    let size = 0;
    for (const entry of waiting) {
      const text = JSON.stringify(entry.change);
      if (text.length > SMALL_BODY && new Blob([text]).size > LARGEST_CHANGE) {
        entry.refusal = TOO_LARGE;
        continue;
      }
      size += text.length;
      if (batch.length && (size > SMALL_BODY || batch.length === MAX_BATCH)) break;
      batch.push(entry);
    }
    return batch;
  }
}
