"""File changes, found by reading the watched directories within a budget.

Where there are file events, they say which directory to read next, and only the reading says what
changed. So it does not matter how events are merged or spelled, or that they come from ignored
folders too. The other directories are still read in turn, more slowly, for what no event tells.
"""

import errno
import itertools
import math
from collections import Counter, OrderedDict
from collections.abc import Collection, Iterable, Set

import trio

from crook.actors.adapters.system.directory_reading import Directory, find, read
from crook.actors.adapters.system.file_events import FileEvents, Root, max_roots
from crook.actors.adapters.system.files import WATCH_DEADLINE, FileChanges, WatchLimit
from crook.actors.support.sweeper import Sweeper
from crook.actors.support.threads import in_thread

EVERY = 0.15
BUDGET = 0.005  # Seconds of CPU for the busy directories in a pass, and again for the polled.
AUDIT_BUDGET = 0.0005
ANNOUNCED_BUDGET = 0.01
ANNOUNCED_EVERY = 0.04  # While more are announced than one budget can read.
QUICKEST_READ = 0.000_005  # Bounds how many directories are offered to one budget.
MAX_BUSY = 64
BUSY_FOR = 10.0  # Where there are events. Elsewhere, until others take its place.
STORM = 200  # With so many directories announced at once, the system may have dropped events.
MAX_WATCHED = 100_000


