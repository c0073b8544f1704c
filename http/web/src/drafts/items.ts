// A review as the items of a draft, and back.
import { hash } from "../hash";
import { newKey } from "../requestKeys";
import type { DraftChange, DraftItem, Review } from "../wire";

export type Lists = Omit<Review, "url">;
export type Content = Omit<DraftItem, "version">;

export const contentOf = (item: Content) => item.selection ?? item.note ?? item.error;

export function listsOf(items: DraftItem[]): Lists {
  return {
    selections: items.flatMap((item) => item.selection ?? []),
    pageNotes: items.flatMap((item) => item.note ?? []),
    consoleErrors: items.flatMap((item) => item.error ?? []),
  };
}

/** A comment that has no id is given one, in place. An error is known by its message. */
export function contentsOf({ selections, pageNotes, consoleErrors }: Lists): Content[] {
  for (const comment of [...selections, ...pageNotes]) comment.id ??= newKey();
  return [
    ...selections.map((selection) => ({ id: selection.id as string, selection })),
    ...pageNotes.map((note) => ({ id: note.id as string, note })),
    ...consoleErrors.map((error) => ({ id: `error-${hash(error.message, 16)}`, error })),
  ];
}

export function withChanges(items: DraftItem[], changes: DraftChange[]): DraftItem[] {
  const byId = new Map(items.map((item) => [item.id, item]));
  for (const { item } of changes) {
    if (contentOf(item)) byId.set(item.id, item);
    else byId.delete(item.id);
  }
  return [...byId.values()];
}

/**
 * A tray as release 01b8b9b kept it, with ids that come from its content, so that two tabs carry
 * it over once. If it was `saved`, crook looks for its draft, which may have been sent.
 */
export function changesOfReleased(tray: Partial<Lists> & { saved?: boolean }): DraftChange[] {
  const { selections = [], pageNotes = [], consoleErrors = [], saved } = tray;
  for (const [at, comment] of [...selections, ...pageNotes].entries()) {
    comment.id ??= `released-${at}-${hash(JSON.stringify(comment), 16)}`;
  }
  return contentsOf({ selections, pageNotes, consoleErrors }).map((content, at) => ({
    item: { ...content, version: `${saved ? "saved" : "released"}.${at}` },
    seen: [],
  }));
}
