"""How long something took, as counts under fixed limits."""

import bisect

LIMITS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0)  # Seconds.


class Timings:
    def __init__(self) -> None:
        self.counts = [0] * (len(LIMITS) + 1)
        self.total = 0.0

    def note(self, seconds: float) -> None:
        self.counts[bisect.bisect_left(LIMITS, seconds)] += 1
        self.total += seconds
