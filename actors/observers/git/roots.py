"""Keeps track of which repo each pane's directory is in."""

import contextlib
import os
from collections.abc import Callable, Set
from typing import NoReturn

import trio

from crook.actors.adapters.git.location import find_repo_root
from crook.actors.adapters.system.files import WatchLimit
from crook.actors.adapters.system.watches import Watches, WatchSet
from crook.actors.observers.git.watch_limit import UNWATCHED_EVERY
from crook.actors.observers.git.work_tree import AUDIT_EVERY
from crook.actors.support.paths import lineage
from crook.actors.support.sweeper import Sweeper
from crook.actors.support.tasks import KeyedTasks
from crook.actors.support.threads import DiskTimeout, in_thread
from crook.bus import Flag
from crook.bus.facts.git import NotARepo, Unreadable

LOOKUP_DEADLINE = 2.0
RETRY_AFTER = 0.25
HANG_CHECK_EVERY = 3.0
NO_ANSWER = Unreadable("this pane's directory does not answer: its mount may be hung.")


class RootFinder:
    """Follows each directory in a task of its own, so that one which hangs delays no other."""

    def __init__(
        self,
        nursery: trio.Nursery,
        watches: Watches,
        on_found: Callable[[], None],
        on_replaced: Callable[[str], None],
    ) -> None:
        """`on_found` is called when `found` changes.

        `on_replaced` is given a directory that has itself come or gone, or whose `.git` has.
        """
        # Each directory's root, or why it has none. One is missing until its first look-up ends.
        self.found: dict[str, str | NotARepo | Unreadable] = {}
        self._watches = watches
        self._on_found = on_found
        self._on_replaced = on_replaced
        self._tasks = KeyedTasks[str](nursery)
        self._stale: dict[str, Flag] = {}  # For each directory that is followed.

    def follow(self, directories: Set[str]) -> None:
        """Follow these directories and no others."""
        for directory in self._stale.keys() - directories:
            self._tasks.cancel(directory)
            del self._stale[directory]
            self.found.pop(directory, None)
        for directory in directories - self._stale.keys():
            self._stale[directory] = Flag()
            self._tasks.start(directory, self._keep_current, directory, self._stale[directory])

    async def notice_hangs(self, is_wanted: Callable[[], bool]) -> NoReturn:
        """Touch each repo now and then, while `is_wanted`: a dying mount sends no event."""
        sweeper = Sweeper[str, bool](os.path.isdir)
        while True:
            await trio.sleep(HANG_CHECK_EVERY)
            if is_wanted():
                await sweeper.sweep({root for root in self.found.values() if isinstance(root, str)})
                sweeper.take()
                for directory, root in self.found.items():
                    if isinstance(root, str) and sweeper.is_reading(root):
                        self._stale[directory].set()

    async def _keep_current(self, directory: str, stale: Flag) -> NoReturn:
        """Find the root again whenever a `.git` comes or goes, in the directory or any above it."""
        paths_that_change_root = {
            path: parent
            for parent in lineage(directory)
            for path in (parent, os.path.join(parent, ".git"))
        }

        def on_change(path: str, is_directory: bool) -> None:
            if parent := paths_that_change_root.get(path):
                stale.set()
                self._on_replaced(parent)

        with self._watches.join(on_change, stale.set) as parents:
            while True:
                stale.clear()
                root, next_look = await _look_up(directory, parents)
                await trio.lowlevel.checkpoint_if_cancelled()
                if self.found.get(directory) != root:
                    self.found[directory] = root
                    self._on_found()
                with trio.move_on_after(next_look):
                    await stale.wait()


async def _look_up(directory: str, parents: WatchSet) -> tuple[str | NotARepo | Unreadable, float]:
    """Watch a directory and those above it. Returns its root, and how soon to look again."""
    with trio.move_on_after(LOOKUP_DEADLINE), contextlib.suppress(DiskTimeout):
        next_look = AUDIT_EVERY
        try:
            await parents.add(lineage(directory), directory)
        except WatchLimit:
            next_look = UNWATCHED_EVERY
        root = await in_thread(lambda: find_repo_root(directory), key=directory)
        return root or NotARepo(), next_look
    return NO_ANSWER, RETRY_AFTER
