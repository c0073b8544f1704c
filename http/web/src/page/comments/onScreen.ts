// What is drawn at present, so that a comment with no line or no file to go under is shown elsewhere.
import { useLayoutEffect } from "preact/hooks";
import { Store } from "../store";

/** The ids of the comments that are under their lines. */
export const underLines = new Store<string[]>([]);
/** The ids of those that an open file shows, under their lines or at its top. */
export const inFiles = new Store<string[]>([]);

export function useListedIn(list: Store<string[]>, id: string) {
  useLayoutEffect(() => {
    list.value = [...list.value, id];
    return () => {
      list.value = list.value.toSpliced(list.value.indexOf(id), 1);
    };
  }, [list, id]);
}
