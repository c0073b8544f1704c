"""What crook has spent of a forge's API quota, and what the forge says is left. No I/O."""

from collections import deque

import attrs

HOUR = 3600.0
USUAL_LIMIT = 5000  # GitHub's points an hour, which a host that names no limit is given too.


@attrs.define
class Quota:
    """One host's account. Times are trio's."""

    requests: int = 0
    points: int = 0
    limit: int = USUAL_LIMIT
    _remaining: int | None = None
    _resets_at: float = 0.0
    _recent: deque[tuple[float, int]] = attrs.Factory(deque)  # Oldest first.

    def spend(self, points: int, now: float) -> None:
        self.points += points
        self._recent.append((now, points))
        while self._recent[0][0] <= now - HOUR:
            self._recent.popleft()

    def note_remaining(self, remaining: int, limit: int, resets_at: float) -> None:
        """Record the forge's word, which counts what the user's other tools have spent too."""
        self._remaining, self.limit, self._resets_at = remaining, limit, resets_at

    def remaining(self, now: float) -> int | None:
        """None if the forge has not said, or its hour has ended since."""
        return self._remaining if now < self._resets_at else None

    def resets_in(self, now: float) -> float:
        return max(self._resets_at - now, 0.0)

    def points_in_last_hour(self, now: float) -> int:
        return sum(points for at, points in self._recent if at > now - HOUR)
