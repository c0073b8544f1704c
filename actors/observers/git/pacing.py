"""Keeps git from taking over a core when files change without pause."""

import contextlib
from collections.abc import Iterator

import trio

SHARE = 0.15  # Of the time, in the long run.
BURST = 0.5  # Seconds of reading that need no rest, so that ordinary changes show at once.
LONGEST_REST = 10.0


class Pace:
    def __init__(self) -> None:
        self._debt_paid_at = 0.0

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        started = trio.current_time()
        try:
            yield
        finally:
            now = trio.current_time()
            paid_at = max(self._debt_paid_at, started) + (now - started) / SHARE
            self._debt_paid_at = min(paid_at, now + BURST / SHARE + LONGEST_REST)

    async def rest(self) -> None:
        await trio.sleep_until(self._debt_paid_at - BURST / SHARE)
