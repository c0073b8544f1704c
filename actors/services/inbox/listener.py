"""Following one agent's conversation for its gist, by file events."""

import contextlib
import os
from collections.abc import Callable
from functools import partial
from typing import NoReturn

import trio

from crook.actors.adapters.system.files import WatchLimit
from crook.actors.adapters.system.watches import WatchSet
from crook.actors.services.inbox.gist import Gist
from crook.actors.services.inbox.skimming import PARSERS, FileSkimmer, skim_log
from crook.actors.services.transcripts.library import TranscriptLibrary
from crook.actors.services.transcripts.store import NoTranscript, Source
from crook.actors.support.threads import in_thread
from crook.bus import Bus, Flag
from crook.bus.facts.agents import Agent
from crook.bus.facts.herdr import Pane

# Gathers a burst of writes. SQLite also shows a commit only just after the write that is heard.
PAUSE = 0.1
MAX_SEEN = 1000
THREADS = "inbox"  # Parsing holds the GIL, so all panes share one key's few threads.


def subject_of(pane: Pane, agent: Agent) -> object:
    """What a listener is about. When this changes, what it has gathered is another's."""
    return pane.terminal_id, agent.kind, agent.process, agent.conversation


class Listener:
    """Keeps `gist` current while it runs. It can be run again, and goes on where it stopped."""

    def __init__(
        self,
        bus: Bus,
        library: TranscriptLibrary,
        pane: Pane,
        agent: Agent,
        changed: Callable[[], None],
    ) -> None:
        self.subject = subject_of(pane, agent)
        self.gist: Gist | None = None  # None while no conversation can be read.
        self.has_looked = False
        self._bus = bus
        self._library = library
        self._pane_id = pane.id
        self._is_named = bool(agent.conversation)
        self._changed = changed
        self._source: Source | None = None
        self._skimmer: FileSkimmer | None = None
        self._stamp: object = None
        self._woken = Flag()
        self._must_locate = True
        self._seen: set[str] = set()  # Other files, which are no longer a reason to look.
        self._seq = agent.seq

    def note_agent(self, agent: Agent) -> None:
        """Look again at each change of status, which serves too where nothing can be watched."""
        if agent.seq != self._seq:
            self._seq = agent.seq
            self._wake(locate=self.gist is None or not self._is_named)

    def _wake(self, *, locate: bool = True) -> None:
        self._must_locate |= locate
        self._woken.set()

    def _on_change(self, path: str, is_directory: bool) -> None:
        """Agents share folders, so most events are about another's file, and wake nothing."""
        source = self._source
        if source and source.path and path in (source.path, f"{source.path}-wal"):
            self._wake(locate=False)
        elif is_directory:
            if self.gist is None or (source and source.path.startswith(path)):
                self._wake()
        elif path not in self._seen and (
            not self._is_named or not source or source.session_id in path
        ):
            self._seen = {path, *(self._seen if len(self._seen) < MAX_SEEN else ())}
            self._wake()

    async def run(self) -> NoReturn:
        while True:
            watches, stopped = await self._library.watches()
            with watches.join(self._on_change, self._wake) as watched:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._follow, watched)
                    await stopped.wait()
                    nursery.cancel_scope.cancel()

    async def _follow(self, watched: WatchSet) -> NoReturn:
        self._must_locate = True
        while True:
            self._woken.clear()
            try:
                self.gist = await self._look(watched)
            except (NoTranscript, FileNotFoundError):
                self._must_locate = True
                if self.gist is not None:  # It may have moved, so look for it once more.
                    self._wake()
                self.gist = None
            except OSError:  # What was known stays.
                self._must_locate = True
            self.has_looked = True
            self._changed()
            await self._woken.wait()
            await trio.sleep(PAUSE)

    async def _look(self, watched: WatchSet) -> Gist | None:
        """Raises NoTranscript or OSError."""
        if (pane := self._bus.panes.get(self._pane_id)) is None:
            return self.gist
        if self._must_locate:
            self._must_locate = False
            await self._locate(pane, watched)
        if (source := self._source) is None:
            return None
        if self._skimmer:
            return await in_thread(self._skimmer.read, key=THREADS)
        # Merely reading a SQLite file causes events, which must not lead to another read.
        stamp = await in_thread(partial(_stamp, source.path), key=THREADS)
        if stamp == self._stamp and self.gist:
            return self.gist
        gist = await self._library.read(source, skim_log)
        self._stamp = stamp
        return gist

    async def _locate(self, pane: Pane, watched: WatchSet) -> None:
        source = await self._library.locate(pane)
        if source != self._source:
            parse = PARSERS.get(source.kind) if source else None
            self._source, self._stamp = source, None
            self._skimmer = FileSkimmer(source.path, parse) if source and parse else None
        before = set(watched.directories)
        with contextlib.suppress(WatchLimit):
            await watched.replace(await self._library.directories(pane, source))
        if watched.directories - before:
            self._wake()  # For what appeared before the watch did.


def _stamp(path: str) -> object:
    """The size and time of a database and of its log."""
    stamps = []
    for name in (path, f"{path}-wal"):
        with contextlib.suppress(OSError):
            found = os.stat(name)
            stamps += [(found.st_size, found.st_mtime_ns)] if found.st_size else []
    return stamps
