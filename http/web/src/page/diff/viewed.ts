// Which changes this browser has marked as viewed.
// Each mark has a key of its own in localStorage, so two tabs never write over each other.
import type { ChangedFile } from "../../wire";
import { Store, useStore } from "../store";
import { toast } from "../ui/Sheet";

const PREFIX = "crook.viewed ";
const MOST_MARKS = 3000;

function storedKeys(): Set<string> {
  return new Set(Object.keys(localStorage).filter((key) => key.startsWith(PREFIX)));
}

const marks = new Store(storedKeys());
addEventListener("storage", ({ key }) => {
  if (key === null || key.startsWith(PREFIX)) marks.value = storedKeys();
});

function keyOf(root: string, file: ChangedFile): string {
  return PREFIX + JSON.stringify([root, file.path, file.version]);
}

function makeRoom() {
  const keys = storedKeys();
  if (keys.size < MOST_MARKS) return;
  const dated = [...keys].map((key) => ({ key, time: Number(localStorage.getItem(key)) }));
  const newestFirst = dated.sort((a, b) => b.time - a.time);
  for (const { key } of newestFirst.slice(MOST_MARKS - 1)) localStorage.removeItem(key);
}

export function setViewed(root: string, file: ChangedFile, isViewed: boolean) {
  try {
    if (isViewed) {
      makeRoom();
      localStorage.setItem(keyOf(root, file), String(Date.now()));
    } else localStorage.removeItem(keyOf(root, file));
  } catch {
    toast("This browser has no room to keep the mark.");
  }
  marks.value = storedKeys();
}

/** Gives a function that says whether a file, as it is changed now, has been marked. */
export function useViewed(root: string): (file: ChangedFile) => boolean {
  const keys = useStore(marks);
  return (file) => keys.has(keyOf(root, file));
}
