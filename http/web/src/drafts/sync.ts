// Keeps a tab's copy of a draft in step with crook's. Only changed items are sent, each with the
// version that it replaces, so that no tab overwrites what it has not seen.
import { Store } from "../page/store";
import { newKey } from "../requestKeys";
import type { DraftChange, DraftItem, DraftUpdate, DraftView } from "../wire";
import { type Content, contentOf, contentsOf, type Lists, withChanges } from "./items";
import { Outbox, type Unsaved } from "./outbox";
import type { Shelf } from "./shelf";

const AFTER_TYPING = 200;
const LOOK_AGAIN = 2000;
const LOOK_AFTER_FAILURE = 10_000;
const MAX_SEEN = 20;

export type Exchange = (update: DraftUpdate) => Promise<DraftView>;

export interface DraftState {
  /** crook's, with this browser's unsaved changes. */
  items: DraftItem[];
  /** crook's last answer, if there has been one. */
  view?: DraftView;
  /** Why the last exchange failed. */
  error?: string;
  /** Says that something is not saved, why, and where it is kept meanwhile. */
  warning?: string;
  /** Rises when something other than this tab changes what would be sent. */
  outsideChanges: number;
}

/** What would be sent, except how often each error was logged. */
const outlineOf = (items: DraftItem[]) =>
  items
    .map((item) => `${item.id} ${item.error ? "" : item.version}`)
    .sort()
    .join();

export class DraftSync {
  readonly state = new Store<DraftState>({ items: [], outsideChanges: 0 });
  private readonly outbox: Outbox;
  private readonly writer = newKey().slice(0, 12);
  private readonly stopping = new AbortController();
  private readonly written = new WeakSet<DraftItem>();
  private changes = 0;
  private saved: DraftItem[] = [];
  private view?: DraftView;
  private error?: string;
  private timer?: ReturnType<typeof setTimeout>;
  private due = 0;
  private isShown = true;
  private running?: Promise<void>;

  /** Without `draftId`, the first answer says which draft it is. That holds for the tab's life. */
  constructor(
    private readonly exchange: Exchange,
    shelf: Shelf,
    private draftId?: string,
  ) {
    this.outbox = new Outbox(shelf);
  }

  async start() {
    await this.outbox.adopt();
    const { signal } = this.stopping;
    const onVisibility = () => (document.hidden ? this.saveAtOnce() : this.schedule(0));
    document.addEventListener("visibilitychange", onVisibility, { signal });
    addEventListener("pagehide", () => this.saveAtOnce(), { signal });
    addEventListener("online", () => this.schedule(0), { signal });
    this.show();
    this.schedule(0);
  }

  /** While the draft is not on show, it is not read. What is unsaved is still tried. */
  setShown(isShown: boolean) {
    this.isShown = isShown;
    this.schedule(0);
  }

  stop() {
    this.setShown(false);
    this.stopping.abort();
    this.saveAtOnce();
  }

  /** Gives whether all of them are safe on the shelf. */
  async carryOver(changes: DraftChange[]): Promise<boolean> {
    const shelved = await Promise.all(changes.map((change) => this.outbox.add({ change })));
    this.show();
    return shelved.every(Boolean);
  }

  /** Makes these the draft's contents. An item has changed if it is another object. */
  replace(lists: Lists) {
    const shown = new Map(this.state.value.items.map((item) => [item.id, item]));
    const before = this.changes;
    for (const content of contentsOf(lists)) {
      const old = shown.get(content.id);
      shown.delete(content.id);
      if (!old || contentOf(old) !== contentOf(content)) this.record(content, old);
    }
    for (const old of shown.values()) this.record({ id: old.id }, old);
    if (this.changes === before) return;
    this.show();
    this.schedule(AFTER_TYPING);
  }

  /** One that has been changed since is not removed. */
  remove(items: DraftItem[]) {
    for (const old of items) this.record({ id: old.id }, old);
    this.show();
    this.schedule(0);
  }

  /** Saves what is unsaved, and reads what is new. It never throws. */
  async refresh() {
    while (this.running) await this.running;
    this.running = this.round().finally(() => {
      this.running = undefined;
    });
    await this.running;
  }

  /** What a send must say of the items that are shown now, once crook has them. */
  async toSend(): Promise<{ draftId: string; draftVersions: Record<string, string> }> {
    const { items } = this.state.value;
    if (!this.draftId || this.own().length) await this.refresh();
    const unsaved = this.own().filter(({ change }) => !change.item.error);
    if (!this.draftId || unsaved.length) {
      throw new Error(this.error ?? unsaved[0]?.refusal ?? "It is still being saved. Try again.");
    }
    const versions = items.filter((item) => !item.error).map((item) => [item.id, item.version]);
    return { draftId: this.draftId, draftVersions: Object.fromEntries(versions) };
  }

