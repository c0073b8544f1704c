"""OverlapObserver: publishes which agents' work trees would conflict with each other."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NoReturn

import trio

from crook.actors.adapters.git.runner import GitRunner
from crook.actors.adapters.git.scratch import remove_abandoned
from crook.actors.observers.git.clashes import trees
from crook.actors.observers.git.clashes.patience import Patience
from crook.actors.observers.git.clashes.siblings import Members, Siblings
from crook.actors.observers.git.clashes.trees import AgentTree
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Bus, Writer
from crook.bus.facts.clashes import NOT_YET, Overlaps
from crook.bus.facts.git import NotARepo, Unreadable


class OverlapObserver:
    """Keeps one Siblings for each repo that has agents in more than one work tree."""

    def __init__(
        self, bus: Bus, overlaps: Writer[str, Overlaps], runner: GitRunner, *, is_on: bool = True
    ) -> None:
        self._bus = bus
        self._overlaps = overlaps
        self._runner = runner
        self._is_on = is_on
        self._last_seen: dict[str, AgentTree] = {}  # By an agent's directory.
        self._siblings: dict[str, Siblings] = {}  # By common directory.

    async def run(self) -> NoReturn:
        self._siblings, patience = {}, Patience()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(remove_abandoned)
            tasks = KeyedTasks[str](nursery)
            with trees.agent_directories(self._bus, self._concern) as directories:
                while True:
                    self._follow(directories, tasks)
                    self._stop_waiting(patience)
                    with trio.move_on_at(patience.deadline):
                        await directories.changed()
        raise AssertionError("unreachable")

    def _concern(self, directory: str) -> object:
        """Of a tree that is compared with none, only which it is. Of another, everything."""
        if (tree := trees.tree_at(self._bus, directory)) is None:
            return self._bus.repos.get(directory)
        common_dir = tree.state.common_dir
        return tree if common_dir in self._siblings else (tree.repo.root, common_dir)

    def _stop_waiting(self, patience: Patience) -> None:
        """Say "not yet" for each tree whose first comparison is slow."""
        roots = {tree.repo.root for tree in self._last_seen.values()}
        for root in patience.overdue(at for at in roots if self._bus.overlaps.get(at) is None):
            self._overlaps.put(root, Overlaps(unknown=NOT_YET))

    def _follow(self, directories: Iterable[str], tasks: KeyedTasks[str]) -> None:
        repos, before, self._siblings = self._members_by_repo(directories), self._siblings, {}
        self._overlaps.retain(root for members in repos.values() for root in members)
        for common_dir, members in repos.items():
            if len(members) == 1 or not self._is_on:
                for root in members:
                    self._overlaps.put(root, Overlaps())
                continue
            if (siblings := before.get(common_dir)) is None:
                siblings = Siblings(self._runner, self._overlaps)
                tasks.start(common_dir, siblings.run)
            self._siblings[common_dir] = siblings
            siblings.follow(members)
        for common_dir in before.keys() - self._siblings.keys():
            before[common_dir].follow({})  # So that it publishes nothing as it ends.
            tasks.cancel(common_dir)

    def _members_by_repo(self, directories: Iterable[str]) -> dict[str, Members]:
        """The agents' trees. One that cannot be read stays in the repo that it was last seen in."""
        repos = defaultdict[str, dict[str, AgentTree | str]](dict)
        before, self._last_seen = self._last_seen, {}
        for directory in directories:
            fact = self._bus.repos.get(directory)
            if tree := trees.tree_at(self._bus, directory):
                self._last_seen[directory] = tree
                repos[tree.state.common_dir][tree.repo.root] = tree
            elif (tree := before.get(directory)) and not isinstance(fact, NotARepo):
                self._last_seen[directory] = tree
                reason = fact.reason if isinstance(fact, Unreadable) else trees.UNREAD
                repos[tree.state.common_dir].setdefault(tree.repo.root, reason)
        return dict(repos)
