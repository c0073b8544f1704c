"""DemandTracker: publishes what clients are watching or have lately read."""

import contextlib
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NoReturn

import trio

from crook.bus.facts.demand import Demand, Interest
from crook.bus.flag import Flag
from crook.bus.table import Writer

# A client that polls at least this often is served like one that subscribes.
LATELY = 10.0
MAX_REMEMBERED = 2048
MAX_HOSTS = 16  # Each costs a row and a route for every server, and a caller may name any.
READ = Demand(watched=False)
WATCHED = Demand(watched=True)


class DemandTracker:
    """Routes tell it what clients want. It lets each read lapse after LATELY seconds."""

    def __init__(self, demand: Writer[Interest, Demand]) -> None:
        self._table = demand
        self._watchers: Counter[Interest] = Counter()
        self._read_at: dict[Interest, float] = {}  # Oldest first.
        self._first_read = Flag()

    def note_read(self, interest: Interest) -> None:
        """Keep this interest in demand for the next LATELY seconds."""
        is_new = self._read_at.pop(interest, None) is None
        self._read_at[interest] = trio.current_time()
        if is_new:
            self._publish(interest)
            self._first_read.set()
            if len(self._read_at) > MAX_REMEMBERED:
                self._forget(next(iter(self._read_at)))
            if interest.host is not None:
                self._forget_old_hosts()

    @contextlib.contextmanager
    def watching(self, interests: Collection[Interest]) -> Iterator[None]:
        """Keep these interests in demand while the block is open."""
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

    def _forget_old_hosts(self) -> None:
        newest_first = dict.fromkeys(i.host for i in reversed(self._read_at) if i.host is not None)
        if old := list(newest_first)[MAX_HOSTS:]:
            for interest in [interest for interest in self._read_at if interest.host in old]:
                self._forget(interest)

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
