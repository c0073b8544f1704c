"""Reading resting shells, for changes that no cue announced."""

import itertools
import math
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from typing import NamedTuple

import structlog
import trio

from crook.actors.observers.shells.sampled import Sampled
from crook.actors.support.metrics import Metrics
from crook.bus.facts.shells import Shell

EVERY = 0.75  # Just under the calm pace of the ticks.
AT_A_TIME = 4  # However many panes there are, so that more of them cost no more.

log = structlog.get_logger()


class _Suspicion(NamedTuple):
    cues: int  # The shell's count of them before the change.
    since: float


class Audit:
    """Counts a change in a resting shell as drift, unless a cue follows it."""

    def __init__(
        self, metrics: Metrics, sample: Callable[[Iterable[Sampled]], Awaitable[None]]
    ) -> None:
        self._metrics = metrics
        self._sample = sample
        self._queue: Iterator[Sampled] = iter(())
        self._suspects: dict[Sampled, _Suspicion] = {}
        self._due_at = -math.inf

    async def take_turn(self, shells: Collection[Sampled]) -> None:
        """Check the next few of these shells, if it is time to."""
        if (now := trio.current_time()) < self._due_at:
            return
        self._due_at = now + EVERY
        self._count_drift(shells, now - EVERY)
        if not (chosen := list(itertools.islice(self._queue, AT_A_TIME))):
            self._queue = iter(list(shells))
            chosen = list(itertools.islice(self._queue, AT_A_TIME))
        await self.check([shell for shell in chosen if shell.cues.is_at_rest])

    async def check(self, shells: Collection[Sampled]) -> None:
        """Sample these shells, and suspect any that rests and has changed."""
        before = {one: (_fact(one), one.cues.count) for one in shells if one.cues.is_at_rest}
        await self._sample(shells)
        for shell, (fact, cues) in before.items():
            if _fact(shell) != fact:
                self._suspects[shell] = _Suspicion(cues, trio.current_time())

    def _count_drift(self, followed: Collection[Sampled], found_by: float) -> None:
        for shell in [one for one, it in self._suspects.items() if it.since <= found_by]:
            is_silent = shell.cues.count == self._suspects.pop(shell).cues
            if is_silent and shell in followed and not shell.exited.is_set():
                self._metrics.counts["shell_drift"] += 1
                log.info("an audit found a change that no event announced", pane=shell.pane.id)


def _fact(shell: Sampled) -> Shell | None:
    return shell.fact(shell.last) if shell.last else None
