"""ClaudeChannel: hears every Claude Code that is followed."""

import contextlib
import math
import os
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import NoReturn

import structlog
import trio

from crook.actors.adapters.agents.channel import AgentProcess, Answer
from crook.actors.adapters.agents.claude import hook_server
from crook.actors.adapters.agents.claude.link import ClaudeLink
from crook.actors.adapters.agents.claude.requests import decision_for
from crook.actors.adapters.system.files import FileWatcher, WatchLimit
from crook.actors.adapters.system.watches import Watches, WatchSet
from crook.actors.support.paths import lineage, relative
from crook.actors.support.threads import DiskTimeout, in_thread
from crook.bus.flag import Flag

UNWATCHED_EVERY = 2.0

log = structlog.get_logger()


class ClaudeChannel:
    """A Channel on Claude Code's session files, and on the socket that its hooks call."""

    def __init__(self, socket_path: str, open_file_watcher: Callable[[], FileWatcher]) -> None:
        self._socket_path = socket_path
        self._open_file_watcher = open_file_watcher
        self._links: dict[int, ClaudeLink] = {}  # By pid.
        self._watches_are_stale = Flag()

    async def run(self) -> NoReturn:
        with contextlib.closing(self._open_file_watcher()) as watcher:
            watches = Watches(watcher)
            with watches.join(self._on_change, self._on_loss) as directories:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(watches.dispatch)
                    nursery.start_soon(self._serve_hooks)
                    await self._keep_watching(directories)
        raise AssertionError("unreachable")

    @contextlib.asynccontextmanager
    async def follow(
        self, agent: AgentProcess, changed: Callable[[], None]
    ) -> AsyncIterator[ClaudeLink]:
        pid = agent.process.pid
        link = self._links[pid] = ClaudeLink(agent, changed)
        self._watches_are_stale.set()
        try:
            yield link
        finally:
            link.holds.end_all()
            if self._links.get(pid) is link:  # A pane that moves is followed twice for a moment.
                del self._links[pid]
            self._watches_are_stale.set()

    def holds(self, question_id: str) -> bool:
        return any(link.holds.find(question_id) for link in self._links.values())

    async def answer(self, question_id: str, answer: Answer) -> bool:
        for link in self._links.values():
            if link.holds.find(question_id):
                await link.read_session()  # The desk may have just answered.
                if (hold := link.holds.find(question_id)) is None or hold.stamp is None:
                    return False
                hold.decision = decision_for(hold.request, hold.question, answer)
                link.holds.end(hold)
                await hold.closed.wait()
                return hold.was_delivered
        return False

    async def _serve_hooks(self) -> None:
        try:
            listener = await in_thread(lambda: hook_server.listen(self._socket_path))
        except OSError as error:  # Questions are then read from the screen.
            log.warning("cannot listen for hooks", path=self._socket_path, reason=str(error))
            return
        await hook_server.serve(listener, self._links)

    def _on_change(self, path: str, is_directory: bool) -> None:
        for link in self._links.values():
            if path == link.session_path:
                link.changed()
            elif relative(link.session_path, path) is not None:  # Its folder came or went.
                self._on_loss()

    def _on_loss(self) -> None:
        self._watches_are_stale.set()
        for link in self._links.values():
            link.changed()

    async def _keep_watching(self, directories: WatchSet) -> NoReturn:
        """Watch each folder of session files, or its nearest parent that exists."""
        watched: set[str] = set()
        while True:
            self._watches_are_stale.clear()
            survey = partial(_nearest, [link.session_path for link in self._links.values()])
            try:
                wanted = await in_thread(survey, key=self)
                await directories.replace(wanted)
                is_watched = directories.directories == wanted
                if await in_thread(survey, key=self) != wanted:  # It came before its watch did.
                    self._watches_are_stale.set()
            except (WatchLimit, DiskTimeout):
                is_watched = False
            if not is_watched or directories.directories != watched:
                watched = set(directories.directories)
                for link in self._links.values():
                    link.changed()
            with trio.move_on_after(math.inf if is_watched else UNWATCHED_EVERY):
                await self._watches_are_stale.wait()


def _nearest(paths: list[str]) -> set[str]:
    """The nearest directory that exists above each of these files."""
    folders = set(map(os.path.dirname, paths))
    return {next(filter(os.path.isdir, lineage(folder)), "/") for folder in folders}
