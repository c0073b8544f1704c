"""GitObserver: publishes what git says about each directory that a pane is in."""

import contextlib
from collections.abc import Callable
from typing import NoReturn
from weakref import WeakValueDictionary

import trio

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.system.files import FileWatcher
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.adapters.system.watches import Watches
from crook.actors.observers.git.by_pane import ByPane
from crook.actors.observers.git.roots import RootFinder
from crook.actors.observers.git.shared_refs import SharedRefs
from crook.actors.observers.git.work_tree import WorkTree
from crook.actors.support.metrics import Metrics
from crook.actors.support.paths import lineage
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Bus, Flag, Subscription, Writer
from crook.bus.facts.clashes import TreeState
from crook.bus.facts.cleanups import Merged
from crook.bus.facts.git import GitFact
from crook.bus.facts.herdr import Pane


class GitObserver:
    """Finds the repo root of each pane's directory, and keeps one WorkTree for each root."""

    def __init__(
        self,
        bus: Bus,
        repos: Writer[str, GitFact],
        edits: Writer[str, int],
        states: Writer[str, TreeState],
        *,
        reader: GitReader,
        processes: ProcessTable,
        open_file_watcher: Callable[[], FileWatcher],
        metrics: Metrics,
        on_directory_moved: Callable[[str], None] = lambda directory: None,
    ) -> None:
        """`on_directory_moved` is for the shells, which say nothing when theirs comes or goes."""
        self._on_directory_moved = on_directory_moved
        self._bus = bus
        self._repos = repos
        self._edits = edits
        self._states = states
        self._metrics = metrics
        self._reader = reader
        self._processes = processes
        self._open_file_watcher = open_file_watcher
        self._due = Flag()
        self._wanted: dict[str, bool] = {}  # Directories, and whether their files matter.
        self._trees: dict[str, WorkTree] = {}  # By root.
        self._served: dict[str, list[str]] = {}  # Directories, by root.
        self._shared_refs = WeakValueDictionary[str, SharedRefs]()  # By common directory.

    async def run(self) -> NoReturn:
        self._wanted, self._trees, self._served = {}, {}, {}
        with contextlib.closing(self._open_file_watcher()) as watcher:
            watches = Watches(watcher)
            async with trio.open_nursery() as nursery:
                roots = RootFinder(nursery, watches, self._due.set, self._note_replaced)
                tasks = KeyedTasks[str](nursery)
                nursery.start_soon(watches.dispatch)
                nursery.start_soon(self._follow_panes)
                nursery.start_soon(roots.notice_hangs, lambda: bool(self._bus.demand))
                while True:
                    await self._due.wait()
                    self._due.clear()
                    roots.follow(self._wanted.keys())
                    self._match_trees(roots, watches, tasks)
        raise AssertionError("unreachable")

    async def _follow_panes(self) -> NoReturn:
        """Keep `_wanted` in step with where the panes are, and with which diffs are on screen."""
        bus = self._bus
        self._due.set()
        with Subscription(bus.panes, bus.shells, bus.agents, bus.demand, bus.cleanups) as changes:
            places = ByPane(bus, self._place_of)
            while True:
                on_screen = {interest.pane for interest in bus.demand if interest.diff}
                wanted: dict[str, bool] = {}
                for pane_id, (directory, with_files) in places.values.items():
                    with_files |= pane_id in on_screen
                    with_files |= isinstance(bus.cleanups.get(directory), Merged)
                    wanted[directory] = with_files or wanted.get(directory, False)
                if wanted != self._wanted:
                    self._wanted = wanted
                    self._due.set()
                while not places.update(changed := await changes.next()):
                    if bus.demand in changed or bus.cleanups in changed:
                        break

    def _place_of(self, pane: Pane) -> tuple[str, bool] | None:
        """The pane's directory, and whether it may have an agent."""
        directory = self._bus.directory_of(pane)
        return (directory, self._bus.may_have_agent(pane)) if directory else None

    def _note_replaced(self, directory: str) -> None:
        self._on_directory_moved(directory)
        if tree := self._trees.get(directory):
            tree.invalidate_all()

    def _match_trees(self, roots: RootFinder, watches: Watches, tasks: KeyedTasks[str]) -> None:
        """Keep one WorkTree for each root that a pane is under, and publish what is known."""
        wanted = self._wanted
        self._repos.retain(wanted)
        self._edits.retain(wanted)
        self._states.retain(wanted)
        self._served = {}
        for directory, root in roots.found.items():
            if isinstance(root, str):
                self._served.setdefault(root, []).append(directory)
            else:
                self._repos.put(directory, root)
                self._edits.put(directory, 0)
                self._states.drop(directory)
        # After a `cd` within a repo, its tree is left as it is until the new directory is placed.
        unplaced = wanted.keys() - roots.found.keys()
        expected = {parent for directory in unplaced for parent in lineage(directory)}
        for root in self._trees.keys() - self._served.keys() - expected:
            del self._trees[root]
            tasks.cancel(root)
        for root, directories in self._served.items():
            tree = self._trees.get(root)
            if tree is None:
                tree = WorkTree(
                    root,
                    self._reader,
                    self._processes,
                    self._metrics,
                    shared_refs=lambda key: self._shared_refs.setdefault(key, SharedRefs()),
                    count_trees=lambda: len(self._trees),
                    publish=self._publish,
                )
                self._trees[root] = tree
                tasks.start(root, tree.run, watches)
            with_files = any(wanted[directory] for directory in directories)
            if with_files or root not in expected:
                tree.want_files(with_files)
            self._publish(tree)

    def _publish(self, tree: WorkTree) -> None:
        """Publish a tree's fact for each directory in it."""
        if self._trees.get(tree.root) is not tree:
            return
        for directory in self._served.get(tree.root, ()):
            if tree.state.fact is None:
                self._states.drop(directory)
            else:
                self._states.put(directory, tree.state.fact)
            if tree.fact is None:
                self._repos.drop(directory)
            else:
                if tree.signalled_at and tree.fact != self._bus.repos.get(directory):
                    self._metrics.note_signal(self._bus.repos.name, directory, tree.signalled_at)
                self._repos.put(directory, tree.fact)
                self._edits.put(directory, tree.edit_number)
