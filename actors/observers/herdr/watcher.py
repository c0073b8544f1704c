"""HerdrEventWatcher: finds Herdr's sessions and keeps a follower on each."""

import contextlib
import os
from collections.abc import Callable
from typing import NoReturn

import trio

from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import REPLY_DEADLINE, HerdrClient, HerdrDown
from crook.actors.adapters.herdr.discovery import SessionPaths
from crook.actors.adapters.system.files import FileWatcher, WatchLimit
from crook.actors.adapters.system.watches import Watches, WatchSet
from crook.actors.observers.herdr.follower import AUDIT_EVERY, SessionFollower
from crook.actors.observers.herdr.generations import Generations
from crook.actors.support.errors import UnknownPane
from crook.bus import Bus, Rounds, Status
from crook.bus.facts.herdr import Pane

UNWATCHED_RESCAN = 2.0


class HerdrEventWatcher:
    def __init__(
        self,
        bus: Bus,
        paths: SessionPaths,
        open_file_watcher: Callable[[], FileWatcher],
        generations: Generations,
    ) -> None:
        self._generations = generations
        self._bus = bus
        self._paths = paths
        self._open_file_watcher = open_file_watcher
        self._scans = Rounds()
        self._session_paths: set[str] = set()
        self._followers: dict[str, tuple[SessionFollower, trio.CancelScope]] = {}

    async def find_pane(self, pane_id: str) -> Pane:
        """A pane made a moment ago may have sent no event yet, so look again before refusing."""
        session, local_id = ids.split(pane_id)
        key = ids.qualify(session, local_id)
        if (pane := self._bus.panes.get(key)) is None:
            await self.refresh(session)
            pane = self._bus.panes.get(key)
        if pane is None:
            raise UnknownPane(f"There is no pane {pane_id!r}.")
        return pane

    async def client(self, session: str) -> HerdrClient:
        """Raises UnknownPane or HerdrDown, unless the session is live."""
        if (live := self._bus.sessions.get(session)) is None:
            await self.refresh(session)
            return await self.client(session)
        return HerdrClient(live.socket_path)

    async def any_client(self) -> HerdrClient:
        """The default session's, or else any live one's."""
        live = [session.name for session in self._bus.sessions.values()]
        return await self.client(live[0] if live and ids.DEFAULT_SESSION not in live else "default")

    async def refresh(self, session: str) -> None:
        """Wait for a snapshot that begins after this call. Raises UnknownPane or HerdrDown."""
        with trio.move_on_after(REPLY_DEADLINE):
            if session not in self._followers:
                await self._scans.request().wait()
            if session not in self._followers:
                raise UnknownPane(f"There is no Herdr session {session!r}.")
            await self._followers[session][0].snapshots.request().wait()
            if self._bus.sessions.status_of(session) is Status.LIVE:
                return
        raise HerdrDown(f"Herdr's session {session!r} is not answering.")

    async def refresh_all(self) -> None:
        """As `refresh`, for whichever sessions answer."""
        with trio.move_on_after(REPLY_DEADLINE):
            await self._scans.request().wait()
            for read in [follower.snapshots.request() for follower, _ in self._followers.values()]:
                await read.wait()

    async def run(self) -> NoReturn:
        self._followers.clear()
        with contextlib.closing(self._open_file_watcher()) as watcher:
            watches = Watches(watcher)
            with watches.join(self._on_change, self._scans.due.set) as directories:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(watches.dispatch)
                    while True:
                        with self._scans.round():
                            watched = await self._scan(directories, nursery)
                        with trio.move_on_after(AUDIT_EVERY if watched else UNWATCHED_RESCAN):
                            await self._scans.due.wait()
        raise AssertionError("unreachable")

    def _on_change(self, path: str, is_directory: bool) -> None:
        if path in self._session_paths or self._paths.is_session_directory(path):
            self._scans.request()
            for follower, _ in self._followers.values():
                if follower.client.socket_path.startswith(path):
                    follower.snapshots.request()

    async def _scan(self, directories: WatchSet, nursery: trio.Nursery) -> bool:
        """Match the followers to the disk. False if changes there will go unannounced."""
        sockets, present, to_watch = await trio.to_thread.run_sync(self._survey)
        self._session_paths = self._paths.session_paths(sockets)
        watched = True
        try:
            already = set(directories.directories)
            directories.replace(to_watch)
            if directories.directories != already:
                self._scans.request()  # For what appeared before its watch did.
        except WatchLimit:
            watched = False

        # A stopped session is down, not gone, for as long as Herdr keeps its directory.
        known = present | (self._bus.sessions.scopes().keys() & sockets.keys())
        wanted = {name: sockets[name] for name in sockets if name in known}
        if not wanted or self._paths.named_socket == sockets[ids.DEFAULT_SESSION]:
            wanted[ids.DEFAULT_SESSION] = sockets[ids.DEFAULT_SESSION]
        for name, (follower, scope) in list(self._followers.items()):
            if wanted.get(name) != follower.client.socket_path:
                scope.cancel()
                del self._followers[name]
        self._bus.panes.retain(wanted)
        self._bus.snapshots.retain(wanted)
        self._bus.sessions.retain(wanted)
        for name in wanted.keys() - self._followers.keys():
            if name not in self._bus.sessions.scopes():
                self._bus.sessions.mark(name, Status.LOADING)
            follower = SessionFollower(
                self._bus, name, HerdrClient(wanted[name]), self._generations
            )
            self._followers[name] = follower, trio.CancelScope()
            nursery.start_soon(_follow, *self._followers[name])
        return watched

    def _survey(self) -> tuple[dict[str, str], set[str], set[str]]:
        sockets = self._paths.sockets()
        present = {name for name, path in sockets.items() if os.path.exists(path)}
        return sockets, present, self._paths.directories_to_watch(sockets)


async def _follow(follower: SessionFollower, scope: trio.CancelScope) -> None:
    with scope:
        await follower.run()
