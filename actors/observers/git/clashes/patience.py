"""How long a row may wait for a work tree's first verdict."""

import math
from collections.abc import Iterable

import trio

# Each request for a row waits while a fact is missing, so a slow merge would slow them all.
PATIENCE = 1.0


class Patience:
    """Times the work trees that have no fact yet."""

    def __init__(self) -> None:
        self._ends_at: dict[str, float] = {}  # By root.

    @property
    def deadline(self) -> float:
        """When the next one will have waited for long enough."""
        return min(self._ends_at.values(), default=math.inf)

    def overdue(self, waiting: Iterable[str]) -> list[str]:
        """Take all the roots that lack a fact, and return those that must be given one now."""
        now = trio.current_time()
        ends_at = {root: self._ends_at.get(root, now + PATIENCE) for root in waiting}
        self._ends_at = {root: at for root, at in ends_at.items() if at > now}
        return [root for root in ends_at if root not in self._ends_at]
