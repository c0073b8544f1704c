"""Keeps one linked work tree's verdict current, and inspects its folder once it is merged."""

import contextlib
import os
from collections.abc import Callable
from typing import NamedTuple, NoReturn

import attrs
import trio

from crook.actors.adapters.git.cleanup.folder import Obstacle
from crook.actors.adapters.git.cleanup.inspection import STATE_FILES, inspect
from crook.actors.adapters.git.cleanup.verdict import Standing, judge
from crook.actors.adapters.git.reader import GitReader, printable
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.runner import GitError
from crook.actors.adapters.system.files import WatchLimit
from crook.actors.adapters.system.watches import Watches, WatchSet
from crook.actors.support.backoff import backoff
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


class Candidate:
    """Reads git only when what it was last told has changed, and then calls `on_change`."""

    def __init__(self, root: str, reader: GitReader, on_change: Callable[[str], None]) -> None:
        self.verdict: CleanupFact | None = None
        self._root = root
        self._reader = reader
        self._on_change = on_change
        self._due = Flag()
        self._directory = root
        self._standing: Standing | None = None
        self._judged: Standing | None = None
        self._situation = Situation(obstacle=None)
        self._inspected: Situation | None = None
        self._found: str | None = None  # The last inspection's obstacle, while that is of use.
        self._git_dir = ""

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
        with watches.join(self._on_file, self._inspect_again) as watched:
            while True:
                await self._due.wait()
                self._due.clear()
                began = trio.current_time()
                try:
                    await self._read(watched)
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

    async def _read(self, watched: WatchSet) -> None:
        if (standing := self._standing) and standing != self._judged:
            self.verdict = await judge(await self._open(), standing)
            self._judged = standing
            self._on_change(self._root)
        if (situation := self._situation).obstacle != "":
            watched.clear()
        elif situation != self._inspected:
            self._inspected = situation
            found = await self._inspect(watched)
            if self._situation.obstacle == "":
                self._found = found
                self._on_change(self._root)

    async def _open(self) -> OpenRepo:
        if (location := await self._reader.locate(self._directory)) is None:
            raise GitError("the work tree has gone.")
        return await self._reader.open(location)

    async def _inspect(self, watched: WatchSet) -> str:
        """Inspect the folder, and watch the places that GitObserver does not hear of."""
        repo = await self._open()
        self._git_dir = repo.location.git_dir
        with contextlib.suppress(WatchLimit):
            await watched.add([self._git_dir], self._root)
        try:
            found, folders = "", (await inspect(repo)).blind_spots
        except Obstacle as obstacle:
            found, folders = printable(str(obstacle)), {obstacle.folder} - {""}
        before = set(watched.directories)
        with contextlib.suppress(WatchLimit):
            await watched.replace({self._git_dir, *folders}, self._root)
        if watched.directories - before:  # Something may have changed before its watch began.
            self._inspect_again()
        return found

    def _on_file(self, path: str, is_directory: bool) -> None:
        folder, name = os.path.split(path)
        if folder != self._git_dir or name in STATE_FILES:
            self._inspect_again()

    def _inspect_again(self) -> None:
        self._inspected = None
        self._due.set()
