"""Which directories of a repo to watch."""

import os
from collections.abc import Iterable
from functools import partial

from crook.actors.adapters.git.location import Location, git_dir_at
from crook.actors.adapters.git.status import TreeStatus
from crook.actors.adapters.system.watches import WatchSet
from crook.actors.support.paths import lineage, relative
from crook.actors.support.threads import in_thread

WATCHED_REFS = ("refs/heads", "refs/remotes", "refs/tags")
BATCH = 500


def state_directories(location: Location) -> set[str]:
    """The directories that hold a repo's refs, index and markers. Reads the disk."""
    own = (os.path.join(location.git_dir, name) for name in ("reftable", "sequencer"))
    shared = (os.path.join(location.common_dir, name) for name in ("info", "refs", "reftable"))
    directories = {location.git_dir, location.common_dir, *own, *shared}
    for refs in WATCHED_REFS:
        directories.update(top for top, _, _ in os.walk(os.path.join(location.common_dir, refs)))
    return directories


def ways_to(files: Iterable[str]) -> dict[str, list[str]]:
    """For each file, and any that it links to, the paths from it up to a directory that exists.

    Reads the disk.
    """
    ways = {}
    for file in {path for named in files for path in (named, os.path.realpath(named))}:
        paths = lineage(os.path.normpath(file))
        end = next((at for at, path in enumerate(paths) if at and os.path.isdir(path)), 0)
        ways[file] = paths[: end + 1]
    return ways


def _list_children(
    directories: Iterable[str], root: str, status: TreeStatus
) -> tuple[list[str], dict[str, str]]:
    """List the subdirectories that count, and each inner repo's path by its git directories.

    Reads the disk.
    """
    children: list[str] = []
    repos: dict[str, str] = {}
    for directory in directories:
        try:
            with os.scandir(directory) as scan:
                entries = {e.name: e.is_dir(follow_symlinks=False) for e in scan}
        except OSError:
            continue
        if directory != root and ".git" in entries and (git_dir := git_dir_at(directory)):
            repos |= dict.fromkeys((git_dir, f"{git_dir}/info", f"{git_dir}/reftable"), directory)
        entries.pop(".git", None)
        found = (os.path.join(directory, name) for name in entries if entries[name])
        children += [path for path in found if _counts(path, root, status)]
    return children, repos


def _counts(directory: str, root: str, status: TreeStatus) -> bool:
    inside = relative(directory, root)
    return not inside or status.may_count(inside, is_directory=True)


async def watch_tree(
    watches: WatchSet, root: str, tops: Iterable[str], status: TreeStatus
) -> tuple[set[str], dict[str, str]]:
    """Watch each directory at or under `tops` that counts, and each inner repo's state.

    Returns all that were watched, and the inner repos. Raises WatchLimit or DiskTimeout.
    """
    watched: set[str] = set()
    repos: dict[str, str] = {}
    queue = [top for top in tops if _counts(top, root, status)]
    while queue:
        batch, queue = queue[-BATCH:], queue[:-BATCH]
        # Watch first and list second, so that nothing can appear unseen between the two.
        added = await watches.add(batch, root)
        watched.update(added)
        children, inner = await in_thread(partial(_list_children, added, root, status), key=root)
        queue += children
        repos |= inner
    watched.update(await watches.add(repos.keys(), root))
    return watched, repos
