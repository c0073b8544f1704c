"""The watches on one work tree, and the reads that they call for."""

import contextlib
import os
from collections.abc import Callable, Container, Iterator, Set
from functools import partial

import trio

from crook.actors.adapters.git.forge import login_files
from crook.actors.adapters.git.location import Location
from crook.actors.adapters.git.refs import HEADS
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.git.status import TreeStatus
from crook.actors.adapters.system.watches import Watches, WatchSet
from crook.actors.observers.git import signals
from crook.actors.observers.git.directories import (
    state_directories,
    watch_tree,
    ways_to,
)
from crook.actors.observers.git.signals import Pending
from crook.actors.support.paths import relative
from crook.actors.support.threads import in_thread
from crook.bus import Flag

MAX_PASSED_OVER = 1000
LONGEST_SETTLE = 0.003


class TreeWatches:
    """Turns changes to a repo's state, config and files into `pending` reads.

    Methods that add watches raise WatchLimit or DiskTimeout.
    """

    _hub: Watches
    _state: WatchSet
    _config: WatchSet
    _files: WatchSet

    def __init__(self, root: str, on_ref_table: Callable[[], None]) -> None:
        self._root = root
        self._on_ref_table = on_ref_table
        self._location: Location | None = None
        self._config_files: Set[str] = frozenset()
        self._nested: dict[str, str] = {}  # The repos inside the tree, by their git directories.
        self._status = TreeStatus()  # The latest, which says what does not count.
        self._passed_over: set[tuple[str, bool]] = set()  # Changes that did not, since `take`.
        self._unfinished: set[str] = set()  # Writes that have more to come.
        self._finished = Flag()
        self.has_new_folders = False  # In the git directories, since `watch_state`.
        # Between readings, the refs that the last one came from.
        self.followed_refs: Container[str] | None = None
        self.pending = Pending()
        self.woken = Flag()

    @contextlib.contextmanager
    def joined(self, watches: Watches) -> Iterator[None]:
        """Receive changes for as long as the block is open."""
        self._hub = watches
        with (
            watches.join(self._on_state, self.invalidate_all) as self._state,
            watches.join(self._on_config, self.invalidate_all) as self._config,
            watches.join(self._on_file, self.invalidate_all) as self._files,
        ):
            yield

    def invalidate_all(self) -> None:
        self.pending.everything()
        self.pending.history = True
        self.woken.set()

    def invalidate_refs(self) -> None:
        self.pending.state = True
        self.woken.set()

    async def settle(self) -> None:
        """Wait briefly for the rest of a save or of a git command, if one is under way."""
        with trio.move_on_after(LONGEST_SETTLE):
            await trio.lowlevel.checkpoint()
            while self._unfinished:
                self._finished.clear()
                await self._finished.wait()
        self._unfinished.clear()

    def _note_write(self, path: str, *, may_go_on: bool) -> None:
        if not may_go_on:
            self._unfinished.discard(path)
            self._finished.set()
        elif len(self._unfinished) < signals.MAX_PATHS:
            self._unfinished.add(path)

    def take(self) -> Pending:
        """Return what is pending, and start afresh."""
        pending, self.pending = self.pending, Pending()
        self.followed_refs = None
        self._passed_over.clear()
        self.woken.clear()
        return pending

    def use_status(self, status: TreeStatus) -> None:
        """Judge changes by this status, also those that came while it was being read."""
        self._status, passed_over, self._passed_over = status, self._passed_over, set()
        for path, is_directory in passed_over:
            self._on_file(path, is_directory)

    async def watch_state(self, location: Location | None) -> None:
        """Watch the git directories. Call it before reading what `has_new_folders` may hide."""
        self._location, self.has_new_folders = location, False
        before = set(self._state.directories)
        await self._state.replace(await self._state_directories(), self._root)
        added = self._state.directories - before
        # Something may have appeared in a directory before its watch did.
        if added and (location is None or location.root != self._root):
            self.pending.place = True
            self.invalidate_refs()
        elif added and before:
            self.pending.refs.add("refs")  # As if every folder of refs were new.
            self.woken.set()

    async def _state_directories(self) -> set[str]:
        # `git init` and `git clone` make this some time before it is a repo.
        directories = {os.path.join(self._root, ".git")}
        if location := self._location:
            directories |= await in_thread(partial(state_directories, location), key=self._root)
        return directories

    async def watch_config(self, repo: OpenRepo) -> None:
        """Watch the files that git's configuration and ignore rules come from."""
        root, common_dir = repo.location.root, repo.location.common_dir
        named = {os.path.join(root, file) for file in (*repo.config.files, *login_files().values())}
        ways = await in_thread(partial(ways_to, named), key=self._root)
        ways.pop(os.path.join(common_dir, "config"), None)  # That is watched with the state.
        self._config_files = {path for way in ways.values() for path in way}
        await self._config.replace({way[-1] for way in ways.values()}, self._root)

    async def watch_files(self, root: str, pending: Pending) -> None:
        """Watch the work tree's directories. Call it after a status, which says what is ignored."""
        tops = [root] if pending.rules else [os.path.join(root, d) for d in pending.directories]
        if not tops:
            return
        before = set(self._files.directories)
        watched, nested = await watch_tree(self._files, root, tops, self._status)
        if pending.rules:
            self._nested = nested
        else:
            walked = tuple(f"{top}/" for top in tops)
            watched |= {path for path in before if not f"{path}/".startswith(walked)}
            self._nested |= nested
        self._files.retain(watched)
        # What changed between the status and the watch was seen by neither.
        if pending.rules and watched - before:
            self.pending.all_files = True
        elif watched - before or not pending.rules:
            for directory in pending.directories:
                if os.path.join(root, directory) in watched:
                    self.pending.touch(directory, is_directory=False)
        if self.pending:
            self.woken.set()

    def unwatch_files(self) -> None:
        self._files.clear()
        self._nested.clear()

    def _on_state(self, path: str, is_directory: bool) -> None:
        if not is_directory and self._is_other_branch(path):
            return
        self.has_new_folders |= is_directory
        is_elsewhere = self._location is None or self._location.root != self._root
        if is_elsewhere and not path.endswith(".lock"):
            self.pending.place = self.pending.state = True
        if self._location:
            if path == f"{self._location.git_dir}/index.lock":
                self._note_write(path, may_go_on=path in self._hub.unfinished)
            signals.note_state_change(self.pending, self._location, path)
        if self.pending.ref_table:
            self._on_ref_table()
        if self.pending:
            self.woken.set()

    def _is_other_branch(self, path: str) -> bool:
        """Whether this is the file of a branch that is sure not to concern the tree."""
        if self._location is None or self.followed_refs is None:
            return False
        ref = path.removeprefix(f"{self._location.common_dir}/")
        return ref.startswith(HEADS) and ref not in self.followed_refs

    def _on_config(self, path: str, is_directory: bool) -> None:
        if path in self._config_files:
            self.invalidate_all()

    def _on_file(self, path: str, is_directory: bool) -> None:
        directory, name = (path, "") if path in self._nested else os.path.split(path)
        nested = self._nested.get(directory)
        inside = relative(nested or path, self._location.root) if self._location else None
        if inside is not None and nested:
            signals.note_inner_state_change(self.pending, inside, name, self._status)
        elif inside is not None:
            counts = signals.note_file_change(self.pending, inside, is_directory, self._status)
            if counts:
                self._note_write(path, may_go_on=is_directory or path in self._hub.unfinished)
            elif len(self._passed_over) < MAX_PASSED_OVER:
                self._passed_over.add((path, is_directory))
        if self.pending:
            self.woken.set()
