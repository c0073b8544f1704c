// What kind of thing a changed file is, on each side.
import type { ChangedFile } from "../../wire";

export const EXECUTABLE = "100755";
export const LINK = "120000";
const SUBMODULE = "160000";

export function kindOf(mode: string): string {
  return mode === LINK ? "symbolic link" : mode === SUBMODULE ? "submodule" : "file";
}

export function isNew(file: ChangedFile): boolean {
  return file.status === "added" || file.status === "untracked";
}

/** Whether a side with this mode has content of its own to show. */
export function isRegular(mode: string | undefined): boolean {
  return !mode || kindOf(mode) === "file";
}

/** Whether there is a file to open after the change. git leaves one for most conflicts. */
export function canOpen(file: ChangedFile): boolean {
  const isGone = file.conflict ? file.conflict_kind === "both deleted" : file.status === "deleted";
  return !isGone && !file.withheld && isRegular(file.new_mode) && !file.path.endsWith("/");
}

/** Whether the diff may leave out lines that both sides have. */
export function mayHaveContext(file: ChangedFile): boolean {
  const hasBothSides = file.status === "modified" || file.status === "renamed";
  return hasBothSides && !file.truncated && isRegular(file.old_mode) && isRegular(file.new_mode);
}
