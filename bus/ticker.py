"""The one clock behind what is still sampled.

A write to a pane's terminal announces most changes. PaneMapper and PortScanner sample the rest
together, so that the daemon wakes once for both, and only as often as one of them needs.
"""

import contextlib
import math
from collections.abc import Iterator
from typing import NoReturn

import trio

from crook.bus.rounds import Rounds
from crook.bus.subscription import Subscription
from crook.bus.tables import Bus

EXPECTANT = 0.08  # While a new job may be about to listen.
FAST = 0.125  # While a pane cannot be heard, or is too chatty to listen to.
CALM = 0.8  # So a server that prints nothing shows within a second.
SLOW = 3.0  # With no demand.
YOUNG_FOR = 10.0  # From a job's start.


class Ticks(Rounds):
    """One sampler's rounds."""

    def __init__(self) -> None:
        super().__init__()
        self.is_thorough = False  # The next round must sample everything. The sampler resets it.


class Ticker:
    """Asks every sampler for a round, at a pace that follows the demand and the need."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._members: list[Ticks] = []
        self._hurried = 0
        self._expectant_until = -math.inf
        self._has_demand = False
        self._ticked_at = -math.inf
        self._sleep = trio.CancelScope()

    def is_fresh(self) -> bool:
        """Whether there has been demand for at least one tick."""
        return self._has_demand

    @contextlib.contextmanager
    def join(self) -> Iterator[Ticks]:
        """Join as a sampler: wait until a round is due, then sample and publish inside it."""
        ticks = Ticks()
        self._members.append(ticks)
        try:
            yield ticks
        finally:
            self._members.remove(ticks)
            ticks.release()

    @contextlib.contextmanager
    def hurried(self) -> Iterator[None]:
        """Tick quickly, if there is demand, while the block is open."""
        self._hurried += 1
        self._reschedule()
        try:
            yield
        finally:
            self._hurried -= 1

    def expect_server(self) -> None:
        """Tick quickly for a while, if there is demand: a job may just have started."""
        self._expectant_until = trio.current_time() + YOUNG_FOR
        self._reschedule()

    async def sample_now(self) -> None:
        """Return once every sampler has published a sample that began after this call."""
        for ticks in self._members:
            ticks.is_thorough = True
        for sampled in [ticks.request() for ticks in self._members]:
            await sampled.wait()

    async def run(self) -> NoReturn:
        with Subscription(self._bus.demand) as demand:
            while True:
                demand.take()
                self._ticked_at = trio.current_time()
                if self._bus.demand:
                    with trio.move_on_after(self._period()) as self._sleep:
                        await trio.sleep_forever()
                    self._has_demand = True
                else:
                    self._has_demand = False
                    with trio.move_on_after(SLOW):
                        await demand.wait()
                for ticks in self._members:
                    ticks.request()

    def _period(self) -> float:
        if trio.current_time() < self._expectant_until:
            return EXPECTANT
        return FAST if self._hurried else CALM

    def _reschedule(self) -> None:
        self._sleep.deadline = min(self._sleep.deadline, self._ticked_at + self._period())
