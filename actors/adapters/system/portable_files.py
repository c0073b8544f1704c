"""File changes, found by reading the watched directories again and again, within a budget."""

import contextlib
import errno
import itertools
import os
import stat
import time
from collections import OrderedDict
from collections.abc import Collection, Set

import attrs
import trio

from crook.actors.adapters.system.files import WATCH_DEADLINE, FileChanges, WatchLimit
from crook.actors.support.paths import relative
from crook.actors.support.sweeper import Sweeper
from crook.actors.support.threads import in_thread

EVERY = 0.15
BUDGET = 0.005  # Seconds of a pass for the busy directories, and as much again for the others.
MAX_BUSY = 64
MAX_PER_PASS = 2000
MAX_WATCHED = 100_000
CLOCK_SLACK_NS = 20_000_000  # File times come from a coarser clock.

Stamp = tuple[int, ...]


@attrs.define(eq=False)
class _Directory:
    """A watched directory, and what it held when it was last read."""

    path: str
    tree: str  # The top of the tree that it is watched as part of, which hangs as one.
    identity: tuple[int, int]
    watched_at: int
    entries: dict[str, Stamp] | None = None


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


def _read(directory: _Directory) -> dict[str, bool] | None:
    """Read a directory, and return the paths that changed and whether each is a directory.

    Returns None if the directory itself has gone.
    """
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


def _identify(paths: Collection[str]) -> dict[str, tuple[int, int]]:
    """The device and inode of each of these paths that is a directory. Reads the disk."""
    identities = {}
    for path in paths:
        with contextlib.suppress(OSError):
            found = os.stat(path)
            if stat.S_ISDIR(found.st_mode):
                identities[path] = found.st_dev, found.st_ino
    return identities


class PollingWatcher:
    """A FileWatcher for any system. Each pass reads the busy directories, and others in turn."""

    def __init__(self) -> None:
        self._watched: OrderedDict[str, _Directory] = OrderedDict()  # The next to be read first.
        self._busy: OrderedDict[str, None] = OrderedDict()  # The last to have changed first.
        self._replaced: set[str] = set()
        self._sweeper = Sweeper(_read, group_of=lambda directory: directory.tree)

    async def watch(self, directories: Collection[str], key: str | None = None) -> Set[str]:
        identities = await in_thread(lambda: _identify(directories), key=key, within=WATCH_DEADLINE)
        if len(self._watched) + sum(path not in self._watched for path in identities) > MAX_WATCHED:
            raise WatchLimit(errno.ENOSPC, f"crook reads at most {MAX_WATCHED} directories")
        for path, identity in identities.items():
            before = self._watched.get(path)
            if before is None or before.identity != identity:
                tree = key if key and relative(path, key) is not None else path
                self._watched[path] = _Directory(path, tree, identity, time.time_ns())
                if before:
                    self._replaced.add(path)
        return identities.keys()

    def unwatch(self, directory: str) -> None:
        self._watched.pop(directory, None)

    async def changes(self) -> FileChanges:
        while True:
            await trio.sleep(EVERY)
            await self._read_some()
            changed, self._replaced = dict.fromkeys(self._replaced, True), set()
            for directory, found in self._sweeper.take():
                changed |= self._note(directory, found)
            if changed:
                directories = {path for path, is_directory in changed.items() if is_directory}
                return FileChanges(paths=set(changed), directories=directories)

    def close(self) -> None:
        self._watched.clear()

    async def _read_some(self) -> None:
        """Make one pass. The sweeper keeps what it finds, so cancelling this loses nothing."""
        busy = [self._watched[path] for path in self._busy if path in self._watched]
        await self._sweeper.sweep(busy, budget=BUDGET)
        # Those that hang stay at the head of the queue, and must not use up the pass.
        already_read = self._sweeper.finished()
        others = (
            directory
            for directory in self._watched.values()
            if directory not in already_read and not self._sweeper.is_reading(directory)
        )
        await self._sweeper.sweep(itertools.islice(others, MAX_PER_PASS), budget=BUDGET)

    def _note(self, directory: _Directory, found: dict[str, bool] | None) -> dict[str, bool]:
        """Requeue a directory that was read, and return the changes to report for it."""
        path = directory.path
        if self._watched.get(path) is not directory:
            return {}
        if found is None:
            del self._watched[path]
            return {path: True}
        self._watched.move_to_end(path)
        if found:
            self._busy[path] = None
            self._busy.move_to_end(path, last=False)
            if len(self._busy) > MAX_BUSY:
                self._busy.popitem()
        return found
