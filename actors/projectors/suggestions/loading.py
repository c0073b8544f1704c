"""How long each pane's inputs have been loading, and what follows from that."""

import math
from collections.abc import Set

import structlog
import trio

from crook.actors.support.metrics import Metrics

# After `cd` the new directory takes a moment to read. A row that emptied meanwhile would flicker.
HOLD = 0.25
# An input that takes longer has no fact coming, and requests must not go on waiting for one.
STUCK_AFTER = 30.0

log = structlog.get_logger()


class LoadingTimes:
    """When each input of each pane began to load. It forgets one as soon as it has loaded."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._since: dict[str, dict[str, float]] = {}  # By pane, then by input.
        self._stuck: set[str] = set()  # Inputs that the log has named.
        self._next_look: dict[str, float] = {}  # By pane.

    def update(self, pane_id: str, loading: Set[str], holding: Set[str]) -> tuple[set[str], bool]:
        """Note a pane's loading inputs, among which `holding` ask to keep the old row.

        Returns those that are still worth waiting for, and whether to keep the old row.
        """
        now, before = trio.current_time(), self._since.pop(pane_id, {})
        self._next_look.pop(pane_id, None)
        if not loading:
            return set(), False
        since = self._since[pane_id] = {name: before.get(name, now) for name in loading}
        awaited = {name for name in loading if now < since[name] + STUCK_AFTER}
        for name in loading - awaited - self._stuck:
            self._stuck.add(name)
            self._metrics.counts["stuck_inputs"] += 1
            log.warning("no longer waiting for an input to load", input=name, pane=pane_id)
        held_until = min((since[name] + HOLD for name in holding), default=now)
        ends = [held_until, *(since[name] + STUCK_AFTER for name in awaited)]
        if later := [end for end in ends if end > now]:
            self._next_look[pane_id] = min(later)
        return awaited, held_until > now

    def next_look(self) -> float:
        """When a hold next ends, or an input next counts as stuck."""
        return min(self._next_look.values(), default=math.inf)

    def due(self) -> list[str]:
        """The panes for which that time has come."""
        now = trio.current_time()
        return [pane_id for pane_id, at in self._next_look.items() if at <= now]
