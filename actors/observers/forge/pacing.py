"""When a branch is due for a look, and when its host's budget allows one. No I/O."""

import enum
import math
from collections import deque
from collections.abc import Set

import attrs

from crook.actors.adapters.forge.seam import Work
from crook.actors.support.quota import HOUR, USUAL_LIMIT

# Shares of a host's hourly quota. No hour's looks cost more than STEADY + BURST and one look more,
# which of GitHub's 5,000 points is 90 + 49 + 10. The burst is large because people work in bursts.
STEADY = 0.018
BURST = 0.0098
RESERVE = 0.1  # Left for the user's other tools, whoever has spent the rest.
WIDEST_GAP = 1.5  # Between looks, as the points that STEADY repays meanwhile: a minute on GitHub.


class Urgency(enum.Enum):
    """Why a look is due, with the shares of the burst at which its gap opens and is widest."""

    ROUTINE = 0.4, 0.7
    PROMPTED = 0.7, 1.0  # Someone has opened the pane, or its agent's turn has ended.
    PUSHED = 0.8, 1.0  # Or the branch has not been looked at yet.


@attrs.frozen
class Pace:
    """Every wait, as a multiple of the one between looks while checks run."""

    running: float  # Seconds.

    @property
    def soonest(self) -> float:
        return self.running / 6

    @property
    def open(self) -> float:
        """For an open pull request that waits on people."""
        return self.running * 4

    @property
    def slowest(self) -> float:
        """For a branch that has none, and after many failures."""
        return self.running * 10

    @property
    def first_retry(self) -> float:
        return self.running / 2

    @property
    def pane_floor(self) -> float:
        """An answer this young will do for someone who opens the pane."""
        return self.running / 3

    @property
    def home_floor(self) -> float:
        return self.running * 2

    def without_pull(self, since_push: float) -> float:
        """The wait for a branch that has none. Most are opened soon after a push."""
        return min(max(2 * since_push, self.soonest), self.slowest)

    def during(self, work: Work, age: float) -> float:
        """The wait while the forge is at work. It grows, since some work never ends."""
        if work == "computing":
            return min(max(age, self.soonest), self.open)
        return min(max(age / 40, self.running), self.open)


@attrs.define
class Budget:
    """A leaky bucket of the points that one host's looks have cost in the last hour.

    As it fills, looks are spaced out. To stop them when it is full would leave every chip stale
    for minutes, just when the user is busiest.
    """

    _spent: deque[tuple[float, int]] = attrs.Factory(deque)  # When and how many, oldest first.
    _debt: float = 0.0
    _at: float = -math.inf  # Of the last look.
    _limit: int = USUAL_LIMIT

    def spend(self, points: int, limit: int, now: float) -> None:
        """`limit` is the host's hourly quota."""
        if not points:
            return
        self._spent.append((now, points))
        while self._spent[0][0] < now - HOUR:
            self._spent.popleft()
        self._debt, self._at, self._limit = 0.0, -math.inf, limit
        for at, cost in self._spent:
            self._debt, self._at = max(self._debt - (at - self._at) * self._rate, 0) + cost, at

    def allows_at(self, urgency: Urgency) -> float:
        burst, (opens, widest) = BURST * self._limit, urgency.value
        pressure = (self._debt / burst - opens) / (widest - opens)
        return self._at + max(min(pressure, 1) * WIDEST_GAP, self._debt - burst) / self._rate

    @property
    def _rate(self) -> float:
        return STEADY * self._limit / HOUR


@attrs.define
class Schedule:
    """One branch's looks."""

    pace: Pace
    due: dict[Urgency, float] = attrs.Factory(dict)
    asked_at: float = -math.inf
    _work_since: dict[tuple[str, Work], float] = attrs.Factory(dict)  # By commit.
    _retry: float = 0.0

    def want(self, urgency: Urgency, now: float, floor: float = 0.0) -> None:
        """Ask for a look, unless one began less than `floor` ago."""
        if now - self.asked_at >= floor:
            self.due.setdefault(urgency, now)

    def next_at(self, budget: Budget) -> float:
        times = (max(at, budget.allows_at(urgency)) for urgency, at in self.due.items())
        return min(times, default=math.inf)

    def turn(self) -> tuple[bool, float]:
        """Its place in a look that has no room for all. Those that were not polled go first."""
        return self.due.keys() <= {Urgency.ROUTINE}, min(self.due.values(), default=math.inf)

    def begin(self, now: float) -> dict[Urgency, float]:
        """A look begins. Returns what was due, for `put_back`. A later wish earns another look."""
        was_due, self.due, self.asked_at = self.due, {}, now
        return was_due

    def put_back(self, was_due: dict[Urgency, float]) -> None:
        """The look did not reach this branch."""
        self.due |= was_due

    def answered(self, now: float, usual: float | None, head: str, work: Set[Work]) -> None:
        """Plan the next look: after `usual`, sooner while there is work on `head`, or never."""
        self._retry = 0.0
        since = self._work_since = {(head, w): self._work_since.get((head, w), now) for w in work}
        waits = [self.pace.during(one, now - at) for (_, one), at in since.items()]
        if (wait := min(waits, default=usual)) is not None:
            self.due[Urgency.ROUTINE] = now + wait

    def failed(self, now: float, asked_wait: float | None = None) -> None:
        self._retry = min(max(self._retry * 2, self.pace.first_retry), self.pace.slowest)
        self.due[Urgency.ROUTINE] = now + (asked_wait or self._retry)
