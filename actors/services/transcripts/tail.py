"""One client's stream of one conversation: its backlog, its older pages, and what is appended."""

import contextlib
import math
import os
from collections.abc import Awaitable, Callable
from functools import partial

import trio

from crook.actors.adapters.herdr.client import HerdrError
from crook.actors.adapters.system.files import WatchLimit
from crook.actors.adapters.system.watches import WatchSet
from crook.actors.services.herdr import HerdrSessions
from crook.actors.services.transcripts import frames
from crook.actors.services.transcripts.library import TranscriptLibrary
from crook.actors.services.transcripts.shapes import Entry
from crook.actors.services.transcripts.store import Log, NoTranscript, Source, Subagent
from crook.actors.support.shapes import OMITTED, evolve, omit_empty
from crook.actors.support.threads import in_thread
from crook.bus import Bus, Flag, Subscription
from crook.bus.facts.herdr import Pane

PAGE, LARGEST_PAGE = 150, 500
# SQLite publishes a commit through shared memory, just after the write that we hear of.
REREAD_AFTER = 0.1
UNWATCHED_EVERY = 1.0
MIN_GAP = 0.02
MAX_REMEMBERED = 1000
GONE = "gone"


async def choose(library: TranscriptLibrary, pane: Pane, subagent: str) -> Source | None:
    """Find the pane's conversation, or that of this subagent. Raises NoTranscript."""
    source = await library.locate(pane)
    if not subagent:
        return source
    if child := source and (await library.children(source)).get(subagent):
        return child
    raise NoTranscript("This conversation has no such subagent.")


