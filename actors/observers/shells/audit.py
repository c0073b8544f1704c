"""Reading a few resting shells in turn, for changes that no cue announced."""

import itertools
import math
from collections.abc import Awaitable, Callable, Collection, Iterator

import structlog
import trio

from crook.actors.observers.shells.sampled import Sampled
from crook.actors.support.metrics import Metrics
from crook.bus.facts.shells import Shell

EVERY = 0.75  # Just under the calm pace of the ticks.
AT_A_TIME = 4  # However many panes there are, so that more of them cost no more.

log = structlog.get_logger()


class Audit:
    """Counts a change as drift if no cue has followed it by the next round."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._queue: Iterator[Sampled] = iter(())
        self._suspects: dict[Sampled, int] = {}  # With the count of cues before the change.
        self._due_at = -math.inf

    def excuse_all(self) -> None:
        """Something other than a terminal has announced a change, such as a deleted directory."""
        self._suspects.clear()

    async def take_turn(
        self, shells: Collection[Sampled], sample: Callable[[list[Sampled]], Awaitable[None]]
    ) -> None:
        """Sample the next few of these shells, if it is time to."""
        if (now := trio.current_time()) < self._due_at:
            return
        self._due_at = now + EVERY
        for shell, cues in self._suspects.items():
            if shell.cues.count == cues and not shell.exited.is_set():
                self._metrics.counts["shell_drift"] += 1
                log.info("an audit found a change that no event announced", pane=shell.pane.id)
        if not (chosen := list(itertools.islice(self._queue, AT_A_TIME))):
            self._queue = iter(list(shells))
            chosen = list(itertools.islice(self._queue, AT_A_TIME))
        before = {one: (_fact(one), one.cues.count) for one in chosen if one.cues.is_at_rest}
        await sample(list(before))
        self._suspects = {one: cues for one, (fact, cues) in before.items() if _fact(one) != fact}


def _fact(shell: Sampled) -> Shell | None:
    return shell.fact(shell.last) if shell.last else None
