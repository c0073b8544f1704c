"""CleanupObserver: publishes whether each linked work tree that a pane is in can be removed."""

import contextlib
from collections.abc import Callable
from typing import NoReturn, TypeGuard

import trio

from crook.actors.adapters.git.cleanup.inspection import uncommitted
from crook.actors.adapters.git.cleanup.verdict import Standing
from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.system.files import FileWatcher
from crook.actors.adapters.system.watches import Watches
from crook.actors.observers.cleanup.candidate import Candidate, Situation
from crook.actors.observers.cleanup.local_bases import LocalBases
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Bus, Changes, Subscription, Writer
from crook.bus.facts.cleanups import CleanupFact, Merged, Unfinished, why_never_finished
from crook.bus.facts.git import GitFact, Repo
from crook.bus.facts.pulls import PullKey
from crook.bus.occupants import panes_in, why_busy

TURNED_OFF = Unfinished("this source is turned off in the settings.")


def _may_finish(fact: GitFact | None) -> TypeGuard[Repo]:
    return isinstance(fact, Repo) and not why_never_finished(fact)


class CleanupObserver:
    """Keeps one Candidate for each linked work tree on a branch of its own."""

    def __init__(
        self,
        bus: Bus,
        cleanups: Writer[str, CleanupFact],
        *,
        reader: GitReader,
        open_file_watcher: Callable[[], FileWatcher],
        enabled: bool,
    ) -> None:
        self._bus = bus
        self._cleanups = cleanups
        self._reader = reader
        self._open_file_watcher = open_file_watcher
        self._enabled = enabled
        self._local_bases = LocalBases()
        self._candidates: dict[str, Candidate] = {}  # By root.
        self._trees: dict[str, dict[str, Repo]] = {}  # By root, then by directory.

    async def run(self) -> NoReturn:
        bus, self._candidates = self._bus, {}
        if not self._enabled:
            await self._say_turned_off()
        tables = bus.repos, bus.edits, bus.pulls, bus.panes, bus.shells, bus.agents
        with (
            contextlib.closing(self._open_file_watcher()) as watcher,
            Subscription(*tables, bus.waiting_prompts) as changes,
        ):
            watches = Watches(watcher)
            async with trio.open_nursery() as nursery:
                nursery.start_soon(watches.dispatch)
                tasks = KeyedTasks[str](nursery)
                while True:
                    self._match(watches, tasks)
                    while not self._is_concerned(await changes.next()):
                        pass
        raise AssertionError("unreachable")

    def _is_concerned(self, changes: Changes) -> bool:
        """Whether these changes may bear on a candidate, or make one."""
        bus = self._bus
        for directory in changes[bus.repos]:
            if _may_finish(bus.repos.get(directory)) or any(
                directory in tree for tree in self._trees.values()
            ):
                return True
        is_any_merged = any(isinstance(one.verdict, Merged) for one in self._candidates.values())
        return is_any_merged or bus.pulls in changes

    async def _say_turned_off(self) -> NoReturn:
        """Publish a fact for each tree all the same, so that no row waits for one."""
        with Subscription(self._bus.repos) as changes:
            while True:
                self._find_trees()
                for directories in self._trees.values():
                    for directory in directories:
                        self._cleanups.put(directory, TURNED_OFF)
                await changes.next()

    def _find_trees(self) -> None:
        self._trees = {}
        for directory, repo in self._bus.repos.items():
            if _may_finish(repo):
                self._trees.setdefault(repo.root, {})[directory] = repo
        self._cleanups.retain(directory for tree in self._trees.values() for directory in tree)

    def _match(self, watches: Watches, tasks: KeyedTasks[str]) -> None:
        self._find_trees()
        tasks.retain(self._trees)
        self._candidates = {r: one for r, one in self._candidates.items() if r in self._trees}
        for root in self._trees:
            if root not in self._candidates:
                self._candidates[root] = Candidate(
                    root, self._reader, self._local_bases, self._refresh
                )
                tasks.start(root, self._candidates[root].run, watches)
            self._refresh(root)

    def _refresh(self, root: str) -> None:
        """Tell a tree's candidate how things stand, and publish what it knows."""
        if (candidate := self._candidates.get(root)) is None:
            return
        directory, repo = next(iter(self._trees[root].items()))
        standing = Standing.of(repo, self._bus.pulls.get(PullKey(root, repo.branch)))
        if isinstance(candidate.verdict, Merged):
            candidate.update(directory, standing, self._situation(directory, repo))
        else:
            candidate.update(directory, standing, Situation(obstacle=None))
        fact = candidate.fact()
        for directory in self._trees[root]:
            if fact is None:
                self._cleanups.drop(directory)
            else:
                self._cleanups.put(directory, fact)

    def _situation(self, directory: str, repo: Repo) -> Situation:
        bus = self._bus
        panes = panes_in(bus, repo.root)
        if busy := next(filter(None, (why_busy(bus, pane) for pane in panes)), ""):
            return Situation(obstacle=busy)
        if repo.changed != 0:
            return Situation(obstacle=uncommitted(repo.changed) if repo.changed else None)
        jobs = frozenset(shell.foreground_group for shell in map(bus.shell_of, panes) if shell)
        agents = (agent.process for agent in map(bus.agent_of, panes) if agent)
        return Situation(
            obstacle="",
            activity=(repo.head, bus.edits.get(directory), jobs),
            agents=frozenset(process.pid for process in agents if process),
        )
