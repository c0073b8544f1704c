"""Keeps one linked work tree's verdict current, and inspects its folder once it is merged."""

import contextlib
import os
from collections.abc import Callable
from typing import NamedTuple, NoReturn

import attrs
import trio

from crook.actors.adapters.git.cleanup.folder import Obstacle
from crook.actors.adapters.git.cleanup.inspection import STATE_FILES, inspect
from crook.actors.adapters.git.cleanup.locks import check_lock
from crook.actors.adapters.git.cleanup.verdict import Standing, judge, quick_verdict
from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.reader import GitReader, printable
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.runner import Git, GitError
from crook.actors.adapters.git.slots import AFTER_FRAME, rank_as_background
from crook.actors.adapters.system.files import WatchLimit
from crook.actors.adapters.system.watches import Watches, WatchSet
from crook.actors.observers.cleanup.local_bases import LocalBases, stores_of
from crook.actors.support.backoff import backoff
from crook.actors.support.paths import lineage, relative
from crook.actors.support.threads import DiskTimeout
from crook.bus import Flag
from crook.bus.facts.cleanups import CleanupFact, Merged, Unfinished

FIRST_RETRY, LAST_RETRY = 1.0, 300.0
REST_FACTOR = 4  # A tree that keeps changing is read for at most a fifth of the time.
MAX_REST = 30.0


class Situation(NamedTuple):
    """What the bus already says of a merged tree."""

    obstacle: str | None  # Empty if the bus knows of none. None while the files are unread.
    activity: object = None  # Changes when something may have happened in an ignored folder.
    agents: frozenset[int] = frozenset()  # The pids of those in its panes.


class Candidate:
    """Reads git only when what it was last told has changed, and then calls `on_change`."""

    def __init__(
        self,
        root: str,
        reader: GitReader,
        local_bases: LocalBases,
        on_change: Callable[[str], None],
    ) -> None:
        self.verdict: CleanupFact | None = None
        self._root = root
        self._reader = reader
        self._local_bases = local_bases
        self._on_change = on_change
        self._due = Flag()
        self._directory = root
        self._standing: Standing | None = None
        self._judged: Standing | None = None
        self._situation = Situation(obstacle=None)
        self._inspected: Situation | None = None
        self._found: str | None = None  # The last inspection's obstacle, while that is of use.
        self._location: Location | None = None
        self._git_dir = ""
        # GitObserver does not read a tree when only the base's local branch moves.
        self._local_base = ""
        self._local_base_files: set[str] = set()  # Those that hold it, and their folders.
        self._may_have_moved = False

    def update(self, directory: str, standing: Standing, situation: Situation) -> None:
        """Say how the tree stands. `directory` is any that is in it."""
        if (standing, situation) != (self._standing, self._situation):
            self._due.set()
        if situation.obstacle != "":
            self._inspected = self._found = None
        self._directory, self._standing, self._situation = directory, standing, situation

    def fact(self) -> CleanupFact | None:
        """What is known. None while a new commit, or the first, is being judged."""
        now, judged = self._standing, self._judged
        if now and judged and (now.branch, now.head) != (judged.branch, judged.head):
            return None
        if isinstance(self.verdict, Merged):
            return attrs.evolve(self.verdict, obstacle=self._situation.obstacle or self._found)
        return self.verdict

    async def run(self, watches: Watches) -> NoReturn:
        retries = backoff(FIRST_RETRY, LAST_RETRY)
        rank_as_background()
        with (
            watches.join(self._on_file, self._inspect_again) as watched,
            watches.join(self._on_ref, self._invalidate_local_base) as refs,
        ):
            while True:
                await self._due.wait()
                await trio.sleep(AFTER_FRAME)
                self._due.clear()
                began = trio.current_time()
                try:
                    await self._keep_verdict(refs)
                    await self._keep_inspection(watched)
                except (GitError, DiskTimeout) as error:
                    self.verdict, self._judged = Unfinished(str(error)), None
                    self._on_change(self._root)
                    with trio.move_on_after(next(retries)):
                        self._due.clear()
                        await self._due.wait()
                    self._due.set()
                else:
                    retries = backoff(FIRST_RETRY, LAST_RETRY)
                # A first inspection follows its verdict at once.
                if self._found is not None or not isinstance(self.verdict, Merged):
                    await trio.sleep(min((trio.current_time() - began) * REST_FACTOR, MAX_REST))

    async def _keep_verdict(self, refs: WatchSet) -> None:
        standing = self._standing
        if standing is None or (standing == self._judged and not self._may_have_moved):
            return
        judged, local, repo = self._judged, self._local_base, None
        if self._may_have_moved or judged is None or judged.local_ref != standing.local_ref:
            self._may_have_moved = False
            repo = await self._open(self._location if judged else None)
            await self._watch_local_base(refs, repo.location.common_dir, standing.local_ref)
            local = await self._local_bases.commit_of(repo, standing.local_ref)
        if (standing, local) != (judged, self._local_base):
            quick = await quick_verdict(Git(self._reader.runner, self._directory), standing, local)
            self.verdict = quick or await judge(repo or await self._open(), standing)
            self._judged, self._local_base = standing, local
            self._on_change(self._root)

    async def _watch_local_base(self, refs: WatchSet, common_dir: str, ref: str) -> None:
        ways = (path for store in stores_of(common_dir, ref) for path in lineage(store))
        self._local_base_files = {path for path in ways if relative(path, common_dir)}
        with contextlib.suppress(WatchLimit):
            await refs.replace(set(map(os.path.dirname, self._local_base_files)), self._root)

    async def _keep_inspection(self, watched: WatchSet) -> None:
        if (situation := self._situation).obstacle != "":
            watched.clear()
        elif situation != self._inspected:
            self._inspected = situation
            found = await self._inspect(watched)
            if self._situation.obstacle == "":
                self._found = found
                self._on_change(self._root)

    async def _open(self, known: Location | None = None) -> OpenRepo:
        self._location = known or await self._reader.locate(self._directory)
        if self._location is None:
            raise GitError("the work tree has gone.")
        return await self._reader.open(self._location)

    async def _inspect(self, watched: WatchSet) -> str:
        """Inspect the folder, and watch the places that GitObserver does not hear of."""
        repo = await self._open()
        self._git_dir = repo.location.git_dir
        with contextlib.suppress(WatchLimit):
            await watched.add([self._git_dir], self._root)
        try:
            inspection = await inspect(repo)
            check_lock(inspection.lock, self._situation.agents)
            found, folders = "", inspection.blind_spots
        except Obstacle as obstacle:
            found, folders = printable(str(obstacle)), {obstacle.folder} - {""}
        before = set(watched.directories)
        with contextlib.suppress(WatchLimit):
            await watched.replace({self._git_dir, *folders}, self._root)
        if watched.directories - before:  # Something may have changed before its watch began.
            self._inspect_again()
        return found

    def _on_ref(self, path: str, is_directory: bool) -> None:
        if path in self._local_base_files:
            self._invalidate_local_base()

    def _invalidate_local_base(self) -> None:
        self._may_have_moved = True
        self._due.set()

    def _on_file(self, path: str, is_directory: bool) -> None:
        folder, name = os.path.split(path)
        if folder != self._git_dir or name in STATE_FILES:
            self._inspect_again()

    def _inspect_again(self) -> None:
        self._inspected = None
        self._due.set()