  /** Whether it was written in this tab. Its version cannot tell: any writer can claim a name. */
  wrote(item: DraftItem): boolean {
    return this.written.has(item);
  }

  private own(): Unsaved[] {
    return this.outbox.all.filter(({ draftId }) => !this.draftId || draftId === this.draftId);
  }

  private record(content: Content, old?: DraftItem) {
    const earlier = old && this.outbox.find(old);
    const seen = [...(earlier?.change.seen ?? []), ...(old ? [old.version] : [])]
      .filter((version) => !version.startsWith(`${this.writer}.`))
      .slice(-MAX_SEEN);
    const item = { ...content, version: `${this.writer}.${++this.changes}` };
    this.written.add(item);
    void this.outbox.add({ change: { item, seen }, draftId: earlier?.draftId ?? this.draftId });
    if (earlier) this.outbox.remove(earlier);
  }

  private schedule(delay: number) {
    if (this.timer && this.due <= Date.now() + delay) return;
    clearTimeout(this.timer);
    this.due = Date.now() + delay;
    this.timer = setTimeout(() => {
      this.timer = undefined;
      const isWatched = this.isShown && !document.hidden;
      if (isWatched || this.own().length) void (this.running ?? this.refresh());
    }, delay);
  }

  /** For a tab that may be closing, so it does not wait for a request that is under way. */
  private saveAtOnce() {
    this.outbox.shelveAgain();
    if (this.own().length) this.saveOwn().catch(() => {});
  }

  private async round() {
    const isUntried = (entry: Unsaved) => !entry.refusal;
    try {
      const waiting = this.own();
      do await this.saveOwn();
      while (this.own().some((entry) => isUntried(entry) && waiting.includes(entry)));
      this.error = undefined;
    } catch (error) {
      this.error = error instanceof Error ? error.message : String(error);
      this.outbox.shelveAgain();
    }
    if (!this.error) await this.saveOthers().catch(() => {});
    this.show();
    const hasMore = this.own().some(isUntried);
    if (this.error) this.schedule(hasMore ? LOOK_AGAIN : LOOK_AFTER_FAILURE);
    else this.schedule(hasMore ? AFTER_TYPING : LOOK_AGAIN);
  }

  private async saveOwn() {
    const { draftId } = this;
    const batch = this.outbox.batch(draftId);
    const changes = batch.map(({ change }) => change);
    const view = await this.exchange({ changes, draftId, revision: this.view?.revision });
    const kept = this.confirm(batch, view);
    if (view.id === this.view?.id && view.revision < this.view.revision) return;
    // The objects that are shown stay, since an editor may be holding one.
    const shown = this.state.value.items;
    const asShown = (item: DraftItem) =>
      shown.find(({ id, version }) => id === item.id && version === item.version) ?? item;
    this.saved = view.items?.map(asShown) ?? withChanges(this.saved, kept);
    this.view = { reviewed: this.view?.reviewed, ...view };
    this.draftId = view.id;
    for (const entry of this.outbox.all) {
      if (entry.draftId !== view.id && (!entry.draftId || entry.draftId === draftId)) {
        entry.draftId = view.id;
        void this.outbox.add(entry);
      }
    }
    this.show(true);
  }

  /** What a tab left for another draft, such as that of the tree which had this address before. */
  private async saveOthers() {
    const others = new Set(this.outbox.all.map((entry) => entry.draftId));
    others.delete(this.draftId);
    for (const draftId of others) {
      const batch = this.outbox.batch(draftId);
      const changes = batch.map(({ change }) => change);
      this.confirm(batch, await this.exchange({ changes, draftId }));
    }
  }

  /** Gives the changes that crook kept. */
  private confirm(batch: Unsaved[], { refused }: DraftView): DraftChange[] {
    for (const entry of batch) entry.refusal = refused[entry.change.item.version];
    const kept = batch.filter((entry) => !entry.refusal);
    for (const entry of kept) this.outbox.remove(entry);
    return kept.map(({ change }) => change);
  }

  private show(isFromCrook = false) {
    const { view, error } = this;
    const unsaved = this.own();
    const before = this.state.value;
    const items = withChanges(
      this.saved,
      unsaved.map(({ change }) => change),
    );
    const why = unsaved.length ? (error ?? unsaved.find((one) => one.refusal)?.refusal) : undefined;
    const place = this.outbox.isShelved ? "in this browser" : "only while this tab is open";
    const isNews = isFromCrook && before.view && outlineOf(items) !== outlineOf(before.items);
    this.state.value = {
      items,
      view,
      error,
      warning: why && `Not saved yet. ${why} It is kept ${place}, and tried again.`,
      outsideChanges: before.outsideChanges + (isNews ? 1 : 0),
    };
  }
}
