// What a change is, in words, where its lines do not say it all.
import type { ChangedFile } from "../../wire";
import { EXECUTABLE, isNew, isRegular, kindOf } from "./kinds";
import type { Parsed } from "./parse";

function modeNote({ old_mode: old, new_mode: now }: ChangedFile): string | undefined {
  if (old && now && old !== now) {
    if (kindOf(old) !== kindOf(now)) return `Was a ${kindOf(old)}, and is now a ${kindOf(now)}.`;
    const verb = now === EXECUTABLE ? "Made executable" : "No longer executable";
    return `${verb} (${old.slice(-3)} → ${now.slice(-3)}).`;
  }
  const mode = now ?? old;
  if (mode && !isRegular(mode)) return `A ${kindOf(mode)}.`;
  return !old && now === EXECUTABLE ? "Executable." : undefined;
}

function endingsNote(file: ChangedFile, { deleted, added }: Parsed["endings"]): string | undefined {
  if (isNew(file) && added === "CRLF") return "Its lines end in CRLF.";
  if (deleted && added && deleted !== added) return `Line endings: ${deleted} → ${added}.`;
}

/** The conflicts that git writes no markers for. */
function conflictNote({ conflict_kind: kind = "", binary }: ChangedFile): string | undefined {
  if (kind === "both deleted") return "Each side renamed or deleted it.";
  if (kind.startsWith("deleted by"))
    return "One side deleted it, and the other changed or renamed it.";
  if (kind.startsWith("added by")) return "Only one side has it under this name.";
  return kind && binary ? "The two sides differ, and git cannot merge them." : undefined;
}

/** Why a text file has no lines in its diff, unless another note has said so. */
function emptyNote(file: ChangedFile): string | undefined {
  if (file.withheld) return "It is untracked in a private folder, so crook does not read it.";
  if (file.staged_only) return "Its change is staged, but has been undone in the work tree.";
  if (file.renamed_to) return `Renamed to ${file.renamed_to}, where its lines are.`;
  if (file.path.endsWith("/")) return "A git repo of its own, which this one does not track.";
  if (file.conflict)
    return conflictNote(file) ? undefined : "It has no conflict markers, and waits for git add.";
  if (!isRegular(file.new_mode ?? file.old_mode)) return undefined;
  if (file.old_path) return "Its content is the same.";
  if (isNew(file)) return "A new, empty file.";
  if (file.status === "deleted") return "An empty file, deleted.";
  return file.old_mode === file.new_mode
    ? "git lists it, but finds no line that differs."
    : undefined;
}

/** `isDrawn` says that the file is shown as an image. */
export function notesOn(
  file: ChangedFile,
  { blocks, endings }: Parsed,
  isDrawn: boolean,
): string[] {
  const isEmpty = !file.binary && !file.truncated && !blocks.flat().length;
  return [
    file.old_path && `${file.status === "added" ? "Copied" : "Renamed"} from ${file.old_path}.`,
    modeNote(file),
    endingsNote(file, endings),
    file.binary && !isDrawn && `A binary file, ${isNew(file) ? "added" : file.status}.`,
    conflictNote(file),
    isEmpty && emptyNote(file),
    file.inside && "The files that are changed in it follow.",
  ].filter((note) => typeof note === "string");
}
