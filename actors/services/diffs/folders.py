"""The files of a work tree as git sees them, one folder at a time."""

import os
from functools import partial
from typing import Literal

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.services.diffs import reach
from crook.actors.services.diffs.patches import shown_path
from crook.actors.services.diffs.records import GITLINK
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape
from crook.actors.support.threads import in_thread

MAX_ENTRIES = 2000

EntryKind = Literal["file", "folder"]


@shape
class FolderEntry:
    """A file or a folder. A submodule is a folder."""

    name: str
    kind: EntryKind


@shape
class Folder:
    """What is in a folder, folders first. `omitted` counts what there was no room to list."""

    folder: str
    entries: list[FolderEntry]
    omitted: Omittable[int] = OMITTED


def children(prefix: str, staged: str, others: str) -> dict[str, EntryKind]:
    """The names just under `prefix`, from `git ls-files -z` with --stage and with --others."""
    paths = [
        entry.partition("\t")[2] + ("/" if entry.startswith(GITLINK) else "")
        for entry in staged.split("\0")
    ]
    found: dict[str, EntryKind] = {}
    for path in (*paths, *others.split("\0")):
        name, slash, _ = path.removeprefix(prefix).partition("/")
        if name and path.startswith(prefix):
            found[name] = "folder" if slash else "file"
    return found


async def list_folder(reader: GitReader, repo: OpenRepo, folder: str) -> Folder:
    """The tracked files in a folder, and the untracked ones that are neither ignored nor private.

    Raises Invalid or NoFile.
    """
    place = await reach.in_work_tree(reader, repo, folder or ".")
    git, prefix = place.repo.git, f"{place.path}/" if place.path else ""
    within = ("--", prefix) if prefix else ()
    staged, others = await git.read("ls-files", "-z", "--stage", *within), ""
    if not place.private:
        others = await git.read("ls-files", "-z", "--others", "--exclude-standard", *within)
    if prefix and not staged and not others:
        raise reach.NoFile("There is no such folder.")
    entries = await in_thread(
        partial(_present, git.directory, prefix, staged, others), key=git.directory
    )
    omitted = omit_empty(len(entries[MAX_ENTRIES:]))
    return Folder(folder=folder.rstrip("/"), entries=entries[:MAX_ENTRIES], omitted=omitted)


def _present(root: str, prefix: str, staged: str, others: str) -> list[FolderEntry]:
    """The entries that are neither deleted nor outside a sparse checkout. Reads the disk."""
    entries = [
        FolderEntry(name=shown_path(name), kind=kind)
        for name, kind in children(prefix, staged, others).items()
        if os.path.lexists(os.path.join(root, prefix, name))
    ]
    return sorted(entries, key=lambda entry: (entry.kind == "file", entry.name))
