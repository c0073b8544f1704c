"""Whether a work tree's folder can be removed with nothing lost but its ignored files.

`git worktree remove` checks less. It deletes ignored repos, edits that the index is told to
overlook, and under `status.showUntrackedFiles=no` untracked files.
"""

import os
from collections.abc import Mapping, Set
from functools import partial
from typing import NamedTuple

import trio

from crook.actors.adapters.git.cleanup.folder import WALK_DEADLINE, Contents, Obstacle, Walk
from crook.actors.adapters.git.cleanup.locks import LOCK, AgentLock, read_lock
from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.status import SUBMODULES, parse_status
from crook.actors.support.text import counted
from crook.actors.support.threads import in_thread

# The names in a tree's own git directory whose change calls for a new inspection.
MODULES, PLACE = "modules", "gitdir"
STATE_FILES = frozenset({LOCK, MODULES, PLACE, "index"})
GITLINK = "160000"
MAX_OVERLOOKED = 5000
HASHED_AT_ONCE = 200
MAX_BLIND_SPOTS = 50


class Inspection(NamedTuple):
    """What was found in a tree that can be removed."""

    contents: Contents  # The ignored files that would go.
    blind_spots: Set[str]  # Folders with files whose changes `git status` would not show.
    lock: AgentLock | None  # For the caller to check, which knows what runs in the panes.


def uncommitted(count: int) -> str:
    return f"it has {counted(count, 'uncommitted change')}."


async def inspect(repo: OpenRepo) -> Inspection:
    """Check all of a tree. Raises Obstacle, GitError or DiskTimeout."""
    git, root = repo.git, repo.location.root
    lock = await in_thread(partial(read_lock, repo.location.git_dir), key=root)
    await in_thread(partial(_check_git_dir, repo.location), key=root)
    options = ("--untracked-files=all", "--ignored=matching", SUBMODULES)
    listing = await git.read("status", "--porcelain=v1", "-z", *options)
    status = await trio.to_thread.run_sync(parse_status, listing, abandon_on_cancel=True)
    if status.nested:
        nested = min(status.nested)
        raise Obstacle(f"{nested} is a repo or a work tree of its own.", f"{root}/{nested}")
    if status.changes:
        first = os.path.dirname(os.path.join(root, status.changes[0].path))
        raise Obstacle(uncommitted(len(status.changes)), first)
    index = await git.read("ls-files", "--stage", "-v", "-z")
    submodules, overlooked = await in_thread(partial(_read_index, root, index), key=root)
    await _check_overlooked(repo, overlooked)
    walk = Walk(root, status.ignored, submodules)
    contents = await in_thread(walk.run, key=("walk", root), within=WALK_DEADLINE + 5)
    blind = {os.path.dirname(os.path.join(root, path)) for path in overlooked}
    if not repo.config.shows_untracked:
        blind.add(root)
    return Inspection(contents, frozenset(sorted(blind)[:MAX_BLIND_SPOTS]), lock)


def _check_git_dir(location: Location) -> None:
    """Reads the disk."""
    if os.path.isdir(os.path.join(location.git_dir, MODULES)):
        raise Obstacle("git removes no work tree in which submodules have been checked out.")
    try:
        with open(os.path.join(location.git_dir, PLACE), "rb") as file:
            recorded = os.path.join(location.git_dir, os.fsdecode(file.read(8192)).rstrip("\n"))
        is_in_place = os.path.samefile(os.path.dirname(recorded), location.root)
    except (OSError, ValueError):
        is_in_place = False
    if not is_in_place:
        raise Obstacle("git knows this work tree by another folder. Try `git worktree repair`.")


def _read_index(root: str, listing: str) -> tuple[set[str], dict[str, str]]:
    """The submodules, and the blob of each file here that git assumes unchanged. Reads the disk."""
    submodules, overlooked = set(), {}
    for entry in listing.split("\0")[:-1]:
        meta, _, path = entry.partition("\t")
        tag, mode, blob, _ = meta.split()
        if mode == GITLINK:
            submodules.add(path)
        elif tag != "H" and os.path.lexists(os.path.join(root, path)):
            overlooked[path] = blob
    return submodules, overlooked


async def _check_overlooked(repo: OpenRepo, blobs: Mapping[str, str]) -> None:
    """Raise Obstacle if a file that is skip-worktree or assume-unchanged has been edited."""
    if len(blobs) > MAX_OVERLOOKED:
        raise Obstacle(f"git is told to overlook edits to {len(blobs)} files, too many to check.")
    paths = list(blobs)
    for start in range(0, len(paths), HASHED_AT_ONCE):
        batch = paths[start : start + HASHED_AT_ONCE]
        hashes = (await repo.git.read("hash-object", "--", *batch)).split()
        for path, found in zip(batch, hashes, strict=True):
            if found != blobs[path]:
                folder = os.path.dirname(os.path.join(repo.location.root, path))
                raise Obstacle(f"{path} has edits that git is told to overlook.", folder)
