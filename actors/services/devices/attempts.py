"""Counting failures, to refuse guessing."""

from collections import deque

import trio

WINDOW = 60.0


class Failures:
    """Counts the last minute's failures. It counts all callers', as a proxy hides who is who."""

    def __init__(self, per_minute: int) -> None:
        self._times: deque[float] = deque(maxlen=per_minute)

    def note(self) -> None:
        self._times.append(trio.current_time())

    def forget(self) -> None:
        self._times.clear()

    def too_many(self) -> bool:
        full = len(self._times) == self._times.maxlen
        return full and trio.current_time() - self._times[0] < WINDOW
