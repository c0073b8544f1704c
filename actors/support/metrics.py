"""Counters and timings. They are not facts, so they stay off the bus and wake nobody."""

import bisect
from collections import Counter, defaultdict
from collections.abc import Hashable

import trio

from crook.actors.support.quota import Quota

LIMITS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0)  # Seconds.
MAX_SIGNALS = 4096


class Timings:
    """How long something took, as counts under fixed limits."""

    def __init__(self) -> None:
        self.counts = [0] * (len(LIMITS) + 1)
        self.total = 0.0

    def note(self, seconds: float) -> None:
        self.counts[bisect.bisect_left(LIMITS, seconds)] += 1
        self.total += seconds


class Metrics:
    """The daemon's tallies, and the time from the first sign of a change to its push."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.push_timings = Timings()
        self.quotas = defaultdict[str, Quota](Quota)  # By the host of a forge.
        self._signalled_at: dict[tuple[str, Hashable], float] = {}  # Oldest first.
        self._row_since: dict[str, float] = {}

    def note_signal(self, table: str, key: Hashable, at: float) -> None:
        """For an observer: when it first heard of the change that it is about to publish."""
        self._signalled_at[table, key] = at
        if len(self._signalled_at) > MAX_SIGNALS:
            del self._signalled_at[next(iter(self._signalled_at))]

    def take_signal(self, table: str, key: Hashable) -> float:
        """When the change to this fact was first heard of. Now, if its observer did not say."""
        return self._signalled_at.pop((table, key), trio.current_time())

    def note_row(self, pane_id: str, since: float) -> None:
        """For the projector: when the change behind this pane's row was first heard of."""
        self._row_since[pane_id] = since

    def forget_row(self, pane_id: str) -> None:
        self._row_since.pop(pane_id, None)

    def note_push(self, pane_id: str) -> None:
        """For a route: this pane's row has just been handed to a socket."""
        if (since := self._row_since.get(pane_id)) is not None:
            self.push_timings.note(trio.current_time() - since)
