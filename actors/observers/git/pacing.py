"""Keeps git from taking over a core when files change without pause."""

import contextlib
from collections.abc import Iterator

import trio

from crook.actors.adapters.git.slots import measure_delay

SHARE = 0.15  # Of the time, in the long run.
BURST = 0.5  # Seconds of reading that need no rest, so that ordinary changes show at once.
LONGEST_REST = 10.0


class Throttle:
    """Counts the time spent reading one repo, and imposes rests to keep it to its share."""

    def __init__(self, share: float = SHARE, burst: float = BURST) -> None:
        self._share = share
        self._credit = burst / share
        self._debt_paid_at = 0.0

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        """Count the block's time as work, but not its wait behind other git calls."""
        started = trio.current_time()
        with measure_delay() as delay:
            try:
                yield
            finally:
                now = trio.current_time()
                started += delay.seconds
                paid_at = max(self._debt_paid_at, started) + (now - started) / self._share
                self._debt_paid_at = min(paid_at, now + self._credit + LONGEST_REST)

    async def rest(self) -> None:
        """Wait until more work is allowed."""
        if (until := self._debt_paid_at - self._credit) > trio.current_time():
            await trio.sleep_until(until)
