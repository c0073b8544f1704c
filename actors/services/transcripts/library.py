"""TranscriptLibrary: finds a pane's conversation, and keeps the index of those lately read."""

import contextlib
import os
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import NoReturn, TypeVar

import attrs
import trio

from crook.actors.adapters.system.files import FileWatcher
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.adapters.system.watches import Watches
from crook.actors.services.transcripts.claude import ClaudeStore
from crook.actors.services.transcripts.codex import CodexStore
from crook.actors.services.transcripts.jsonl import CHILD_DEADLINE, modified_ms
from crook.actors.services.transcripts.opencode.store import OpencodeStore
from crook.actors.services.transcripts.store import Log, NoTranscript, Source, Store, Subagent
from crook.actors.services.transcripts.tenancy import Tenancy
from crook.actors.support.shapes import evolve, omit_empty, shape
from crook.actors.support.threads import DEADLINE, in_thread
from crook.bus import Bus, Rounds
from crook.bus.facts.agents import Agent
from crook.bus.facts.herdr import Pane
from crook.bus.facts.shells import directory_of

T = TypeVar("T")

MAX_INDEXED = 256
MAX_SEARCHED = 50  # Subagents. Many more would push their parent out of the index.
QUICK_READ_DEADLINE = 0.3  # A snapshot or a poll does not wait for a large file to be indexed.
RECENT_ENTRIES = 20


@shape
class SubagentCounts:
    """How many subagents a conversation has, and how many of them have not finished."""

    total: int
    running: int


@attrs.frozen
class Activity:
    """What a conversation shows of its agent. None for what is not known."""

    last_ms: int | None = None
    subagents: SubagentCounts | None = None


@attrs.define
class _Indexed:
    """A conversation's index, and the lock that lets one thread use it at a time."""

    log: Log
    lock: threading.Lock = attrs.Factory(threading.Lock)


