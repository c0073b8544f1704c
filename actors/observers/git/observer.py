"""GitObserver: publishes what git says about each directory that a pane is in."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Callable
from typing import NoReturn

import trio

from crook.actors.adapters.git.location import find_repo_root
from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.system.files import FileWatcher, WatchLimit
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.adapters.system.watches import Watches, WatchSet
from crook.actors.observers.git.work_tree import AUDIT_EVERY, UNWATCHED_EVERY, WorkTree
from crook.actors.support.metrics import Metrics
from crook.actors.support.paths import lineage
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Bus, Flag, Subscription, Writer
from crook.bus.facts.git import GitFact, NotARepo

DISK_DEADLINE = 2.0


class GitObserver:
    """Finds the repo root of each pane's directory, and keeps one WorkTree for each root."""

    def __init__(
        self,
        bus: Bus,
        repos: Writer[str, GitFact],
        edits: Writer[str, int],
        *,
        reader: GitReader,
        processes: ProcessTable,
        open_file_watcher: Callable[[], FileWatcher],
        metrics: Metrics,
    ) -> None:
        self._bus = bus
        self._repos = repos
        self._edits = edits
        self._metrics = metrics
        self._reader = reader
        self._processes = processes
        self._open_file_watcher = open_file_watcher
        self._due = Flag()
        self._reset()

    def _reset(self) -> None:
        self._wanted: dict[str, bool] = {}  # Directories, and whether their files matter.
        self._repo_root_of: dict[str, str | None] = {}  # By directory.
        self._stale: set[str] = set()  # Directories whose root must be found again.
        # Each path whose change may give some directories another root, with those directories.
        self._paths_that_change_root: dict[str, set[str]] = {}
        self._trees: dict[str, WorkTree] = {}  # By root.
        self._served: dict[str, list[str]] = {}  # Directories, by root.
        self._all_watched = True

    async def run(self) -> NoReturn:
        self._reset()
        with contextlib.closing(self._open_file_watcher()) as watcher:
            watches = Watches(watcher)
            with watches.join(self._on_change, self._invalidate_all) as parents:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(watches.dispatch)
                    nursery.start_soon(self._follow_panes)
                    nursery.start_soon(self._audit)
                    tasks = KeyedTasks[str](nursery)
                    while True:
                        await self._due.wait()
                        self._due.clear()
                        wanted = self._wanted
                        await self._find_repo_roots(wanted, parents)
                        self._match_trees(wanted, watches, tasks)
        raise AssertionError("unreachable")

    async def _follow_panes(self) -> NoReturn:
        bus = self._bus
        self._due.set()
        with Subscription(bus.panes, bus.shells, bus.demand) as changes:
            while True:
                on_screen = {interest.pane for interest in bus.demand if interest.diff}
                wanted: dict[str, bool] = {}
                for pane in bus.panes.values():
                    if directory := bus.directory_of(pane):
                        with_files = pane.agent is not None or pane.id in on_screen
                        wanted[directory] = with_files or wanted.get(directory, False)
                if wanted != self._wanted:
                    self._wanted = wanted
                    self._due.set()
                await changes.next()

    async def _audit(self) -> NoReturn:
        audited = trio.current_time()
        while True:
            await trio.sleep(UNWATCHED_EVERY)
            if not self._all_watched or trio.current_time() - audited > AUDIT_EVERY:
                audited = trio.current_time()
                self._invalidate_all()

    def _invalidate_all(self) -> None:
        self._stale.update(self._repo_root_of)
        self._due.set()

    def _on_change(self, path: str, is_directory: bool) -> None:
        if directories := self._paths_that_change_root.get(path):
            self._stale |= directories
            self._due.set()
            if tree := self._trees.get(path.removesuffix("/.git")):
                tree.invalidate_all()

    async def _find_repo_roots(self, wanted: dict[str, bool], parents: WatchSet) -> None:
        """A `.git` that comes or goes, in a directory or any above it, changes that one's repo."""
        unknown = wanted.keys() - self._repo_root_of.keys() | self._stale & wanted.keys()
        self._stale.clear()
        if not unknown and wanted.keys() == self._repo_root_of.keys():
            return
        self._repo_root_of = {d: root for d, root in self._repo_root_of.items() if d in wanted}
        affected = defaultdict(set)
        for directory in wanted:
            for parent in lineage(directory):
                affected[parent].add(directory)
                affected[os.path.join(parent, ".git")].add(directory)
        self._paths_that_change_root = dict(affected)
        parents.retain(self._paths_that_change_root.keys())
        try:
            for parent in {parent for directory in unknown for parent in lineage(directory)}:
                parents.add(parent)
            self._all_watched |= unknown == wanted.keys()
        except WatchLimit:
            self._all_watched = False
        async with trio.open_nursery() as nursery:
            for directory in unknown:
                nursery.start_soon(self._find_repo_root, directory)

    async def _find_repo_root(self, directory: str) -> None:
        self._repo_root_of[directory] = directory  # If the disk hangs, git's deadline will say so.
        with trio.move_on_after(DISK_DEADLINE):
            self._repo_root_of[directory] = await trio.to_thread.run_sync(
                find_repo_root, directory, abandon_on_cancel=True
            )

    def _match_trees(
        self, wanted: dict[str, bool], watches: Watches, tasks: KeyedTasks[str]
    ) -> None:
        self._repos.retain(wanted)
        self._edits.retain(wanted)
        self._served = {}
        for directory, root in self._repo_root_of.items():
            if root is None:
                self._repos.put(directory, NotARepo())
                self._edits.put(directory, 0)
            else:
                self._served.setdefault(root, []).append(directory)
        for root in self._trees.keys() - self._served.keys():
            del self._trees[root]
            tasks.cancel(root)
        for root, directories in self._served.items():
            tree = self._trees.get(root)
            if tree is None:
                tree = WorkTree(root, self._reader, self._processes, self._metrics, self._publish)
                self._trees[root] = tree
                tasks.start(root, tree.run, watches)
            tree.want_files(any(wanted[directory] for directory in directories))
            self._publish(tree)

    def _publish(self, tree: WorkTree) -> None:
        if self._trees.get(tree.root) is not tree:
            return
        for directory in self._served[tree.root]:
            if tree.fact is None:
                self._repos.drop(directory)
            else:
                if tree.signalled_at and tree.fact != self._bus.repos.get(directory):
                    self._metrics.note_signal(self._bus.repos.name, directory, tree.signalled_at)
                self._repos.put(directory, tree.fact)
                self._edits.put(directory, tree.edit_number)
