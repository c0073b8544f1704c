"""A work tree's uncommitted files: which they are, whether they changed, and a tree with them."""

import os
import stat
import time
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import attrs
import trio

from crook.actors.adapters.git.objects import (
    TREE,
    Node,
    Object,
    folders_of,
    parse_nodes,
    trees_with,
)
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.runner import MAX_OUTPUT, Git, GitError
from crook.actors.adapters.git.scratch_index import PLAIN_INDEX, Entry, index_of
from crook.actors.adapters.git.scratch_repo import TOO_LARGE, ScratchRepo
from crook.actors.adapters.git.status import UNTRACKED, Change
from crook.bus.facts.clashes import Edit

MAX_UNCOMMITTED = 2000
MAX_HASHED = 1024 * 1024  # A larger file is known by its size and time.
COARSEST_CLOCK = 2 * 10**9  # Of file systems, in nanoseconds.
FOLDERS_AT_ONCE = 500
# A refusal to convert line ends is for whoever commits.
STAGING = (*PLAIN_INDEX, "-c", "core.safecrlf=false", "-c", "core.looseCompression=0")


class Stamp(NamedTuple):
    """A file as it was read."""

    content: Node  # The id that its bytes have as a blob, or something else that changes with them.
    size: int
    changed_at: int
    is_settled: bool  # Any later write will give it another time.


def edits_in(changes: Collection[Change]) -> dict[str, Edit] | None:
    """What `git commit` would record after `git add --all`. None if that is too much to keep."""
    if len(changes) > MAX_UNCOMMITTED:
        return None
    edits: dict[str, Edit] = {one.old_path: "deleted" for one in changes if "R" in one.code}
    # A path that is both deleted and untracked is on the disk, so those come last.
    for code, path, _ in sorted(changes, key=lambda change: change.code == UNTRACKED):
        if "D" in code:
            edits[path] = "deleted"
        elif not path.endswith("/"):
            is_new = path not in edits and not set(code).isdisjoint("?ARC")
            edits[path] = "added" if is_new else "modified"
    return edits


def read_stamps(
    root: str, paths: Iterable[str], before: Mapping[str, Stamp | None], like: str
) -> dict[str, Stamp | None]:
    """Each file's stamp, or None if it is gone. `before` spares some reads. Reads the disk."""
    return {path: _stamp(os.path.join(root, path), before.get(path), like) for path in paths}


def _stamp(path: str, before: Stamp | None, like: str) -> Stamp | None:
    try:
        now, status = time.time_ns(), os.lstat(path)
        size, changed_at = status.st_size, status.st_ctime_ns
        if stat.S_ISDIR(status.st_mode):  # A submodule, whose commit can move with no trace here.
            return Stamp(Node(TREE, str(now)), 0, changed_at, is_settled=False)
        if before and before.is_settled and (before.size, before.changed_at) == (size, changed_at):
            return before
        mode = "100755" if status.st_mode & stat.S_IXUSR else "100644"
        if stat.S_ISLNK(status.st_mode):
            mode, name = "120000", Object("blob", os.fsencode(os.readlink(path))).id_like(like)
        elif stat.S_ISREG(status.st_mode) and size <= MAX_HASHED:
            with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                name = Object("blob", file.read(MAX_HASHED)).id_like(like)
        else:
            name = f"{status.st_ino} {size} {changed_at}"
    except OSError:
        return None
    return Stamp(Node(mode, name), size, changed_at, now - changed_at > COARSEST_CLOCK)


def is_as_stamped(root: str, files: Mapping[str, Stamp | None]) -> bool:
    """Whether none of these files has been written since its stamp. Reads the disk."""
    try:
        return all(
            os.lstat(os.path.join(root, path)).st_ctime_ns == stamp.changed_at
            for path, stamp in files.items()
            if stamp
        )
    except OSError:
        return False


async def read_folders(git: Git, head: str, paths: Iterable[str]) -> dict[str, Node]:
    """What a commit has in its root, and in each folder on the way to these paths."""
    folders = [".", *sorted({f"{folder}/" for path in paths for folder in folders_of(path)})]
    nodes: dict[str, Node] = {}
    for start in range(0, len(folders), FOLDERS_AT_ONCE):
        some = folders[start : start + FOLDERS_AT_ONCE]
        listing = await git.read("ls-tree", "-z", "-t", head, "--", *some)
        nodes |= await trio.to_thread.run_sync(parse_nodes, listing)
    return nodes


async def emptied_folders(git: Git, head: str, deleted: Collection[str]) -> set[str]:
    """The folders of a commit that have nothing left without these files."""
    folders = {folder for path in deleted for folder in folders_of(path)}
    if not folders:
        return folders
    nodes = await read_folders(git, head, deleted)
    left = (path for path in nodes if path not in deleted and path not in folders)
    for parent in {os.path.dirname(path) for path in left}:
        folders.difference_update((parent, *folders_of(parent)))
    return folders


async def stage(
    scratch: ScratchRepo, repo: OpenRepo, head: str, files: Mapping[str, Stamp | None]
) -> str:
    """Make in the scratch repo the tree of a commit with these files as they are on the disk.

    git itself stores them, so line ends, filters and modes come out as `git add` would have them.
    """
    if not files:
        return head
    present = {path: stamp for path, stamp in files.items() if stamp}
    if sum(stamp.size for stamp in present.values()) > MAX_OUTPUT:
        raise GitError(TOO_LARGE)
    nodes = await read_folders(repo.git, head, files)
    stored = await _store(scratch, repo, present, nodes) if present else {}
    changes = {path: stored.get(path) for path in files}
    tree, made = await trio.to_thread.run_sync(trees_with, nodes, changes, head)
    await scratch.add(made)
    return tree


async def _store(
    scratch: ScratchRepo, repo: OpenRepo, paths: Collection[str], committed: Mapping[str, Node]
) -> dict[str, Node]:
    """Store these files as blobs. git looks at their committed forms to decide on line ends."""
    old = {path: node for path in paths if (node := committed.get(path)) and node.mode != TREE}
    await scratch.copy(repo.git, (node.object_id for node in old.values() if node.is_blob))
    index = scratch.new_name()
    if old:
        entries = [Entry(path, *node) for path, node in old.items()]
        await scratch.directory.write({index: await trio.to_thread.run_sync(index_of, entries)})
    git = scratch.writing_here(repo.git, index)
    git = attrs.evolve(git, overrides=(*git.overrides, *STAGING))
    names = b"".join(os.fsencode(path) + b"\0" for path in paths)
    await git.feed(names, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
    rows = (row.partition("\t") for row in (await git.read("ls-files", "-s", "-z")).split("\0"))
    stored = {path: Node(*meta.split()[:2]) for meta, _, path in rows if path}
    scratch.note(node.object_id for node in stored.values() if node.is_blob)
    return stored