class Tail:
    """Sends one client a conversation's frames, and follows the pane to its next conversation."""

    def __init__(
        self,
        bus: Bus,
        herdr: HerdrSessions,
        library: TranscriptLibrary,
        pane: Pane,
        send: Callable[[frames.TranscriptFrame], Awaitable[None]],
    ) -> None:
        self._bus = bus
        self._herdr = herdr
        self._library = library
        self._pane = pane
        self._agent = bus.agent_of(pane)
        self._send = send
        self._woken = Flag()
        self._touched: set[str] = set()
        self._stamps: dict[str, object] = {}
        self._asked_about = {""}
        self._turn = trio.Lock()  # A page must not straddle a change of session.
        self._source: Source | None = None
        self._generation: int | None = None
        self._sent = 0
        self._roster: list[Subagent] = []

    async def send_older(self, before: int, limit: int) -> None:
        """Send a page of the entries before `before`."""
        async with self._turn:
            last = max(0, min(before - 1, self._sent))
            first = max(1, last + 1 - min(limit if limit > 0 else PAGE, LARGEST_PAGE))
            entries: list[Entry] = []
            if self._source:
                entries = await self._library.read(
                    self._source,
                    lambda log: (
                        log.entries(first, last) if log.generation == self._generation else []
                    ),
                )
            await self._send_entries(entries, live=False)
            await self._send(
                frames.PageComplete(
                    requested_before_seq=before,
                    oldest_loaded_seq=first if entries else 0,
                    has_older=first > 1,
                )
            )

    async def run(self, source: Source | None, subagent: str) -> None:
        """Send frames until the pane's agent has gone. Raises NoTranscript or OSError."""
        watches, stopped = await self._library.watches()
        with watches.join(self._on_change, lambda: self._on_change("", True)) as watched:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._end_when, stopped.wait, nursery.cancel_scope)
                nursery.start_soon(self._end_when, self._agent_leaves, nursery.cancel_scope)
                await self._follow(source, subagent, watched)

    async def _end_when(self, wait: Callable[[], Awaitable[None]], scope: trio.CancelScope) -> None:
        await wait()
        scope.cancel()

    async def _agent_leaves(self) -> None:
        """Return when the pane closes, loses its agent, or gets another kind."""
        bus, first, kind = self._bus, self._pane, self._agent.kind if self._agent else None
        with Subscription(bus.panes, bus.shells, bus.agents) as changes:
            while (pane := bus.panes.get(first.id)) and pane.terminal_id == first.terminal_id:
                if (agent := bus.agent_of(pane)) is None or agent.kind != kind:
                    return
                self._pane, self._agent = pane, agent
                self._on_change("", True)  # Its conversation, or its neighbours, may be others now.
                await changes.next()

    def _on_change(self, path: str, is_directory: bool) -> None:
        self._touched.add(path if len(self._touched) < 100 else "")
        self._woken.set()

    async def _follow(self, source: Source | None, subagent: str, watched: WatchSet) -> None:
        """Send what is new each time that a watched file changes."""
        touched = {""}
        all_watched = True
        while True:
            path = source.path if source else ""  # A conversation may have no file yet.
            is_append = path and touched == {path} and self._stamps[path] != GONE
            if not is_append:
                source = await self._locate_again(touched, subagent)
                all_watched = await self._watch(watched, source)
            async with self._turn:
                await self._update(source, subagent)
            await trio.sleep(MIN_GAP)
            pause = math.inf if all_watched else UNWATCHED_EVERY
            if source and source.kind == "opencode" and touched:
                pause = REREAD_AFTER
            touched = await self._next_real_change(trio.current_time() + pause)

    async def _next_real_change(self, deadline: float) -> set[str]:
        """Wait for paths that have really changed. Returns none once the deadline has passed.

        Merely reading a SQLite file causes events, which must not lead to another read.
        """
        while True:
            with trio.move_on_at(deadline) as waiting:
                await self._woken.wait()
            if waiting.cancelled_caught:
                return set()
            self._woken.clear()
            touched, self._touched = self._touched, set()
            stamps = await in_thread(partial(_stamps, touched), key=self._pane.id)
            changed = {
                path for path in touched if not path or self._stamps.get(path) != stamps[path]
            }
            self._stamps = (self._stamps if len(self._stamps) < MAX_REMEMBERED else {}) | stamps
            if changed:
                return changed

    async def _locate_again(self, touched: set[str], subagent: str) -> Source | None:
        """Find the pane's conversation, or its subagent's, afresh.

        Herdr may send no event for a new session id, so a new file is the hint to ask it.
        """
        is_named_by_herdr = self._agent and self._agent.conversation and not self._agent.speaks
        if is_named_by_herdr and touched - self._asked_about:
            self._asked_about = {"", *self._stamps}
            with contextlib.suppress(HerdrError):
                await self._herdr.refresh(self._pane.session)
        return await choose(self._library, self._pane, subagent)

    async def _watch(self, watched: WatchSet, source: Source | None) -> bool:
        """Watch the conversation's directories. Returns False at the watch limit."""
        before = set(watched.directories)
        try:
            await watched.replace(await self._library.directories(self._pane, source))
        except WatchLimit:
            return False
        if watched.directories - before:
            self._on_change("", True)  # For what appeared before the watch did.
        return True

    async def _update(self, source: Source | None, subagent: str) -> None:
        """Send what was appended, or start over if the conversation is another."""
        is_same = source == self._source

        def look(log: Log) -> tuple[int, int, bool, list[Entry]]:
            continues = is_same and log.generation == self._generation and log.total >= self._sent
            first = self._sent + 1 if continues else max(1, log.total - PAGE + 1)
            entries = log.entries(first, min(log.total, first + LARGEST_PAGE - 1))
            return log.generation, log.total, continues, entries

        if source is None:
            if self._generation is None or self._source is not None:
                await self._open(None, subagent, 0, 0, [], [])
            return
        generation, total, continues, entries = await self._library.read(source, look)
        if continues:
            await self._send_entries(entries, live=True)
            self._sent = entries[-1].seq if entries else self._sent
            if entries and self._sent < total:
                self._on_change("", False)  # There is more than one batch.
        roster = [] if subagent else await self._library.roster(source)
        if not continues:
            await self._open(source, subagent, generation, total, entries, roster)
        elif _without_times(roster) != _without_times(self._roster):
            await self._send(frames.SubagentsFrame(pane=self._pane.id, subagents=roster))
        self._roster = roster

    async def _open(
        self,
        source: Source | None,
        subagent: str,
        generation: int,
        total: int,
        entries: list[Entry],
        roster: list[Subagent],
    ) -> None:
        """Send the opening frames, at the start and whenever the numbering begins again."""
        session, has_older = source.session_id if source else "", total > len(entries)
        if self._generation is not None:
            if subagent:
                raise NoTranscript("The subagent's transcript was replaced.")
            previous = self._source.session_id if self._source else ""
            await self._send(frames.SessionChanged(pane=self._pane.id, from_=previous, to=session))
        self._source, self._generation, self._sent = source, generation, total
        hello = frames.Hello(
            pane=self._pane.id,
            agent_kind=self._agent.kind if self._agent else None,
            session_id=session,
            backlog_count=len(entries),
            total=total,
            oldest_loaded_seq=entries[0].seq if entries else 0,
            has_older=has_older,
            has_more=has_older,
            subagent=omit_empty(subagent),
            subagents=omit_empty(roster),
        )
        await self._send(hello)
        await self._send_entries(entries, live=False)
        await self._send(frames.BacklogComplete(count=len(entries), has_more=has_older))

    async def _send_entries(self, entries: list[Entry], *, live: bool) -> None:
        for entry in entries:
            await self._send(frames.EntryFrame(live=live, entry=entry))


def _without_times(roster: list[Subagent]) -> list[Subagent]:
    """The roster without the times, which change with each line that a subagent writes."""
    return [evolve(row, last_activity_ts=OMITTED) for row in roster]


def _stamps(paths: set[str]) -> dict[str, object]:
    """Each file's inode, size and time, by which a real change is told from a read."""
    stamps: dict[str, object] = dict.fromkeys(paths, GONE)
    for path in paths:
        with contextlib.suppress(OSError):
            found = os.stat(path)
            stamps[path] = found.st_ino, found.st_size, found.st_mtime_ns
    return stamps
