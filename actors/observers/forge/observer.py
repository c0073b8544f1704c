"""ForgeObserver: publishes the pull request of each branch that `pull_key` names."""

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import NoReturn

import attrs
import trio

from crook.actors.adapters.forge.seam import Forge
from crook.actors.adapters.git.runner import Git, GitError, GitRunner
from crook.actors.observers.forge.branch import Branch
from crook.actors.observers.forge.judge import Judge
from crook.actors.observers.forge.pacing import Budget, Pace
from crook.actors.observers.forge.poller import Poller
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Bus, Changes, Flag, Subscription, Writer
from crook.bus.facts.agents import Agent
from crook.bus.facts.demand import Demand, Interest
from crook.bus.facts.git import Repo
from crook.bus.facts.pulls import NoPull, PullFact, PullKey, UnknownPull, pull_key

FIRST_ANSWER = 2.0  # Create PR waits for the fact, so it must come by then.
GIT_RETRY = 30.0
MAX_PAUSED = 64


class ForgeObserver:
    """Keeps a Branch for each key, and a Poller for each host that has any."""

    def __init__(
        self,
        bus: Bus,
        pulls: Writer[PullKey, PullFact],
        *,
        forge: Forge,
        git: GitRunner,
        pace: Pace,
        off_because: str = "",  # A sentence that every key gets as its fact, with nothing asked.
    ) -> None:
        self._bus = bus
        self._pulls = pulls
        self._forge = forge
        self._git = git
        self._pace = pace
        self._off_because = off_because
        self._budgets = defaultdict[str, Budget](Budget)  # By host. A crash does not refill them.

    async def run(self) -> NoReturn:
        bus = self._bus
        self._branches: dict[PullKey, Branch] = {}
        self._changed: dict[Branch, Flag] = {}  # Set when its fact may be out of date.
        self._paused: dict[PullKey, Branch] = {}  # No longer followed, the oldest first.
        self._pollers: dict[str, Poller] = {}
        self._agents: dict[str, Agent] = {}  # As last seen, by pane.
        self._demand: dict[Interest, Demand] = {}
        async with trio.open_nursery() as self._nursery:
            self._tasks = KeyedTasks[PullKey](self._nursery)
            with Subscription(bus.panes, bus.shells, bus.agents, bus.repos, bus.demand) as changes:
                while True:
                    self._follow_panes()
                    while self._is_only_edits(await changes.next()):
                        pass
        raise AssertionError("unreachable")

    def _is_only_edits(self, changes: Changes) -> bool:
        """Whether nothing is new but counts of changed files, which no pull request depends on."""
        bus = self._bus
        if any(table in changes for table in (bus.panes, bus.shells, bus.agents, bus.demand)):
            return False
        for directory in changes[bus.repos]:
            before, now = self._repos.get(directory), bus.repos.get(directory)
            if not (isinstance(before, Repo) and isinstance(now, Repo)):
                return False
            if attrs.evolve(before, changed=now.changed) != now:
                return False
        return True

    def _follow_panes(self) -> None:
        bus = self._bus
        self._repos = dict(bus.repos.items())  # As last seen, by directory.
        keys: dict[str, PullKey] = {}  # By pane.
        repos: dict[PullKey, Repo] = {}
        for pane in bus.panes.values():
            directory = bus.directory_of(pane)
            repo = bus.repos.get(directory) if directory else None
            has_agent = bus.agent_of(pane) is not None
            if isinstance(repo, Repo) and (key := pull_key(repo, has_agent=has_agent)):
                keys[pane.id], repos[key] = key, repo
        self._pulls.retain(repos)
        if self._off_because:
            for key in repos:
                self._pulls.put(key, UnknownPull(self._off_because))
            return
        self._match_branches(repos)
        self._notice_turns(keys)
        self._notice_visits(keys)
        for poller in self._pollers.values():
            poller.woken.set()

    def _match_branches(self, repos: Mapping[PullKey, Repo]) -> None:
        now = trio.current_time()
        for key in self._branches.keys() - repos.keys():
            self._tasks.cancel(key)
            self._paused[key] = self._branches.pop(key)
            del self._changed[self._paused[key]]
            if len(self._paused) > MAX_PAUSED:
                del self._paused[next(iter(self._paused))]
        for key, repo in repos.items():
            if (branch := self._branches.get(key)) is None:
                if branch := self._paused.pop(key, None):
                    branch.resume(now)
                branch = self._branches[key] = branch or Branch(repo, self._pace, now)
                self._changed[branch] = Flag()
                self._tasks.start(key, self._keep_published, key, branch)
            if repo != branch.repo:
                branch.see(repo, now)
                self._changed[branch].set()

    def _notice_turns(self, keys: Mapping[str, PullKey]) -> None:
        """Look when a turn ends: `gh pr create` and `gh pr merge` move no ref here."""
        before, self._agents = self._agents, dict(self._bus.agents.items())
        for pane_id, key in keys.items():
            old, new = before.get(pane_id), self._agents.get(pane_id)
            if old and _has_stopped(old, new):
                self._branches[key].prompt(trio.current_time())

    def _notice_visits(self, keys: Mapping[str, PullKey]) -> None:
        """Look when a client begins to read or to watch a pane, or all of them."""
        before, self._demand = self._demand, dict(self._bus.demand.items())
        now = trio.current_time()
        for interest, demand in self._demand.items():
            if interest in before and not (demand.watched and not before[interest].watched):
                continue
            if interest.pane is None:
                for branch in self._branches.values():
                    if branch.schedule.due:  # Not one that is over, which is polled no more.
                        branch.prompt(now, self._pace.home_floor)
            elif key := keys.get(interest.pane):
                self._branches[key].prompt(now, self._pace.pane_floor)

    async def _keep_published(self, key: PullKey, branch: Branch) -> None:
        """Publish the branch's fact whenever its repo changes or the forge answers."""
        changed, judge = self._changed[branch], Judge(Git(self._git, key.root))
        while True:
            changed.clear()
            wake_at = math.inf
            if branch.ask and (not branch.host or branch.failure):
                await self._find_host(branch)
            try:
                fact = await judge.fact(branch)
            except GitError as error:
                fact, wake_at = UnknownPull(str(error)), trio.current_time() + GIT_RETRY
            if changed.is_set():
                continue
            if fact is None and trio.current_time() >= branch.waiting_since + FIRST_ANSWER:
                fact = UnknownPull(f"{branch.host} has not answered yet.")
            if fact is None:
                if self._bus.pulls.get(key) != NoPull():  # Which a first push does not change.
                    self._pulls.drop(key)
                wake_at = branch.waiting_since + FIRST_ANSWER
            else:
                self._pulls.put(key, fact)
            with trio.move_on_at(wake_at):
                await changed.wait()

    async def _find_host(self, branch: Branch) -> None:
        """Give the branch to the poller of the host that its remote stands for."""
        assert branch.copy is not None
        written = branch.copy.place.host
        host = await self._forge.real_host(written)
        if branch.copy is None or branch.copy.place.host != written:
            return
        branch.host = host
        if host not in self._pollers:
            self._pollers[host] = Poller(
                host,
                self._forge,
                self._budgets[host],
                branches=partial(self._branches_at, host),
                on_answer=self._note_answer,
            )
            self._nursery.start_soon(self._pollers[host].run)
        self._pollers[host].woken.set()

    def _branches_at(self, host: str) -> list[Branch]:
        return [branch for branch in self._branches.values() if branch.host == host]

    def _note_answer(self, branch: Branch) -> None:
        if changed := self._changed.get(branch):
            changed.set()


def _has_stopped(old: Agent, new: Agent | None) -> bool:
    """Whether a turn has ended between two sights of an agent, even one too short to be seen."""
    if new is None:
        return old.status == "working"
    is_idle = new.status in ("idle", "done")
    # "done" turns into "idle" when someone looks, with no turn between.
    return is_idle and new.seq != old.seq and (old.status, new.status) != ("done", "idle")
