"""DemandTracker: publishes what clients are watching or have lately read."""

import contextlib
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NoReturn

import trio

from crook.bus import Bus, Flag
from crook.bus.facts.demand import Demand, Interest

# A client that polls at least this often is served like one that subscribes.
LATELY = 10.0
MAX_REMEMBERED = 2048
READ = Demand(watched=False)
WATCHED = Demand(watched=True)


class DemandTracker:
    def __init__(self, bus: Bus) -> None:
        self._table = bus.demand
        self._watchers: Counter[Interest] = Counter()
        self._read_at: dict[Interest, float] = {}  # Oldest first.
        self._first_read = Flag()

    def note_read(self, interest: Interest) -> None:
        is_new = self._read_at.pop(interest, None) is None
        self._read_at[interest] = trio.current_time()
        if is_new:
            self._publish(interest)
            self._first_read.set()
            if len(self._read_at) > MAX_REMEMBERED:
                self._forget(next(iter(self._read_at)))

    @contextlib.contextmanager
    def watching(self, interests: Collection[Interest]) -> Iterator[None]:
        for interest in interests:
            self._watchers[interest] += 1
            self._publish(interest)
        try:
            yield
        finally:
            for interest in interests:
                self.note_read(interest)  # A long poll's next request is a moment away.
                self._watchers[interest] -= 1
                if not self._watchers[interest]:
                    del self._watchers[interest]
                self._publish(interest)

    async def run(self) -> NoReturn:
        for interest in self._watchers.keys() | self._read_at.keys():
            self._publish(interest)
        while True:
            if not self._read_at:
                self._first_read.clear()
                await self._first_read.wait()
            oldest, read_at = next(iter(self._read_at.items()))
            await trio.sleep_until(read_at + LATELY)
            if self._read_at.get(oldest) == read_at:
                self._forget(oldest)

    def _forget(self, interest: Interest) -> None:
        del self._read_at[interest]
        self._publish(interest)

    def _publish(self, interest: Interest) -> None:
        if interest in self._watchers:
            self._table.put(interest, WATCHED)
        elif interest in self._read_at:
            self._table.put(interest, READ)
        else:
            self._table.drop(interest)
