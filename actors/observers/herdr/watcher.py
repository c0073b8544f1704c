"""HerdrEventWatcher: finds Herdr's sessions and keeps a follower on each."""

import contextlib
import os
from collections.abc import Callable
from typing import NoReturn

import trio

from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import HerdrClient
from crook.actors.adapters.herdr.discovery import SessionPaths
from crook.actors.adapters.system.files import FileWatcher, WatchLimit
from crook.actors.adapters.system.watches import Watches, WatchSet
from crook.actors.observers.herdr.follower import AUDIT_EVERY, HerdrWriters, SessionFollower
from crook.actors.support.json_objects import Json
from crook.actors.support.metrics import Metrics
from crook.actors.support.tasks import KeyedTasks
from crook.actors.support.threads import DiskTimeout, in_thread
from crook.bus import Bus, Status, Writer
from crook.bus.facts.herdr import Pane, Session

UNWATCHED_RESCAN = 2.0
SCAN_DEADLINE = 5.0


class HerdrEventWatcher:
    """Watches Herdr's directory for sessions, and answers `bus.look_again_at_herdr`."""

    def __init__(
        self,
        bus: Bus,
        sessions: Writer[str, Session],
        panes: Writer[str, Pane],
        snapshots: Writer[str, Json],
        *,
        paths: SessionPaths,
        open_file_watcher: Callable[[], FileWatcher],
        metrics: Metrics,
    ) -> None:
        self._bus = bus
        self._writers = HerdrWriters(sessions, panes, snapshots)
        self._paths = paths
        self._open_file_watcher = open_file_watcher
        self._metrics = metrics
        self._scans = bus.look_again_at_herdr.listing
        self._session_paths: set[str] = set()
        self._followers: dict[str, SessionFollower] = {}

    async def run(self) -> NoReturn:
        self._followers.clear()
        with contextlib.closing(self._open_file_watcher()) as watcher:
            watches = Watches(watcher)
            with watches.join(self._on_change, self._scans.due.set) as directories:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(watches.dispatch)
                    await self._keep_scanning(directories, KeyedTasks(nursery))
        raise AssertionError("unreachable")

    async def _keep_scanning(self, directories: WatchSet, tasks: KeyedTasks[str]) -> NoReturn:
        """Look for sessions at each request, and on a timer in case a change was missed."""
        try:
            while True:
                with self._scans.round():
                    watched = await self._scan(directories, tasks)
                with trio.move_on_after(AUDIT_EVERY if watched else UNWATCHED_RESCAN):
                    await self._scans.due.wait()
        finally:
            self._bus.look_again_at_herdr.scopes.clear()

    def _on_change(self, path: str, is_directory: bool) -> None:
        if path in self._session_paths or self._paths.is_session_directory(path):
            self._scans.request()
            for follower in self._followers.values():
                if follower.client.socket_path.startswith(path):
                    follower.snapshots.request()

    async def _scan(self, directories: WatchSet, tasks: KeyedTasks[str]) -> bool:
        """Match the followers to the disk. Returns whether a watch will announce changes there."""
        try:
            sockets, present, to_watch = await in_thread(
                self._survey, key=self, within=SCAN_DEADLINE
            )
        except DiskTimeout:
            return False  # Each follower finds out for itself whether its socket answers.
        self._session_paths = self._paths.session_paths(sockets)
        watched = True
        try:
            already = set(directories.directories)
            await directories.replace(to_watch, self._paths.base)
            if directories.directories != already:
                self._scans.request()  # For what appeared before its watch did.
        except (WatchLimit, DiskTimeout):
            watched = False

        # A stopped session is down, not gone, for as long as Herdr keeps its directory.
        known = present | (self._bus.sessions.scopes().keys() & sockets.keys())
        wanted = {name: sockets[name] for name in sockets if name in known}
        if not wanted or self._paths.named_socket == sockets[ids.DEFAULT_SESSION]:
            wanted[ids.DEFAULT_SESSION] = sockets[ids.DEFAULT_SESSION]
        self._follow(wanted, tasks)
        return watched

    def _follow(self, sockets: dict[str, str], tasks: KeyedTasks[str]) -> None:
        """Keep one follower on each of these sessions' sockets, and none on any other."""
        for name, follower in list(self._followers.items()):
            if sockets.get(name) != follower.client.socket_path:
                del self._followers[name]
                tasks.cancel(name)
                follower.snapshots.release()
        for writer in self._writers:
            writer.retain(sockets)
        for name in sockets.keys() - self._followers.keys():
            if name not in self._bus.sessions.scopes():
                self._writers.sessions.mark(name, Status.LOADING)
            client = HerdrClient(sockets[name])
            self._followers[name] = follower = SessionFollower(
                name, client, self._writers, self._metrics
            )
            tasks.start(name, follower.run)
        self._bus.look_again_at_herdr.scopes = {
            name: follower.snapshots for name, follower in self._followers.items()
        }

    def _survey(self) -> tuple[dict[str, str], set[str], set[str]]:
        """Each session's socket, those that exist, and the directories to watch. Reads the disk."""
        sockets = self._paths.sockets()
        present = {name for name, path in sockets.items() if os.path.exists(path)}
        return sockets, present, self._paths.directories_to_watch(sockets)
