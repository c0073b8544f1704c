"""TimelineRecorder: one stored entry for each change of an agent's status, and for pulls' news."""

import math
import os
from collections import deque
from collections.abc import Awaitable, Callable
from typing import NamedTuple, NoReturn

import structlog
import trio
from msgspec.structs import replace

from crook.actors.adapters.database import Database, StorageError
from crook.actors.reactors.timeline.entry import TimelineEntry
from crook.actors.reactors.timeline.storage import MAX_ENTRIES, Selection, Write, select, store
from crook.actors.reactors.timeline.wording import quote_question
from crook.actors.support.markdown import plain_start
from crook.actors.support.shapes import OMITTED, omit_empty
from crook.bus import Bus, Flag, Subscription
from crook.bus.facts.agents import Agent
from crook.bus.facts.git import Repo
from crook.bus.facts.herdr import Pane
from crook.bus.feed import now_ms
from crook.bus.inbox import Version

GONE = "gone"
SAVE_RETRY = 10.0

log = structlog.get_logger()


class _Last(NamedTuple):
    """The status that an agent last had."""

    status: str
    agent: Agent | None  # None if that was before crook started.
    pane: Pane | None  # As it was then, if it could be seen.
    since: int | None  # None if its start was not seen.
    unbroken: bool = True  # It has been in view ever since.
    entry: TimelineEntry | None = None  # Of this status.
    first_message: str = ""  # The agent's last words when this status began.


async def _no_messages(pane: Pane) -> list[str]:
    return []