class TranscriptLibrary:
    """Reads conversations for every client.

    As an actor, it runs their shared file watcher, and notes which agents have been where.
    """

    def __init__(
        self, bus: Bus, open_file_watcher: Callable[[], FileWatcher], processes: ProcessTable
    ) -> None:
        self._bus = bus
        self._tenancy = Tenancy(bus, processes)
        self._open_file_watcher = open_file_watcher
        self._stores: dict[str, Store] = {
            "claude": ClaudeStore(),
            "codex": CodexStore(),
            "opencode": OpencodeStore(),
        }
        self._indexed: OrderedDict[Source, _Indexed] = OrderedDict()
        self._started = Rounds()
        self._watches: Watches | None = None
        self._stopped = trio.Event()

    async def run(self) -> NoReturn:
        with contextlib.closing(self._open_file_watcher()) as watcher:
            self._watches, self._stopped = Watches(watcher), trio.Event()
            self._started.release()
            try:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._tenancy.follow)
                    await self._watches.dispatch()
            finally:
                self._watches = None
                self._stopped.set()
        raise AssertionError("unreachable")

    async def watches(self) -> tuple[Watches, trio.Event]:
        """Wait for the file watcher. Returns it, and an event that is set when it has ended."""
        while self._watches is None:
            await self._started.request().wait()
        return self._watches, self._stopped

    def _agent(self, pane: Pane) -> Agent:
        """The pane's agent, if there is a store for its kind. Raises NoTranscript."""
        if (agent := self._bus.agent_of(pane)) is None:
            raise NoTranscript("No agent is running in this pane.")
        if agent.kind not in self._stores:
            raise NoTranscript(f"crook cannot read the transcripts of {agent.kind}.")
        return agent

    def cwd(self, pane: Pane) -> str:
        """Where the agent's process is, or "". Its files go by that, wherever it says it works."""
        return directory_of(self._bus.shells, pane) or pane.reported_cwd or ""

    async def locate(self, pane: Pane) -> Source | None:
        """Find the conversation of the pane's agent, or None if it has written nothing yet.

        Raises NoTranscript rather than guess.
        """
        agent, cwd = self._agent(pane), self.cwd(pane)
        store, key = self._stores[agent.kind], _search_key(cwd)
        if agent.conversation:
            return await in_thread(lambda: store.by_reference(agent.conversation, cwd), key=key)
        started = self._tenancy.started_at(pane, agent)
        candidates = await in_thread(lambda: store.written_since(cwd, started), key=key)
        if not candidates:
            return None
        since = max(started, self._tenancy.alone_since(agent, cwd))
        if own := [candidate for candidate in candidates if candidate.claimed >= since]:
            return max(own, key=lambda candidate: candidate.written).source
        raise NoTranscript(
            f"crook cannot be sure which conversation of this directory is this {agent.kind}'s. "
            f"Run `herdr integration install {agent.kind}`, and restart it."
        )

    async def directories(self, pane: Pane, source: Source | None) -> set[str]:
        """The directories to watch for this conversation, or their nearest parents that exist."""
        store, cwd = self._stores[self._agent(pane).kind], self.cwd(pane)

        def nearest(path: str) -> str:
            return (
                path
                if os.path.isdir(path) or path == "/"
                else nearest(os.path.dirname(path) or "/")
            )

        return await in_thread(
            lambda: set(map(nearest, store.directories(source, cwd))), key=_search_key(cwd)
        )

    async def read(self, source: Source, look: Callable[[Log], T]) -> T:
        """Index what was appended, then call `look` in the same thread. Raises OSError."""
        indexed = self._indexed.pop(source, None) or _Indexed(
            self._stores[source.kind].open(source)
        )
        self._indexed[source] = indexed
        if len(self._indexed) > MAX_INDEXED:
            self._indexed.popitem(last=False)

        def work() -> T:
            with indexed.lock:
                indexed.log.catch_up()
                return look(indexed.log)

        # An abandoned thread keeps the lock and finishes the index, which the next read then has.
        return await in_thread(work, key=source, within=CHILD_DEADLINE + DEADLINE)

    async def children(self, source: Source) -> dict[str, Source]:
        """The conversations of its subagents, by their ids."""
        store = self._stores[source.kind]
        return dict(await in_thread(lambda: store.children(source), key=source.path))

    async def roster(self, source: Source) -> list[Subagent]:
        """Describe its subagents, the shallowest first."""
        if not (children := await self.children(source)):
            return []
        store = self._stores[source.kind]
        notes = await self.read(source, lambda log: dict(log.notes))

        def row(agent_id: str, child: Source) -> Subagent:
            active = modified_ms(child.path) if child.path != source.path else None
            described = store.describe_child(agent_id, child, notes)
            return evolve(described, last_activity_ts=omit_empty(active))

        rows = await in_thread(lambda: [row(*child) for child in children.items()], key=source.path)
        if any(row.spawn_depth > 1 or not row.tool_use_id for row in rows):
            # A subagent's own subagents are started, and heard to finish, in its transcript.
            latest = sorted(rows, key=lambda row: row.last_activity_ts or 0)[-MAX_SEARCHED:]
            for one in latest:
                notes = await self.read(children[one.agent_id], lambda log: dict(log.notes)) | notes
            rows = await in_thread(
                lambda: [row(*child) for child in children.items()], key=source.path
            )
        return sorted(rows, key=lambda row: (row.spawn_depth, row.agent_id))

    async def recent_messages(self, pane: Pane) -> list[str]:
        """What the agent last said, if that can be had at once."""
        with trio.move_on_after(QUICK_READ_DEADLINE), contextlib.suppress(NoTranscript, OSError):
            if source := await self.locate(pane):
                entries = await self.read(
                    source, lambda log: log.entries(max(1, log.total - RECENT_ENTRIES), log.total)
                )
                return [
                    entry.text
                    for entry in entries
                    if entry.text and (entry.role, entry.kind) == ("assistant", "message")
                ]
        return []

    async def activity(self) -> dict[str, Activity]:
        """What each agent's conversation shows, by pane, as far as that can be had at once."""
        found: dict[str, Activity] = {}

        async def look(pane: Pane) -> None:
            with contextlib.suppress(NoTranscript, OSError):
                if source := await self.locate(pane):
                    log = self._stores[source.kind].open(source)
                    active = await in_thread(log.last_activity_ms, key=source.path)
                    found[pane.id] = Activity(active)  # Kept if the roster takes too long.
                    if rows := await self.roster(source):
                        running = sum(not row.done for row in rows)
                        counts = SubagentCounts(total=len(rows), running=running)
                        found[pane.id] = Activity(active, counts)

        with trio.move_on_after(QUICK_READ_DEADLINE):
            async with trio.open_nursery() as nursery:
                for pane in self._bus.panes.values():
                    if self._bus.agent_of(pane):
                        nursery.start_soon(look, pane)
        return found


def _search_key(cwd: str) -> tuple[str, str]:
    """The key of the threads that look for a directory's transcripts, which are not inside it."""
    return "transcripts", cwd
