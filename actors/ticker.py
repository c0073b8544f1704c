"""The one clock behind all sampling.

No event announces `cd`, a command starting or `listen()`, so PaneMapper and PortScanner sample.
They do it together, quickly while there is demand and slowly otherwise.
"""

import contextlib
from collections.abc import Iterator
from typing import NoReturn

import trio

from crook.bus import Bus, Flag, Subscription

FAST = 0.1
SLOW = 3.0


class Ticks:
    """One sampler's place at the ticker."""

    def __init__(self) -> None:
        self._due = Flag()
        self._requested = 0
        self._taken = 0
        self._finished = 0
        self._progress = Flag()

    async def next(self) -> None:
        """Report that the last sample is published, and wait until another is due."""
        self._finish(self._taken)
        await self._due.wait()
        self._due.clear()
        self._taken = self._requested

    def _request(self) -> int:
        self._requested += 1
        self._due.set()
        return self._requested

    def _finish(self, tick: int) -> None:
        self._finished = tick
        self._progress.set()

    async def _wait_for(self, tick: int) -> None:
        while self._finished < tick:
            self._progress.clear()
            await self._progress.wait()


class Ticker:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._members: list[Ticks] = []

    @contextlib.contextmanager
    def join(self) -> Iterator[Ticks]:
        ticks = Ticks()
        self._members.append(ticks)
        try:
            yield ticks
        finally:
            self._members.remove(ticks)
            ticks._finish(ticks._requested)

    async def sample_now(self) -> None:
        """Return once every sampler has published a sample that began after this call."""
        for ticks, tick in [(ticks, ticks._request()) for ticks in self._members]:
            await ticks._wait_for(tick)

    async def run(self) -> NoReturn:
        with Subscription(self._bus.demand) as demand:
            while True:
                demand.take()
                if self._bus.demand:
                    await trio.sleep(FAST)
                else:
                    with trio.move_on_after(SLOW):
                        await demand.wait()
                for ticks in self._members:
                    ticks._request()
