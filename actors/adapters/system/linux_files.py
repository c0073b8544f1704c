"""File changes, from inotify."""

import contextlib
import errno
import os
from collections import deque
from collections.abc import Collection, Iterator, Set
from functools import partial

import attrs
import trio
from inotify_simple import INotify, flags

from crook.actors.adapters.system.files import WATCH_DEADLINE, FileChanges, WatchLimit
from crook.actors.support.threads import in_thread

USER_LIMIT_FILE = "/proc/sys/fs/inotify/max_user_watches"
SMALLEST_USER_LIMIT = 8192
# The limit is per user, and editors and dev servers fail when it is reached.
SHARE_OF_USER_LIMIT = 0.25
MAX_OPEN = 1000

# Plain ints: arithmetic on enum members would dominate the cost of an event.
ENDED = int(flags.DELETE_SELF | flags.MOVE_SELF | flags.UNMOUNT | flags.IGNORED)
IS_DIRECTORY = int(flags.ISDIR)
CREATED, MODIFIED, CLOSED = int(flags.CREATE), int(flags.MODIFY), int(flags.CLOSE_WRITE)
REMOVED = int(flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO)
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


def _default_limit() -> int:
    """How many watches crook allows itself in one watcher."""
    try:
        with open(USER_LIMIT_FILE, "rb") as file:
            user_limit = int(file.read())
    except (OSError, ValueError):
        user_limit = SMALLEST_USER_LIMIT
    return int(user_limit * SHARE_OF_USER_LIMIT)


@attrs.define(eq=False)
class _Request:
    """Directories that a thread is adding watches for, while the event loop goes on."""

    directories: Collection[str]
    added: dict[str, int] = attrs.Factory(dict)  # Written by the thread.
    removed: set[int] = attrs.Factory(set)  # Watches that ended meanwhile, perhaps among `added`.
    closed: bool = False  # Nobody waits for the thread any more.


