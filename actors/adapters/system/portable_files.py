"""File changes, found by reading the watched directories again and again, within a budget."""

import contextlib
import errno
import itertools
import os
import stat
import time
from collections import OrderedDict

import attrs
import trio

from crook.actors.adapters.system.files import FileChanges, WatchLimit

EVERY = 0.15
BUDGET = 0.005  # Seconds of a pass for the busy directories, and as much again for the others.
MAX_BUSY = 64
MAX_WATCHED = 100_000
CLOCK_SLACK_NS = 20_000_000  # File times come from a coarser clock.

Stamp = tuple[int, ...]


@attrs.define(eq=False)
class _Directory:
    path: str
    identity: tuple[int, int]
    watched_at: int
    entries: dict[str, Stamp] | None = None


def _stamp(entry: os.DirEntry[str]) -> Stamp:
    """A directory's times change with its entries, which are not ours to report."""
    if entry.is_dir(follow_symlinks=False):
        return (entry.inode(),)
    found = entry.stat(follow_symlinks=False)
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _read(directory: _Directory) -> dict[str, bool] | None:
    """The paths that changed, and whether each is a directory. None if this one has gone."""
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
        changed = {path: False for path, stamp in entries.items() if stamp[3:] >= (since,)}
        return changed | ({directory.path: True} if own.st_mtime_ns >= since else {})
    return {
        path: 1 in (len(before.get(path, ())), len(entries.get(path, ())))
        for path in before.keys() | entries.keys()
        if before.get(path) != entries.get(path)
    }


def _read_some(*queues: list[_Directory]) -> dict[_Directory, dict[str, bool] | None]:
    results = {}
    for queue in queues:
        stop_at = time.thread_time() + BUDGET
        for directory in queue:
            if directory not in results:
                results[directory] = _read(directory)
            if time.thread_time() > stop_at:
                break
    return results


class PollingWatcher:
    def __init__(self) -> None:
        self._watched: OrderedDict[str, _Directory] = OrderedDict()  # The next to be read first.
        self._busy: OrderedDict[str, None] = OrderedDict()  # The last to have changed first.
        self._replaced: set[str] = set()

    def watch(self, directory: str) -> None:
        found = os.stat(directory)
        if not stat.S_ISDIR(found.st_mode):
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), directory)
        identity, before = (found.st_dev, found.st_ino), self._watched.get(directory)
        if before is None and len(self._watched) >= MAX_WATCHED:
            raise WatchLimit(errno.ENOSPC, f"crook reads at most {MAX_WATCHED} directories")
        if before is None or before.identity != identity:
            self._watched[directory] = _Directory(directory, identity, time.time_ns())
            self._replaced.update([directory] if before else [])

    def unwatch(self, directory: str) -> None:
        self._watched.pop(directory, None)

    async def changes(self) -> FileChanges:
        while True:
            await trio.sleep(EVERY)
            busy = [self._watched[path] for path in self._busy if path in self._watched]
            others = list(itertools.islice(self._watched.values(), 2000))
            with trio.CancelScope(shield=True):  # What a pass has found cannot be found again.
                results = await trio.to_thread.run_sync(_read_some, busy, others)
            changed, self._replaced = dict.fromkeys(self._replaced, True), set()
            for directory, found in results.items():
                changed |= self._note(directory, found)
            if changed:
                directories = {path for path, is_directory in changed.items() if is_directory}
                return FileChanges(paths=set(changed), directories=directories)

    def _note(self, directory: _Directory, found: dict[str, bool] | None) -> dict[str, bool]:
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

    def close(self) -> None:
        self._watched.clear()
