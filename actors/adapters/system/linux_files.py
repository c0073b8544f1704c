"""File changes, from inotify."""

import contextlib
import errno
import os

import trio
from inotify_simple import INotify, flags

from crook.actors.adapters.system.files import FileChanges, WatchLimit

USER_LIMIT_FILE = "/proc/sys/fs/inotify/max_user_watches"
SMALLEST_USER_LIMIT = 8192
# The limit is per user, and editors and dev servers fail when it is reached.
SHARE_OF_USER_LIMIT = 0.25

# Plain ints: arithmetic on enum members would dominate the cost of an event.
ENDED = int(flags.DELETE_SELF | flags.MOVE_SELF | flags.UNMOUNT | flags.IGNORED)
IS_DIRECTORY = int(flags.ISDIR)
OVERFLOWED = int(flags.Q_OVERFLOW)
MASK = int(
    flags.CREATE
    | flags.DELETE
    | flags.MODIFY
    | flags.CLOSE_WRITE  # The only sign of a write through mmap.
    | flags.ATTRIB
    | flags.MOVED_FROM
    | flags.MOVED_TO
    | flags.DELETE_SELF
    | flags.MOVE_SELF
    | flags.ONLYDIR
    | flags.EXCL_UNLINK
)


def _our_share() -> int:
    try:
        with open(USER_LIMIT_FILE, "rb") as file:
            user_limit = int(file.read())
    except (OSError, ValueError):
        user_limit = SMALLEST_USER_LIMIT
    return int(user_limit * SHARE_OF_USER_LIMIT)


class InotifyWatcher:
    def __init__(self, limit: int | None = None) -> None:
        self._limit = _our_share() if limit is None else limit
        self._inotify = INotify(nonblocking=True)
        self._watch_of: dict[str, int] = {}
        # The kernel has one watch per inode, and links or a rename give an inode several names.
        self._names_of: dict[int, set[str]] = {}

    def __len__(self) -> int:
        return len(self._watch_of)

    def watch(self, directory: str) -> None:
        if directory not in self._watch_of and len(self) >= self._limit:
            raise WatchLimit(errno.ENOSPC, f"crook's {self._limit} inotify watches are in use")
        try:
            watch = self._inotify.add_watch(directory, MASK)
        except OSError as error:
            self.unwatch(directory)
            if error.errno == errno.ENOSPC:
                raise WatchLimit(errno.ENOSPC, "fs.inotify.max_user_watches is reached") from None
            raise
        if self._watch_of.get(directory) != watch:
            self.unwatch(directory)
            self._watch_of[directory] = watch
            self._names_of.setdefault(watch, set()).add(directory)

    def unwatch(self, directory: str) -> None:
        watch = self._watch_of.pop(directory, None)
        if watch is None:
            return
        self._names_of[watch].remove(directory)
        if not self._names_of[watch]:
            del self._names_of[watch]
            with contextlib.suppress(OSError):  # The kernel drops a deleted directory's watch.
                self._inotify.rm_watch(watch)

    async def changes(self) -> FileChanges:
        while True:
            await trio.lowlevel.wait_readable(self._inotify.fileno())
            batch = self._read()
            if batch.paths or batch.overflowed:
                return batch

    def close(self) -> None:
        if not self._inotify.closed:
            with contextlib.suppress(RuntimeError):  # Outside trio, where nobody can be waiting.
                trio.lowlevel.notify_closing(self._inotify.fileno())
            self._inotify.close()
        self._watch_of.clear()
        self._names_of.clear()

    def _read(self) -> FileChanges:
        paths: set[str] = set()
        directories: set[str] = set()
        overflowed = False
        for watch, mask, _, name in self._inotify.read(timeout=0):
            if mask & OVERFLOWED:
                overflowed = True
            for directory in tuple(self._names_of.get(watch, ())):
                path = os.path.join(directory, name) if name else directory
                paths.add(path)
                if mask & (IS_DIRECTORY | ENDED):
                    directories.add(path)
                if mask & ENDED:
                    self._end(directory, watch)
        return FileChanges(paths=paths, directories=directories, overflowed=overflowed)

    def _end(self, directory: str, watch: int) -> None:
        """The name may have been watched since the move that is only now reported."""
        with contextlib.suppress(OSError):
            current = self._inotify.add_watch(directory, MASK)
            if current == watch:
                return
            if current not in self._names_of:
                self._inotify.rm_watch(current)
        self.unwatch(directory)
