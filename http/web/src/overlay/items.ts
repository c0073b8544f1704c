// Writing to the tray as the person types. An item is always found by its id, because another
// tab may change the tray at any moment.
import { useRef, useState } from "preact/hooks";
import { useStore } from "../page/store";
import { newKey } from "../requestKeys";
import type { PageNote, Selection } from "../wire";
import { edit, tray } from "./tray";

interface Lists {
  selections: Selection;
  pageNotes: PageNote;
}

/** The person's own part of an item. */
export type Remarks = Required<Pick<Selection, "comment">> &
  Pick<Selection, "triage" | "styleChanges" | "textChange">;

const BLANK: Remarks = { comment: "" };

function itemsOf<List extends keyof Lists>(list: List): Lists[List][] {
  return tray.value[list] as Lists[List][];
}

export function findItem<List extends keyof Lists>(list: List, id?: string) {
  return itemsOf(list).find((item) => id && item.id === id);
}

export function removeItem(list: keyof Lists, id?: string) {
  if (findItem(list, id)) edit({ [list]: itemsOf(list).filter((item) => item.id !== id) });
}

/** Does nothing if the item has gone. */
function patchItem<List extends keyof Lists>(
  list: List,
  id: string | undefined,
  part: Partial<Lists[List]>,
) {
  if (!findItem(list, id)) return;
  edit({ [list]: itemsOf(list).map((item) => (item.id === id ? { ...item, ...part } : item)) });
}

function remarksOf({
  comment = "",
  triage,
  styleChanges,
  textChange,
}: Partial<Selection>): Remarks {
  return { comment, triage, styleChanges, textChange };
}

export function hasEdits({ styleChanges, textChange }: Partial<Remarks>): boolean {
  return Boolean(styleChanges?.length || textChange);
}

function isBlank(remarks: Remarks): boolean {
  return !remarks.comment.trim() && !hasEdits(remarks);
}

/**
 * One item under edit: a new one, or that with `existingId`. It is in the tray whenever it says
 * something. If it is sent or removed elsewhere, the editor empties and what follows is a new item.
 */
export function useItem<List extends keyof Lists>(list: List, existingId?: string) {
  useStore(tray);
  const id = useRef(existingId);
  const [unsaid, setUnsaid] = useState(BLANK); // Tags and spaces, until there is more.
  const item = findItem(list, id.current);
  const remarks = item ? remarksOf(item) : unsaid;

  return {
    id: item?.id,
    remarks,
    isBlank: isBlank(remarks),
    /** `subject` is what the remarks are about, in case this makes the item. */
    write(next: Remarks, subject: Partial<Lists[List]>) {
      setUnsaid(isBlank(next) ? next : BLANK);
      if (isBlank(next)) return removeItem(list, id.current);
      if (findItem(list, id.current))
        return patchItem(list, id.current, next as Partial<Lists[List]>);
      id.current = newKey();
      edit({ [list]: [...itemsOf(list), { ...subject, ...next, id: id.current }] });
    },
    /** The item as it is now, which may be long after the render. */
    current: () => findItem(list, id.current),
    patch: (part: Partial<Lists[List]>) => patchItem(list, id.current, part),
    /** Leaves it in the tray as it is, and begins another. */
    leave() {
      id.current = undefined;
    },
    discard: () => removeItem(list, id.current),
  };
}