class TimelineRecorder:
    """Follows every version of every agent, because the latest alone may skip a brief status."""

    def __init__(
        self,
        bus: Bus,
        database: Database,
        recent_messages: Callable[[Pane], Awaitable[list[str]]] = _no_messages,
    ) -> None:
        """Blocks while it loads how things last stood.

        `recent_messages` reads a transcript, for an agent that does not report its last words.
        """
        self._bus = bus
        self._database = database
        self._recent_messages = recent_messages
        self._unsaved: deque[Write] = deque(maxlen=MAX_ENTRIES)
        self._wordless: set[str] = set()  # The panes whose finish has no words yet.
        self._changes: Subscription | None = None
        self._saving = trio.Lock()
        self._due = Flag()
        stored = database.run_now(lambda db: select(db, Selection(), MAX_ENTRIES))
        last = {
            entry.pane: _Last(entry.to, None, None, None, unbroken=False) for entry in stored[::-1]
        }
        self._last = {pane: known for pane, known in last.items() if known.status != GONE}

    async def entries(
        self,
        pane: str | None,
        limit: int,
        *,
        before: int | None = None,
        pulls: bool = False,
        repeats: bool = False,
    ) -> list[TimelineEntry]:
        """The entries of one pane or of all, newest first, up to this very moment."""
        if self._changes:
            await self._changes.caught_up()
        await self._save()
        wanted = Selection(pane, before, pulls, repeats)
        return await self._database.run(lambda db: select(db, wanted, limit))

    def note_pull(self, pane: Pane, news: str, number: int, detail: str) -> None:
        """Queue an entry for news of the pull request that this pane's agent works on."""
        entry = self._entry(pane.id, news, pane, self._bus.agent_of(pane))
        self._unsaved.append(Write(replace(entry, pull=number, detail=detail)))
        self._due.set()

    async def run(self) -> NoReturn:
        agents = self._bus.agents
        seen = {pane_id for pane_id, last in self._last.items() if last.unbroken}
        for pane_id in seen - set(agents):  # They left while it was down.
            self._on_version(Version(pane_id, None, exists=False))
        with Subscription(history_of=[agents]) as self._changes:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._keep_saving)
                while True:
                    for version in (await self._changes.next()).history(agents):
                        self._on_version(version)
                    if self._unsaved:
                        self._due.set()
        raise AssertionError("unreachable")

    async def _keep_saving(self) -> NoReturn:
        while True:
            with trio.move_on_after(SAVE_RETRY if self._unsaved else math.inf):
                await self._due.wait()
            self._due.clear()
            await self._save()

    def _on_version(self, version: Version[str, Agent]) -> None:
        pane_id, agent, exists = version
        last = self._last.get(pane_id)
        if agent:
            self._note(pane_id, agent, last)
        elif last and exists:  # Herdr, or the observer, is down.
            self._last[pane_id] = last._replace(unbroken=False)
        elif last:
            del self._last[pane_id]
            if last.unbroken:
                self._note_leaving(pane_id, last)

    def _note_leaving(self, pane_id: str, last: _Last) -> None:
        entry = self._change(pane_id, last._replace(status=GONE), last)
        if last.entry:  # A pane that has closed is in no directory.
            entry = replace(entry, project=last.entry.project, branch=last.entry.branch)
        others = (pane for pane in self._bus.panes.values() if pane.id != pane_id)
        if any(pane.terminal_id == entry.terminal_id for pane in others):
            entry = replace(entry, moved=True)
        self._unsaved.append(Write(entry))

    def _note(self, pane_id: str, agent: Agent, last: _Last | None) -> None:
        """Queue an entry if the agent's status is not what it last was, or it has more to say."""
        panes = self._bus.panes.get(pane_id), last.pane if last else None
        pane = next((one for one in panes if one and one.terminal_id == agent.terminal_id), None)
        now = _Last(agent.status, agent, pane, since=None, first_message=agent.last_message)
        seen = last if last and last.unbroken else None
        if last and not last.agent and not agent.predates_crook:
            last = None  # What was stored is of an agent that had gone when crook started.
        said = _words_of(agent, seen)
        if last and last.status == agent.status:
            if seen:
                now = seen._replace(agent=agent, pane=pane)
            self._last[pane_id] = now
            if not (said and seen and seen.agent):
                return
            if agent.seq == seen.agent.seq:
                self._add_words(pane_id, said)
                return
            entry = replace(self._change(pane_id, now, seen), prev_ms=OMITTED)
        else:
            began_now = not agent.predates_crook and last is seen
            now = now._replace(since=now_ms() if began_now else None)
            entry = self._change(pane_id, now, seen)
        entry = replace(entry, said=omit_empty(said))
        self._last[pane_id] = now._replace(entry=entry)
        self._unsaved.append(Write(entry))
        if agent.status == "done" and not said:
            self._wordless.add(pane_id)

    def _add_words(self, pane_id: str, said: str) -> None:
        """Complete the pane's last entry with words that came just after its status."""
        last = self._last[pane_id]
        if said and last.entry and not last.entry.said:
            entry = replace(last.entry, said=said)
            self._last[pane_id] = last._replace(entry=entry)
            self._unsaved.append(Write(entry, replaces=last.entry))

    async def _find_missing_words(self) -> None:
        while self._wordless:
            last = self._last.get(pane_id := self._wordless.pop())
            if last and last.pane and last.status == "done":
                with trio.CancelScope(shield=True):  # It has a short deadline of its own.
                    messages = await self._recent_messages(last.pane)
                is_same_finish = pane_id in self._last and self._last[pane_id].entry is last.entry
                if messages and is_same_finish:
                    self._add_words(pane_id, plain_start(messages[-1]))

    def _change(self, pane_id: str, now: _Last, before: _Last | None) -> TimelineEntry:
        """The entry for a change of status."""
        entry = self._entry(pane_id, now.status, now.pane, now.agent)
        return replace(
            entry,
            from_=before.status if before else OMITTED,
            prev_ms=max(1, entry.ts - before.since) if before and before.since else OMITTED,
            agent=now.agent.kind if now.agent else OMITTED,
        )

    def _entry(
        self, pane_id: str, to: str, pane: Pane | None, agent: Agent | None
    ) -> TimelineEntry:
        """An entry that says who and where."""
        entry = TimelineEntry(ts=now_ms(), pane=pane_id, to=to)
        if agent:
            conversation = omit_empty(agent.conversation)
            entry = replace(entry, terminal_id=agent.terminal_id, conversation=conversation)
        if pane is None:
            return entry
        directory = self._bus.directory_of(pane) or pane.reported_cwd or ""
        repo = self._bus.repos.get(directory)
        project = repo.name if isinstance(repo, Repo) else os.path.basename(directory)
        return replace(
            entry,
            terminal_id=pane.terminal_id,
            session=omit_empty(pane.session),
            workspace=omit_empty(pane.workspace),
            title=omit_empty(pane.title),
            project=omit_empty(project),
            branch=omit_empty(repo.branch) if isinstance(repo, Repo) else OMITTED,
        )

    async def _save(self) -> None:
        """Store the queued entries. After a failure or a cancellation they stay queued."""
        async with self._saving:
            await self._find_missing_words()
            batch, self._unsaved = self._unsaved, deque(maxlen=MAX_ENTRIES)
            try:
                if batch:
                    await self._database.run(lambda db: store(db, batch))
                    batch.clear()
            except StorageError as error:
                log.warning("cannot save the timeline", reason=str(error))
            finally:
                self._unsaved = deque([*batch, *self._unsaved], MAX_ENTRIES)


def _words_of(agent: Agent, before: _Last | None) -> str:
    """Its question, or its last words if a turn has ended. Otherwise ""."""
    if agent.status == "blocked":
        return quote_question(agent.question) if agent.question else ""
    # After an interrupt, the last message may be that of an earlier turn.
    ended_in_view = (
        agent.status == "idle"
        and before is not None
        and before.status == "working"
        and agent.last_message != before.first_message
    )
    return plain_start(agent.last_message) if agent.status == "done" or ended_in_view else ""
