"""PullAlerter: one alert and one timeline entry for each piece of news about a pull request."""

import secrets
from collections.abc import Callable, Set
from functools import partial
from typing import NoReturn

import attrs
import trio

from crook.actors.adapters.database import Database
from crook.actors.adapters.saved import Saved
from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.courier import Courier
from crook.actors.reactors.alerts.pull_news import PullNews, Told, standing_news
from crook.actors.services.inbox.titles import task_in_title
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Bus, Subscription, Writer
from crook.bus.facts.agents import Agent
from crook.bus.facts.git import Repo
from crook.bus.facts.herdr import Pane
from crook.bus.facts.news import PullNewsKind, RaisedNews
from crook.bus.facts.pulls import NoPull, Pull, PullKey

KEY = "pull_news"
MAX_REMEMBERED = 1000
MAX_RAISED = 200

Record = Callable[[Pane, str, int, str], None]  # Takes the kind, the number and the detail too.


class PullAlerter:
    """Follows the pull requests of agents' branches.

    How a pull request stood when its branch was first looked up is no news, so a restart repeats
    nothing. What it knows is kept across a crash. The news that it has raised is published for as
    long as it is true, even after a restart.
    """

    def __init__(
        self,
        bus: Bus,
        news: Writer[PullKey, RaisedNews],
        *,
        database: Database,
        courier: Courier,
        blank: Notice,
        record: Record,
        disabled: Set[str],
    ) -> None:
        """`blank` is a notice that names only this machine. A `disabled` source raises no alert."""
        self._bus = bus
        self._news = news
        self._raised = Saved(database, KEY, dict[str, RaisedNews])
        self._courier = courier
        self._blank = blank
        self._record = record
        self._disabled = disabled
        self._looked_up: set[PullKey] = set()
        self._told: dict[str, Told] = {}  # By URL, the one seen last at the end.
        # Those whose alerts may be on a device.
        self._showing = {_key(one): one for one in self._raised.items.values()}

    async def run(self) -> NoReturn:
        pulls, opened = self._bus.pulls, self._bus.opened
        self._publish()
        with Subscription(pulls, opened) as subscription:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._raised.keep_saving)
                sending = KeyedTasks[PullKey](nursery)
                changed = {*pulls, *self._looked_up}
                while True:
                    for key in changed:
                        if notice := self._consider(key):
                            sending.start(key, self._courier.deliver, notice)
                    self._dismiss_opened(sending)
                    changed = set((await subscription.next())[pulls])
        raise AssertionError("unreachable")

    def _dismiss_opened(self, sending: KeyedTasks[PullKey]) -> None:
        """Forget the news that was opened, and clear its alerts on the other devices."""
        for raised in list(self._raised.items.values()):
            if raised.id in self._bus.opened:
                self._keep(_key(raised), None)
        for key, shown in list(self._showing.items()):
            if shown.id in self._bus.opened and (notice := self._dismissal(key)):
                sending.start(key, self._courier.deliver, notice)

    def _consider(self, key: PullKey) -> Notice | None:
        """Record a branch's news. Returns its alert, or the dismissal of one that is outdated."""
        pull = self._bus.pulls.get(key)
        if key not in self._bus.pulls:  # Its news is kept: its pane may only be moving.
            self._looked_up.discard(key)
            return self._dismissal(key)
        if not isinstance(pull, Pull | NoPull):  # Unknown is neither news nor the end of any.
            return None
        was_looked_up = key in self._looked_up
        self._looked_up.add(key)
        if isinstance(pull, NoPull):
            self._keep(key, None)
            return self._dismissal(key)
        was_looked_up |= pull.url in self._told  # A rebase takes the branch away for a while.
        new = [
            news for news in self._told_of(pull).take_new(pull) if news.kind not in self._disabled
        ]
        standing = [news.kind for news in standing_news(pull)]
        unread = self._unread_kinds(key, pull.number)
        if new and was_looked_up and (found := self._agent_on(key)):
            told = {*unread, *(news.kind for news in new)}
            return self._announce(key, new, [kind for kind in standing if kind in told], found)
        if raised := self._raised.items.get(_name(key)):
            kinds = tuple(kind for kind in standing if kind in unread)
            self._keep(key, attrs.evolve(raised, kinds=kinds) if kinds else None)
        shown = self._showing.get(key)
        return self._dismissal(key) if shown and shown.kinds[-1] not in standing else None

    def _unread_kinds(self, key: PullKey, number: int) -> tuple[PullNewsKind, ...]:
        raised = self._raised.items.get(_name(key))
        is_unread = raised and raised.number == number and raised.id not in self._bus.opened
        return raised.kinds if raised and is_unread else ()

    def _keep(self, key: PullKey, raised: RaisedNews | None) -> None:
        if raised:
            self._raised.put(_name(key), raised)
            self._raised.keep_latest(MAX_RAISED)
        else:
            self._raised.drop(_name(key))
        self._publish()

    def _publish(self) -> None:
        self._news.replace(KEY, {_key(one): one for one in self._raised.items.values()})

    def _told_of(self, pull: Pull) -> Told:
        told = self._told[pull.url] = self._told.pop(pull.url, Told())
        if len(self._told) > MAX_REMEMBERED:
            del self._told[next(iter(self._told))]
        return told

    def _agent_on(self, key: PullKey) -> tuple[Pane, Agent, Repo] | None:
        """A pane whose agent works on this branch."""
        bus = self._bus
        for pane in bus.panes.values():
            agent, repo = bus.agent_of(pane), bus.repos.get(bus.directory_of(pane) or "")
            if agent and isinstance(repo, Repo) and (repo.root, repo.branch) == key:
                return pane, agent, repo
        return None

    def _announce(
        self,
        key: PullKey,
        new: list[PullNews],
        unread: list[PullNewsKind],
        found: tuple[Pane, Agent, Repo],
    ) -> Notice:
        """One alert tells of all that came in one look, the most pressing first."""
        pane, agent, repo = found
        for news in new:
            self._record(pane, news.kind, news.number, news.detail)
        raised = RaisedNews(
            id=f"pull-{secrets.token_hex(6)}",
            kinds=tuple(unread),
            number=new[-1].number,
            root=key.root,
            branch=key.branch,
            pane=pane.id,
            session=pane.session,
            terminal_id=pane.terminal_id,
            process=agent.process,
        )
        self._keep(key, raised)
        self._showing[key] = attrs.evolve(raised, kinds=(new[-1].kind,))
        return attrs.evolve(
            self._blank,
            pane=pane.id,
            status="done",
            title=task_in_title(agent.kind, pane.title, repo.root) or repo.branch,
            project=repo.name,
            pull=new[-1].number,
            news=new[-1].kind,
            headline=". ".join(news.text for news in reversed(new)),
            is_true=partial(self._is_true, key, new[-1]),
        )

    def _is_true(self, key: PullKey, told: PullNews) -> bool | None:
        """Whether such news still stands. None while the forge cannot be asked."""
        pull = self._bus.pulls.get(key)
        if not isinstance(pull, Pull):
            return False if isinstance(pull, NoPull) else None
        return pull.number == told.number and any(
            news.kind == told.kind for news in standing_news(pull)
        )

    def _dismissal(self, key: PullKey) -> Notice | None:
        if not (shown := self._showing.pop(key, None)):
            return None
        return attrs.evolve(self._blank, pane=shown.pane, pull=shown.number)


def _key(raised: RaisedNews) -> PullKey:
    return PullKey(raised.root, raised.branch)


def _name(key: PullKey) -> str:
    """A branch's name holds no colon."""
    return f"{key.branch}:{key.root}"
