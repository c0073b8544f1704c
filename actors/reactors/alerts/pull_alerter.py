"""PullAlerter: one alert and one timeline entry for each piece of news about a pull request."""

from collections.abc import Callable, Set
from typing import NoReturn

import attrs
import trio

from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.courier import Courier
from crook.actors.reactors.alerts.pull_news import PullNews, Told, standing_news
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Bus, Subscription
from crook.bus.facts.git import Repo
from crook.bus.facts.herdr import Pane
from crook.bus.facts.pulls import NoPull, Pull, PullKey

MAX_REMEMBERED = 1000

Record = Callable[[Pane, str, int, str], None]  # Takes the kind, the number and the detail too.


class PullAlerter:
    """Follows the pull requests of agents' branches.

    How a pull request stood when its branch was first looked up is no news, so a restart repeats
    nothing. What it knows is kept across a crash.
    """

    def __init__(
        self, bus: Bus, courier: Courier, blank: Notice, record: Record, disabled: Set[str]
    ) -> None:
        """`blank` is a notice that names only this machine. A `disabled` source raises no alert."""
        self._bus = bus
        self._courier = courier
        self._blank = blank
        self._record = record
        self._disabled = disabled
        self._looked_up: set[PullKey] = set()
        self._told: dict[str, Told] = {}  # By URL, the one seen last at the end.
        self._showing: dict[PullKey, tuple[str, PullNews]] = {}  # With the pane that it opens.

    async def run(self) -> NoReturn:
        pulls = self._bus.pulls
        with Subscription(pulls) as changes:
            async with trio.open_nursery() as nursery:
                sending = KeyedTasks[PullKey](nursery)
                changed = {*pulls, *self._looked_up}
                while True:
                    for key in changed:
                        if notice := self._consider(key):
                            sending.start(key, self._courier.deliver, notice)
                    changed = set((await changes.next())[pulls])
        raise AssertionError("unreachable")

    def _consider(self, key: PullKey) -> Notice | None:
        """Record a branch's news. Returns its alert, or the dismissal of one that is outdated."""
        pull = self._bus.pulls.get(key)
        if key not in self._bus.pulls:
            self._looked_up.discard(key)
            return self._dismissal(key)
        if not isinstance(pull, Pull | NoPull):  # Unknown is neither news nor the end of any.
            return None
        was_looked_up = key in self._looked_up
        self._looked_up.add(key)
        if isinstance(pull, NoPull):
            return self._dismissal(key)
        was_looked_up |= pull.url in self._told  # A rebase takes the branch away for a while.
        new = [
            news for news in self._told_of(pull).take_new(pull) if news.kind not in self._disabled
        ]
        if new and was_looked_up and (found := self._agent_on(key)):
            return self._announce(key, new, *found)
        if shown := self._showing.get(key):
            holds = any(news.kind == shown[1].kind for news in standing_news(pull))
            return None if holds else self._dismissal(key)
        return None

    def _told_of(self, pull: Pull) -> Told:
        told = self._told[pull.url] = self._told.pop(pull.url, Told())
        if len(self._told) > MAX_REMEMBERED:
            del self._told[next(iter(self._told))]
        return told

    def _agent_on(self, key: PullKey) -> tuple[Pane, Repo] | None:
        """A pane whose agent works on this branch."""
        bus = self._bus
        for pane in filter(bus.agent_of, bus.panes.values()):
            repo = bus.repos.get(bus.directory_of(pane) or "")
            if isinstance(repo, Repo) and (repo.root, repo.branch) == key:
                return pane, repo
        return None

    def _announce(self, key: PullKey, new: list[PullNews], pane: Pane, repo: Repo) -> Notice:
        """One alert tells of all that came in one look, the most pressing first."""
        for news in new:
            self._record(pane, news.kind, news.number, news.detail)
        self._showing[key] = pane.id, new[-1]
        return attrs.evolve(
            self._blank,
            pane=pane.id,
            status="done",
            title=pane.title or repo.branch,
            project=repo.name,
            pull=new[-1].number,
            news=new[-1].kind,
            headline=". ".join(news.text for news in reversed(new)),
        )

    def _dismissal(self, key: PullKey) -> Notice | None:
        if not (shown := self._showing.pop(key, None)):
            return None
        return attrs.evolve(self._blank, pane=shown[0], pull=shown[1].number)
