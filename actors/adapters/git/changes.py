"""Reads what `git status` would say, without letting git enter a submodule.

Each submodule is opened as a repo of its own instead, so that its programs are turned off too.
"""

import os
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import TypeVar

import attrs
import trio

from crook.actors.adapters.git.index import read_gitmodules, read_index, submodule_names
from crook.actors.adapters.git.location import Location, git_dir_at, locate
from crook.actors.adapters.git.repo import OpenRepo, open_repo
from crook.actors.adapters.git.runner import Git, GitError
from crook.actors.adapters.git.status import (
    SUBMODULES,
    UNTRACKED,
    Change,
    Submodule,
    TreeStatus,
    parse_status,
    prefixes,
)
from crook.actors.support.tasks import both
from crook.actors.support.threads import in_thread

T = TypeVar("T")

# An install before its .gitignore makes 100,000 changes, which would hold up the event loop.
MANY_PATHS = 2000
MAX_NESTING = 8
# "matching" names an ignored directory without entering it.
WITH_UNTRACKED = ("--untracked-files=all", "--ignored=matching")


async def read_status(repo: OpenRepo) -> TreeStatus:
    """Read the status of the whole tree. Raises GitError or DiskTimeout."""
    return await _read_whole(repo, untracked=repo.config.shows_untracked, depth=0)


async def update_status(
    repo: OpenRepo, before: TreeStatus, paths: Collection[str]
) -> tuple[TreeStatus, bool]:
    """Read these paths again. Returns the new status, and whether any of them has a change."""
    within = prefixes(paths)
    gitlinks = [path for path in before.gitlinks if f"{path}/".startswith(within)]
    untracked = repo.config.shows_untracked
    fresh = await _read_files(repo, paths, untracked=untracked)
    fresh = await _with_submodules(repo, fresh, gitlinks, untracked=untracked, depth=0)
    size = len(before.changes) + len(before.ignored) + len(fresh.changes)
    return await _compute(partial(before.updated, paths, fresh), size), bool(fresh.changes)


async def _compute(work: Callable[[], T], paths: int) -> T:
    """Do some work on this many paths, in a thread if they are many."""
    if paths < MANY_PATHS:
        return work()
    return await trio.to_thread.run_sync(work, abandon_on_cancel=True)


async def _read_whole(repo: OpenRepo, *, untracked: bool, depth: int) -> TreeStatus:
    files, index = await both(
        partial(_read_files, repo, (), untracked=untracked),
        partial(read_index, repo, with_tracked=not untracked),
    )
    status = attrs.evolve(files, gitlinks=index.gitlinks, tracked=index.tracked)
    return await _with_submodules(repo, status, status.gitlinks, untracked=untracked, depth=depth)


async def _read_files(repo: OpenRepo, paths: Collection[str], *, untracked: bool) -> TreeStatus:
    """Run `git status`, and leave out the repo's own work trees, which git calls untracked."""
    options = WITH_UNTRACKED if untracked else ("--untracked-files=no",)
    listing = await repo.git.read(
        "status", "--porcelain=v1", "-z", SUBMODULES, *options, "--", *paths
    )
    status = await _compute(partial(parse_status, listing), listing.count("\0"))
    if not status.nested:
        return status
    location = repo.location
    return await in_thread(partial(_without_own_trees, status, location), key=location.root)


def _without_own_trees(status: TreeStatus, location: Location) -> TreeStatus:
    """Reads the disk."""
    shared = os.path.realpath(location.common_dir)

    def is_own(path: str) -> bool:
        git_dir = git_dir_at(os.path.join(location.root, path)) or ""
        return git_dir == shared or os.path.dirname(git_dir) == f"{shared}/worktrees"

    own = frozenset(filter(is_own, status.nested))
    listed = {Change(UNTRACKED, f"{path}/") for path in own}
    changes = tuple(change for change in status.changes if change not in listed)
    return attrs.evolve(status, changes=changes, own_trees=own)


async def _with_submodules(
    repo: OpenRepo, status: TreeStatus, gitlinks: Collection[str], *, untracked: bool, depth: int
) -> TreeStatus:
    """Add what is inside these submodules, as far as the user has not told git to ignore it."""
    if not gitlinks:
        return status
    if depth >= MAX_NESTING:
        raise GitError(f"This repo's submodules are nested over {MAX_NESTING} deep.")
    own_settings = await _read_ignore_settings(repo)
    usual = repo.config.get("diff.ignoresubmodules", "none")
    usual = "untracked" if usual == "none" and not untracked else usual
    submodules, hidden = {}, set()
    for path in sorted(gitlinks):
        ignore = own_settings.get(path) or usual
        if ignore == "all":
            hidden.add(path)
        elif ignore != "dirty" and (inner := await _open_submodule(repo, path)):
            shown = ignore != "untracked" and inner.config.shows_untracked
            inside = await _read_whole(inner, untracked=shown, depth=depth + 1)
            submodules[path] = Submodule(inner, inside)
    changes = await _compute(partial(_marked, status, submodules, hidden), len(status.changes))
    return attrs.evolve(status, changes=changes, submodules=submodules)


def _marked(
    status: TreeStatus, submodules: Mapping[str, Submodule], hidden: Collection[str]
) -> tuple[Change, ...]:
    """The changes, with each submodule's second letter as git would give it."""
    letters = {path: "M" for path, inner in submodules.items() if inner.status.changes}
    changes = []
    for code, path, old_path in status.changes:
        letter = letters.pop(path, " " if path in hidden and code[1] in "MD" else code[1])
        changes.append(Change(code[0] + letter, path, old_path))
    changes += [Change(" M", path) for path in letters]
    return tuple(change for change in changes if change.code.strip())


async def _read_ignore_settings(repo: OpenRepo) -> dict[str, str]:
    """Each submodule's own `ignore` setting, by its path."""
    gitmodules = await read_gitmodules(repo)
    keys = {path: f"submodule.{name}.ignore" for path, name in submodule_names(gitmodules).items()}
    return {path: repo.config.get(key) or gitmodules.get(key) for path, key in keys.items()}


async def _open_submodule(repo: OpenRepo, path: str) -> OpenRepo | None:
    """Open a submodule, or return None if it is not checked out."""
    root = os.path.join(repo.location.root, path)
    if not await in_thread(partial(git_dir_at, root), key=repo.location.root):
        return None
    location = await locate(Git(repo.git.runner, root))
    is_there = location is not None and location.root == root
    return await open_repo(repo.git.runner, location) if location and is_there else None
