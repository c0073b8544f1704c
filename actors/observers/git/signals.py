"""Which directories of a repo to watch, and what a change in one of them means."""

import os
from collections.abc import Iterable, Set
from functools import partial

import attrs

from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.paused import MARKERS
from crook.actors.adapters.system.watches import WatchSet
from crook.actors.support.paths import relative
from crook.actors.support.threads import in_thread

# Past this many paths, one full status is cheaper than a pathspec.
MAX_PATHS = 40
RULE_FILES = frozenset({".gitignore", ".gitattributes"})
OWN_STATE = frozenset({"HEAD", "index", "config.worktree", "commondir", "reftable", *MARKERS})
SHARED_STATE = frozenset({"config", "packed-refs", "refs", "reftable", "info", "shallow"})
CHANGES_STATUS = frozenset({"index", "config", "config.worktree", "info"})
WATCHED_REFS = ("refs/heads", "refs/remotes")
BATCH = 500


@attrs.define
class Pending:
    """What must be read again."""

    state: bool = False  # Everything but the work tree's files.
    all_files: bool = False
    rules: bool = False  # What is ignored may have changed, and so which directories to watch.
    paths: set[str] = attrs.Factory(set)  # From the root.
    directories: set[str] = attrs.Factory(set)  # Those of `paths` that may need watches.

    def __bool__(self) -> bool:
        return self.state or self.all_files or bool(self.paths)

    def everything(self) -> None:
        self.state = self.all_files = self.rules = True

    def touch(self, path: str, *, is_directory: bool) -> None:
        """Note a changed path, or ask for a full status if there are too many."""
        if len(self.paths) >= MAX_PATHS and path not in self.paths:
            self.all_files = True
        else:
            self.paths.add(path)
        if is_directory and len(self.directories) >= MAX_PATHS:
            self.rules = True
        elif is_directory:
            self.directories.add(path)


def note_state_change(pending: Pending, location: Location, path: str) -> None:
    """Note what a change in a git directory calls for.

    Only named entries count: git's own reads touch others, and would wake us for ever.
    """
    for directory, names in ((location.git_dir, OWN_STATE), (location.common_dir, SHARED_STATE)):
        inside = relative(path, directory)
        if inside is None or inside.endswith(".lock"):
            continue
        name = inside.partition("/")[0]
        if not inside:
            pending.everything()
        elif name in names and inside != "info/refs":
            pending.state = True
            if name in CHANGES_STATUS:
                pending.all_files = pending.rules = True


def note_file_change(pending: Pending, path: str, is_directory: bool, ignored: Set[str]) -> None:
    """Note what a change in the work tree calls for. `path` is from the root."""
    parent, name = os.path.split(path)
    if not path or name in RULE_FILES:
        pending.all_files = pending.rules = True
    elif ".git" in path.split("/"):
        nested_repo, found, _ = path.partition("/.git")
        if found:
            pending.touch(nested_repo, is_directory=True)
    elif (f"{path}/" if is_directory else path) not in ignored and f"{parent}/" not in ignored:
        pending.touch(path, is_directory=is_directory)


def state_directories(location: Location) -> set[str]:
    """The directories that hold a repo's refs, index and markers. Reads the disk."""
    shared = (os.path.join(location.common_dir, name) for name in ("info", "refs", "reftable"))
    directories = {location.git_dir, location.common_dir, f"{location.git_dir}/reftable", *shared}
    for refs in WATCHED_REFS:
        directories.update(top for top, _, _ in os.walk(os.path.join(location.common_dir, refs)))
    return directories


def _list_children(directories: Iterable[str], root: str) -> tuple[list[str], dict[str, str]]:
    """List the subdirectories, and each nested repo's path by its git directory.

    Reads the disk.
    """
    children, nested = [], {}
    for directory in directories:
        try:
            with os.scandir(directory) as scan:
                entries = {e.name: e.is_dir(follow_symlinks=False) for e in scan}
        except OSError:
            continue
        if directory != root and (git_dir := _nested_git_dir(directory, entries)):
            nested[git_dir] = directory
        else:
            entries.pop(".git", None)
            children += [os.path.join(directory, name) for name in entries if entries[name]]
    return children, nested


def _nested_git_dir(directory: str, entries: dict[str, bool]) -> str | None:
    """The git directory of a repo whose root has these entries, if it is one."""
    if ".git" not in entries:
        return None
    git_dir = os.path.join(directory, ".git")
    if entries[".git"]:
        return git_dir
    try:
        with open(git_dir, "rb") as link:
            target = os.fsdecode(link.readline(4096)).strip().removeprefix("gitdir: ")
        return os.path.realpath(os.path.join(directory, target))
    except (OSError, ValueError):
        return None


async def watch_tree(
    watches: WatchSet, root: str, tops: Iterable[str], ignored: Set[str]
) -> tuple[set[str], dict[str, str]]:
    """Watch each directory at or under `tops` that is not ignored, and each nested repo's state.

    Returns all that were watched, and the nested repos. Raises WatchLimit or DiskTimeout.
    """
    watched: set[str] = set()
    nested: dict[str, str] = {}
    queue = list(tops)
    while queue:
        batch, queue = queue[-BATCH:], queue[:-BATCH]
        # Watch first and list second, so that nothing can appear unseen between the two.
        wanted = [path for path in batch if f"{relative(path, root)}/" not in ignored]
        added = await watches.add(wanted, root)
        watched.update(added)
        children, repos = await in_thread(partial(_list_children, added, root), key=root)
        queue += children
        nested |= repos
    watched.update(await watches.add(nested.keys(), root))
    return watched, nested
