"""Many small reads of the disk, made again and again, of which any may hang."""

import contextlib
import math
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

import trio

from crook.actors.support.threads import DiskTimeout, in_thread

K = TypeVar("K")  # Hashable, which mypy cannot see in a protocol.
T = TypeVar("T")

STALL = 0.25  # How long a sweep waits for its thread before it goes on without it.


class Sweeper(Generic[K, T]):
    """Reads a list of items in one thread, which costs far less than a thread for each.

    If that thread stalls, it is left behind and the remaining groups get a thread each. A group
    is skipped for as long as a read of it is under way, so one that hangs holds one thread, and
    delays one sweep. By default each item is a group by itself.
    """

    def __init__(
        self, read: Callable[[K], T], group_of: Callable[[K], Hashable] = lambda item: item
    ) -> None:
        self._read = read
        self._group_of = group_of
        # Threads share these two, through single operations that are atomic.
        self._reader_of: dict[Hashable, int] = {}  # A thread's id, by the group that it is in.
        self._finished: deque[tuple[K, T]] = deque()

    def is_reading(self, item: K) -> bool:
        """Whether a thread is in this item's group. Between sweeps, that means it has stalled."""
        return self._group_of(item) in self._reader_of

    async def sweep(self, items: Iterable[K], *, budget: float = math.inf) -> None:
        """Read the items in order, until a thread has used `budget` seconds of CPU time."""
        queue = deque(item for item in items if not self.is_reading(item))
        if not queue or await self._read_in_thread(queue, budget):
            return
        groups: defaultdict[Hashable, deque[K]] = defaultdict(deque)
        for item in queue.copy():
            if not self.is_reading(item):
                groups[self._group_of(item)].append(item)
        async with trio.open_nursery() as nursery:
            for group in groups.values():
                nursery.start_soon(self._read_in_thread, group, budget)

    def finished(self) -> set[K]:
        """The items that have a result waiting to be taken."""
        return {item for item, _ in self._finished.copy()}

    def take(self) -> list[tuple[K, T]]:
        """The results since the last call, oldest first. A read that ended late is among them."""
        return [self._finished.popleft() for _ in range(len(self._finished))]

    async def _read_in_thread(self, queue: deque[K], budget: float) -> bool:
        """Work through the queue in one thread, and return whether it ended in time."""
        left_behind = threading.Event()

        def work() -> None:
            stop_at = time.thread_time() + budget
            while queue and not left_behind.is_set():
                self._read_one(queue.popleft())
                if budget < math.inf and time.thread_time() > stop_at:
                    break

        try:
            with contextlib.suppress(DiskTimeout):
                # The groups bound these threads, so each has a key to itself.
                await in_thread(work, key=left_behind, within=STALL)
                return True
            return False
        finally:
            left_behind.set()

    def _read_one(self, item: K) -> None:
        group, thread = self._group_of(item), threading.get_ident()
        if self._reader_of.setdefault(group, thread) == thread:
            try:
                self._finished.append((item, self._read(item)))
            finally:
                del self._reader_of[group]
