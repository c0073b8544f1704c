"""The one clock behind all sampling.

No event announces `cd`, a command starting or `listen()`, so PaneMapper and PortScanner sample.
They do it together, quickly while there is demand and slowly otherwise.
"""

import contextlib
from collections.abc import Iterator
from typing import NoReturn

import trio

from crook.bus.rounds import Rounds
from crook.bus.subscription import Subscription
from crook.bus.tables import Bus

FAST = 0.125
SLOW = 3.0


class Ticker:
    """Asks every sampler for a round, at a pace that follows the demand."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._members: list[Rounds] = []
        self._fast = False

    def is_fresh(self) -> bool:
        """Whether sampling has been at full pace for at least one tick."""
        return self._fast

    @contextlib.contextmanager
    def join(self) -> Iterator[Rounds]:
        """Join as a sampler: wait until a round is due, then sample and publish inside it."""
        ticks = Rounds()
        self._members.append(ticks)
        try:
            yield ticks
        finally:
            self._members.remove(ticks)
            ticks.release()

    async def sample_now(self) -> None:
        """Return once every sampler has published a sample that began after this call."""
        for sampled in [ticks.request() for ticks in self._members]:
            await sampled.wait()

    async def run(self) -> NoReturn:
        with Subscription(self._bus.demand) as demand:
            while True:
                demand.take()
                if self._bus.demand:
                    await trio.sleep(FAST)
                    self._fast = True
                else:
                    self._fast = False
                    with trio.move_on_after(SLOW):
                        await demand.wait()
                for ticks in self._members:
                    ticks.request()