class PortableWatcher:
    """A FileWatcher for any system.

    With `events`, it listens to each `key` that has watched directories inside it.
    """

    def __init__(self, events: FileEvents | None = None) -> None:
        self._events = events
        self._watched: dict[str, Directory] = {}
        self._by_event_name: dict[str, set[Directory]] = {}
        self._sizes: Counter[Root] = Counter()
        # Each directory is in one of these two queues. The next to be read is first.
        self._polled: OrderedDict[Directory, None] = OrderedDict()
        self._audited: OrderedDict[Directory, None] = OrderedDict()  # Events tell of these.
        self._announced: dict[Directory, None] = {}
        # When a change was last found with no event for it, the latest first.
        self._busy: OrderedDict[Directory, float] = OrderedDict()
        self._listening: Set[Root] = frozenset()
        self._replaced: set[str] = set()
        self._next_pass = -math.inf
        self._sweeper = Sweeper(read, group_of=lambda directory: directory.tree)

    async def watch(self, directories: Collection[str], key: str | None = None) -> Set[str]:
        found = await in_thread(
            lambda: find(directories, key, self._watched), key=key, within=WATCH_DEADLINE
        )
        if len(self._watched) + sum(path not in self._watched for path in found) > MAX_WATCHED:
            raise WatchLimit(errno.ENOSPC, f"crook reads at most {MAX_WATCHED} directories")
        for path, directory in found.items():
            before = self._watched.get(path)
            if before is None or before.identity != directory.identity:
                if before:
                    self.unwatch(path)
                    self._replaced.add(path)
                self._add(directory)
        return found.keys()

    def unwatch(self, directory: str) -> None:
        if (watched := self._watched.pop(directory, None)) is None:
            return
        for queue in (self._polled, self._audited, self._announced, self._busy):
            queue.pop(watched, None)
        self._by_event_name[watched.event_name].remove(watched)
        if not self._by_event_name[watched.event_name]:
            del self._by_event_name[watched.event_name]
        self._count(watched, -1)

    async def changes(self) -> FileChanges:
        while True:
            await self._pause()
            self._take_events()
            await self._read_some()
            changed = self._take_readings()
            if changed:
                directories = {path for path, is_directory in changed.items() if is_directory}
                return FileChanges(paths=set(changed), directories=directories)

    def close(self) -> None:
        for path in list(self._watched):
            self.unwatch(path)
        if self._events:
            self._events.close()

    def _add(self, directory: Directory) -> None:
        self._watched[directory.path] = directory
        self._by_event_name.setdefault(directory.event_name, set()).add(directory)
        self._polled[directory] = None
        self._count(directory, 1)

    def _count(self, directory: Directory, step: int) -> None:
        """Count it towards its root. A root alone, such as a pane's home, earns no events."""
        if directory.root and directory.identity != directory.root.identity:
            self._sizes[directory.root] += step
            if not self._sizes[directory.root]:
                del self._sizes[directory.root]

    async def _pause(self) -> None:
        """Wait for the next pass, or for an event."""
        with trio.move_on_at(self._next_pass):
            if self._announced:
                await trio.sleep(ANNOUNCED_EVERY)
            elif self._events:
                await self._events.wait()
            else:
                await trio.sleep_forever()

    def _take_events(self) -> None:
        if self._events is None:
            return
        names = self._events.take()
        for name in names:
            for directory in self._by_event_name.get(name, ()):
                self._announce(directory)
        before, self._listening = self._listening, self._events.roots
        self._poll_again(before if len(names) >= STORM else before - self._listening)

    def _announce(self, directory: Directory) -> None:
        directory.is_announced = True
        self._announced[directory] = None

    def _poll_again(self, roots: Set[Root | None]) -> None:
        """Have these trees read through at the full pace, since events may have been lost."""
        for directory in [d for d in self._audited if d.root in roots] if roots else ():
            del self._audited[directory]
            self._polled[directory] = None

    async def _read_some(self) -> None:
        """Read what was announced, and make a pass if one is due.

        The sweeper keeps what it finds, so cancelling this loses nothing.
        """
        await self._sweep(self._announced, ANNOUNCED_BUDGET)
        if trio.current_time() < self._next_pass:
            return
        await self._sweep(self._busy, BUDGET)
        await self._sweep(self._polled, BUDGET)
        await self._sweep(self._audited, AUDIT_BUDGET)
        if self._events:
            await self._events.follow({root for root, _ in self._sizes.most_common(max_roots())})
        self._next_pass = trio.current_time() + EVERY

    async def _sweep(self, queue: Iterable[Directory], budget: float) -> None:
        # Those that hang stay at the head of the queue, and must not use up the pass.
        already_read = self._sweeper.finished()
        due = (d for d in queue if d not in already_read and not self._sweeper.is_reading(d))
        await self._sweeper.sweep(itertools.islice(due, int(budget / QUICKEST_READ)), budget=budget)

    def _take_readings(self) -> dict[str, bool]:
        """The paths that have changed, and whether each is a directory."""
        changed, self._replaced = dict.fromkeys(self._replaced, True), set()
        doubted: set[Root | None] = set()
        for directory, found in self._sweeper.take():
            if self._watched.get(directory.path) is not directory:
                continue
            is_expected = directory in self._announced or directory in self._busy
            if found != {} and directory in self._audited and not is_expected:
                doubted.add(directory.root)
            if found is None:
                self.unwatch(directory.path)
                changed[directory.path] = True
                continue
            self._update_busy(directory, has_changed=bool(found))
            self._requeue(directory)
            for path, is_directory in found.items():
                changed[path] = is_directory or changed.get(path, False)
                if (inner := self._watched.get(path)) and inner is not directory:
                    self._announce(inner)  # It was moved or replaced, which only its parent shows.
        self._poll_again(doubted)
        return changed

    def _update_busy(self, directory: Directory, *, has_changed: bool) -> None:
        has_events, now = directory.root in self._listening, trio.current_time()
        if has_changed and not (has_events and directory in self._announced):
            self._busy[directory] = now
            self._busy.move_to_end(directory, last=False)
            if len(self._busy) > MAX_BUSY:
                self._busy.popitem()
        elif has_events and now - self._busy.get(directory, now) > BUSY_FOR:
            del self._busy[directory]

    def _requeue(self, directory: Directory) -> None:
        """Put a directory that was just read at the end of its queue."""
        if not directory.is_announced:
            self._announced.pop(directory, None)
        self._polled.pop(directory, None)
        self._audited.pop(directory, None)
        (self._audited if directory.root in self._listening else self._polled)[directory] = None
