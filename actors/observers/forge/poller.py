"""Looks at one host's branches, together, when any is due and the budget allows."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn

import structlog
import trio

from crook.actors.adapters.forge.errors import ForgeError, Limited
from crook.actors.adapters.forge.seam import MAX_ASKS, Ask, Forge, Found
from crook.actors.observers.forge.branch import Branch
from crook.actors.observers.forge.pacing import RESERVE, Budget
from crook.bus import Flag

GATHER = 0.05  # Panes come several at a time, as do the reasons for a look.

log = structlog.get_logger()


class Poller:
    """One host's loop. Set `woken` whenever a schedule may have changed."""

    def __init__(
        self,
        host: str,
        forge: Forge,
        budget: Budget,
        *,
        branches: Callable[[], Sequence[Branch]],
        on_answer: Callable[[Branch], None],
    ) -> None:
        self.woken = Flag()
        self._host = host
        self._forge = forge
        self._budget = budget
        self._branches = branches
        self._on_answer = on_answer

    async def run(self) -> NoReturn:
        while True:
            self.woken.clear()
            times = (branch.schedule.next_at(self._budget) for branch in self._branches())
            if (due_at := min(times, default=math.inf)) > trio.current_time():
                with trio.move_on_at(due_at):
                    await self.woken.wait()
            else:
                await trio.sleep(GATHER)
                await self._look()

    async def _look(self) -> None:
        now = trio.current_time()
        ready = [
            branch
            for branch in self._branches()
            if branch.schedule.next_at(self._budget) <= now or branch.may_join(now)
        ]
        ready.sort(key=lambda branch: branch.schedule.turn())
        asked = [
            (branch, ask, branch.schedule, branch.schedule.begin(now))
            for branch in ready[:MAX_ASKS]
            if (ask := branch.ask)
        ]
        outcomes: Mapping[Ask, Found | ForgeError] = {}
        try:
            outcomes = await self._ask([ask for _, ask, _, _ in asked])
        finally:
            for branch, ask, schedule, was_due in asked:
                if ask not in outcomes:
                    schedule.put_back(was_due)
                elif branch.schedule is schedule:  # Otherwise it has moved to another place.
                    self._hand_over(branch, outcomes[ask])

    async def _ask(self, asks: Sequence[Ask]) -> Mapping[Ask, Found | ForgeError]:
        """Ask the forge and pay for it, unless that would eat into the reserve."""
        quota, now = self._forge.quota(self._host), trio.current_time()
        remaining = quota.remaining(now)
        if remaining is not None and remaining <= RESERVE * quota.limit:
            reason = (
                f"only {remaining} of this hour's {quota.limit} points are left on {self._host}, "
                "and crook leaves them to your other tools."
            )
            return dict.fromkeys(asks, Limited(reason, quota.resets_in(now)))
        points, requests = quota.points, quota.requests
        try:
            return await self._forge.look(self._host, asks)
        finally:
            # A request that got no reply may have been charged for all the same.
            spent = max(quota.points - points, quota.requests - requests)
            self._budget.spend(spent, quota.limit, trio.current_time())

    def _hand_over(self, branch: Branch, outcome: Found | ForgeError) -> None:
        if isinstance(outcome, ForgeError) and branch.failure is None:
            log.info("a pull request is unknown", repo=branch.repo.root, reason=str(outcome))
        branch.take(outcome, trio.current_time())
        self._on_answer(branch)