class InotifyWatcher:
    """A FileWatcher on one inotify instance. Adding a watch looks up its path, so a thread does."""

    def __init__(self, limit: int | None = None) -> None:
        self._limit = _default_limit() if limit is None else limit
        self._inotify = INotify(nonblocking=True)
        self._watch_of: dict[str, int] = {}
        # The kernel has one watch per inode, and links or a rename give an inode several names.
        self._names_of: dict[int, set[str]] = {}
        self._requests: set[_Request] = set()
        self._spare: deque[int] = deque()  # Watches that were added for requests now closed.
        self._changed: dict[str, bool] = {}  # Not yet reported, and whether each is a directory.
        self._open: dict[str, bool] = {}  # Files that are being written, and whether each is new.
        self._just_made: set[str] = set()  # Those of `_changed` that were new when they closed.
        self._overflowed = False
        self._waiting = trio.CancelScope()

    def __len__(self) -> int:
        return len(self._watch_of)

    async def watch(self, directories: Collection[str], key: str | None = None) -> Set[str]:
        self._check_limit(directories)
        while True:
            with self._requesting(directories) as request:
                await in_thread(partial(self._add, request), key=key, within=WATCH_DEADLINE)
                # Take in earlier moves now, or they would end the watches under their new names.
                self._read_events()
                if request.removed.isdisjoint(request.added.values()):
                    self._check_limit(request.added)
                    self._record(directories, request.added)
                    return request.added.keys()

    def unwatch(self, directory: str) -> None:
        if (watch := self._watch_of.pop(directory, None)) is not None:
            self._names_of[watch].remove(directory)
            self._remove_if_unused(watch)

    async def changes(self) -> FileChanges:
        await trio.lowlevel.checkpoint_if_cancelled()
        while not self._changed and not self._overflowed:
            with trio.CancelScope() as self._waiting:
                await trio.lowlevel.wait_readable(self._inotify.fileno())
            self._read_events()
        changed, self._changed = self._changed, {}
        overflowed, self._overflowed = self._overflowed, False
        directories = {path for path, is_directory in changed.items() if is_directory}
        unfinished, self._just_made = self._just_made | (self._open.keys() & changed.keys()), set()
        if len(self._open) > MAX_OPEN:  # A link is made, and never closed.
            self._open.clear()
        return FileChanges(
            paths=changed.keys(),
            directories=directories,
            unfinished=unfinished,
            overflowed=overflowed,
        )

    def close(self) -> None:
        if not self._inotify.closed:
            with contextlib.suppress(RuntimeError):  # Outside trio, where nobody can be waiting.
                trio.lowlevel.notify_closing(self._inotify.fileno())
            self._inotify.close()
        self._watch_of.clear()
        self._names_of.clear()

    def _check_limit(self, directories: Collection[str]) -> None:
        new = sum(directory not in self._watch_of for directory in directories)
        if len(self) + new > self._limit:
            raise WatchLimit(errno.ENOSPC, f"crook's {self._limit} inotify watches are in use")

    @contextlib.contextmanager
    def _requesting(self, directories: Collection[str]) -> Iterator[_Request]:
        """Open a request. At its end, remove whichever of its watches were not recorded."""
        request = _Request(tuple(directories))
        self._requests.add(request)
        try:
            yield request
        finally:
            request.closed = True
            self._requests.remove(request)
            self._spare.extend(request.added.copy().values())
            self._remove_spare()

    def _remove_spare(self) -> None:
        """Remove the unused watches that closed requests left, but for those an open one has."""
        spare = {self._spare.popleft() for _ in range(len(self._spare))} - self._names_of.keys()
        for request in self._requests if spare else ():
            spare.difference_update(request.added.copy().values())
        for watch in spare:
            self._remove_if_unused(watch)

    def _add(self, request: _Request) -> None:
        """Ask the kernel for the request's watches. This runs in a thread."""
        for directory in request.directories:
            try:
                watch = request.added[directory] = self._inotify.add_watch(directory, MASK)
            except OSError as error:
                if error.errno == errno.ENOSPC:
                    reason = "fs.inotify.max_user_watches is reached"
                    raise WatchLimit(errno.ENOSPC, reason) from None
                continue
            if request.closed:
                self._spare.append(watch)
                return

    def _record(self, directories: Collection[str], added: dict[str, int]) -> None:
        """Give each directory the watch that was added for it, or none, in place of its old one."""
        replaced = set()
        for directory in directories:
            if (old := self._watch_of.pop(directory, None)) is not None:
                self._names_of[old].remove(directory)
                replaced.add(old)
            if directory in added:
                self._watch_of[directory] = added[directory]
                self._names_of.setdefault(added[directory], set()).add(directory)
        for watch in replaced:
            self._remove_if_unused(watch)

    def _remove_if_unused(self, watch: int) -> None:
        """Remove a watch that has no name. A request that was given it must then try again."""
        if self._names_of.get(watch) or self._inotify.closed:
            return
        self._names_of.pop(watch, None)
        with contextlib.suppress(OSError):  # The kernel drops a deleted directory's watch.
            self._inotify.rm_watch(watch)
        for request in self._requests:
            request.removed.add(watch)

    def _note_write(self, path: str, mask: int) -> None:
        """A write is unfinished until its file is closed. A new file is often renamed next."""
        if mask & CREATED:
            self._open[path] = True
        elif mask & MODIFIED:
            self._open.setdefault(path, False)
        elif mask & CLOSED and self._open.pop(path, False):
            self._just_made.add(path)
        elif mask & REMOVED:
            self._open.pop(path, None)
            self._just_made.discard(path)

    def _read_events(self) -> None:
        """Move the kernel's events to `_changed`, and wake the task that waits for them."""
        for watch, mask, _, name in self._inotify.read(timeout=0):
            if mask & OVERFLOWED:
                self._overflowed = True
            for directory in tuple(self._names_of.get(watch, ())):
                path = os.path.join(directory, name) if name else directory
                if mask & (IS_DIRECTORY | ENDED):
                    self._changed[path] = True
                else:
                    self._changed.setdefault(path, False)
                    self._note_write(path, mask)
                if mask & ENDED:
                    self.unwatch(directory)
            if mask & ENDED:
                self._remove_if_unused(watch)  # It may be one that a request has yet to record.
        if self._changed or self._overflowed:
            self._waiting.cancel()
