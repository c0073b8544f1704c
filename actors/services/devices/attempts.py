"""Counting failures, to refuse guessing."""

from collections import deque

import trio

WINDOW = 60.0


class Failures:
    """For all callers together, because behind a proxy they share one address."""

    def __init__(self, per_minute: int) -> None:
        self._times: deque[float] = deque(maxlen=per_minute)

    def note(self) -> None:
        self._times.append(trio.current_time())

    def forget(self) -> None:
        self._times.clear()

    def too_many(self) -> bool:
        full = len(self._times) == self._times.maxlen
        return full and trio.current_time() - self._times[0] < WINDOW
