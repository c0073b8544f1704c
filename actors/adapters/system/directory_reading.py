"""Finding what changed in a directory by comparing it with its last reading. Reads the disk."""

import contextlib
import os
import stat
import time
from collections.abc import Collection, Mapping

import attrs

from crook.actors.adapters.system.file_events import Root, folded
from crook.actors.support.paths import relative

CLOCK_SLACK_NS = 20_000_000  # File times come from a coarser clock.

Stamp = tuple[int, ...]


@attrs.define(eq=False, kw_only=True)
class Directory:
    """A watched directory, and what it held when it was last read."""

    path: str
    identity: tuple[int, int]
    tree: str  # The top of the tree that it is watched as part of, which hangs as one.
    root: Root | None  # That top, if its events would tell of this directory.
    event_name: str  # What an event would call it.
    watched_at: int = attrs.Factory(time.time_ns)
    is_announced: bool = False  # An event has named it since its last reading began.
    entries: dict[str, Stamp] | None = None


def find(
    paths: Collection[str], top: str | None, known: Mapping[str, Directory]
) -> dict[str, Directory]:
    """Each of these paths that is a directory: the known one, unless another has taken its name."""
    root = _root_at(top) if top else None
    found = {}
    for path in paths:
        if (identity := _identity(path)) is None:
            continue
        directory = known.get(path)
        if directory is None or directory.identity != identity:
            real_path = os.path.realpath(path)
            tree = top if top and relative(path, top) is not None else path
            is_inside = (
                root
                and relative(real_path, root.real_path) is not None
                and identity[0] == root.identity[0]  # Events stop at a mount.
            )
            directory = Directory(
                path=path,
                identity=identity,
                tree=tree,
                root=root if is_inside else None,
                event_name=folded(real_path),
            )
        found[path] = directory
    return found


def _identity(path: str) -> tuple[int, int] | None:
    """The device and inode, if this is a directory."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISDIR(found.st_mode) else None


def _root_at(path: str) -> Root | None:
    real_path, identity = os.path.realpath(path), _identity(path)
    # watchfiles takes no name that is not UTF-8.
    return Root(real_path, identity) if identity and real_path.isprintable() else None


def _stamp(entry: os.DirEntry[str]) -> Stamp:
    """A value that changes when the entry does.

    A file's ends with its change time. A directory's holds no times: those change with its
    entries, which are not ours to report.
    """
    if entry.is_dir(follow_symlinks=False):
        return (entry.inode(),)
    found = entry.stat(follow_symlinks=False)
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _is_directory(stamp: Stamp | None) -> bool:
    return stamp is not None and len(stamp) == 1


def read(directory: Directory) -> dict[str, bool] | None:
    """Read a directory, and return the paths that changed and whether each is a directory.

    Returns None if the directory itself has gone.
    """
    directory.is_announced = False
    entries = {}
    try:
        with os.scandir(directory.path) as scan:
            for entry in scan:
                with contextlib.suppress(OSError):
                    entries[entry.path] = _stamp(entry)
        own = os.stat(directory.path)
    except OSError:
        return None
    if (own.st_dev, own.st_ino) != directory.identity:
        return None
    before, directory.entries = directory.entries, entries
    if before is None:  # There is nothing to compare with, so go by the clock.
        since = directory.watched_at - CLOCK_SLACK_NS
        changed = {
            path: False
            for path, stamp in entries.items()
            if not _is_directory(stamp) and stamp[-1] >= since
        }
        if own.st_mtime_ns >= since:
            changed[directory.path] = True
        return changed
    return {
        path: _is_directory(before.get(path)) or _is_directory(entries.get(path))
        for path in before.keys() | entries.keys()
        if before.get(path) != entries.get(path)
    }
