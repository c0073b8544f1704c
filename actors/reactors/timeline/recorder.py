"""TimelineRecorder: one stored entry for each change of an agent's status, and for pulls' news."""

import itertools
import json
import math
import sqlite3
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple, NoReturn

import msgspec
import structlog
import trio

from crook.actors.adapters.database import Database, StorageError
from crook.actors.reactors.timeline.entry import TimelineEntry
from crook.actors.support.json_objects import decoded
from crook.actors.support.shapes import OMITTED, omit_empty
from crook.bus import Bus, Flag, Subscription
from crook.bus.facts.agents import Agent
from crook.bus.facts.herdr import Pane
from crook.bus.feed import now_ms
from crook.bus.inbox import Version

MAX_ENTRIES = 1500
KEPT_MS = 72 * 3600 * 1000
GONE = "gone"
SAVE_RETRY = 10.0

log = structlog.get_logger()


class _Last(NamedTuple):
    """The status that an agent last had."""

    status: str
    kind: str  # Empty if that was before crook started.
    pane: Pane | None  # As it was then, if it could be seen.
    since: int | None  # None if its start was not seen.
    unbroken: bool = True  # It has been in view ever since.


class TimelineRecorder:
    """Follows every version of every agent, because the latest alone may skip a brief status."""

    def __init__(self, bus: Bus, database: Database) -> None:
        """Blocks while it loads how things last stood."""
        self._bus = bus
        self._database = database
        self._unsaved: deque[TimelineEntry] = deque(maxlen=MAX_ENTRIES)
        self._changes: Subscription | None = None
        self._saving = trio.Lock()
        self._due = Flag()
        stored = database.run_now(lambda db: _select(db, None, MAX_ENTRIES, pulls=False))
        last = {
            entry.pane: _Last(entry.to, "", None, None, unbroken=False) for entry in stored[::-1]
        }
        self._last = {pane: known for pane, known in last.items() if known.status != GONE}

    async def entries(
        self, pane: str | None, limit: int, *, pulls: bool = False
    ) -> list[TimelineEntry]:
        """The entries of one pane or of all, newest first, up to this very moment."""
        if self._changes:
            await self._changes.caught_up()
        await self._save()
        return await self._database.run(lambda db: _select(db, pane, limit, pulls=pulls))

    def note_pull(self, pane: Pane, news: str, number: int, detail: str) -> None:
        """Queue an entry for news of the pull request that this pane's agent works on."""
        self._unsaved.append(
            TimelineEntry(
                ts=now_ms(),
                pane=pane.id,
                to=news,
                session=pane.session,
                workspace=omit_empty(pane.workspace),
                title=omit_empty(pane.title),
                pull=number,
                detail=detail,
            )
        )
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
                self._queue(pane_id, last._replace(status=GONE), last)

    def _note(self, pane_id: str, agent: Agent, last: _Last | None) -> None:
        """Queue an entry if the agent's status is not what it last was."""
        pane = self._bus.panes.get(pane_id) or (last.pane if last else None)
        now = _Last(agent.status, agent.kind, pane, since=None)
        seen = last if last and last.unbroken else None
        if last and not last.kind and not agent.predates_crook:
            last = None  # What was stored is of an agent that had gone when crook started.
        if last and last.status == agent.status:
            self._last[pane_id] = now._replace(since=seen.since if seen else None)
            return
        began_now = not agent.predates_crook and last is seen
        self._last[pane_id] = now._replace(since=now_ms() if began_now else None)
        self._queue(pane_id, now, seen)

    def _queue(self, pane_id: str, now: _Last, before: _Last | None) -> None:
        ts, pane = now_ms(), now.pane
        self._unsaved.append(
            TimelineEntry(
                ts=ts,
                pane=pane_id,
                to=now.status,
                from_=before.status if before else OMITTED,
                prev_ms=max(1, ts - before.since) if before and before.since else OMITTED,
                agent=now.kind,
                session=omit_empty(pane.session if pane else None),
                workspace=omit_empty(pane.workspace if pane else None),
                title=omit_empty(pane.title if pane else None),
            )
        )

    async def _save(self) -> None:
        """Store the queued entries. After a failure or a cancellation they stay queued."""
        async with self._saving:
            batch, self._unsaved = self._unsaved, deque(maxlen=MAX_ENTRIES)
            try:
                if batch:
                    await self._database.run(lambda db: _insert(db, batch))
                    batch.clear()
            except StorageError as error:
                log.warning("cannot save the timeline", reason=str(error))
            finally:
                self._unsaved = deque([*batch, *self._unsaved], MAX_ENTRIES)


def _insert(db: sqlite3.Connection, batch: Iterable[TimelineEntry]) -> None:
    rows = [(entry.ts, entry.pane, json.dumps(msgspec.to_builtins(entry))) for entry in batch]
    db.executemany("INSERT INTO timeline (ts, pane, entry) VALUES (?, ?, ?)", rows)
    db.execute(
        "DELETE FROM timeline WHERE ts < ? OR id <= (SELECT max(id) FROM timeline) - ?",
        (now_ms() - KEPT_MS, MAX_ENTRIES),
    )


def _select(
    db: sqlite3.Connection, pane: str | None, limit: int, *, pulls: bool
) -> list[TimelineEntry]:
    query = "SELECT entry FROM timeline WHERE ts >= ? AND pane = coalesce(?, pane) ORDER BY id DESC"
    rows = db.execute(query, (now_ms() - KEPT_MS, pane)).fetchall()
    entries = filter(None, (_parsed(stored) for (stored,) in rows))
    return list(itertools.islice((one for one in entries if pulls or not one.pull), limit))


def _parsed(stored: str) -> TimelineEntry | None:
    try:
        return msgspec.convert(decoded(stored), TimelineEntry)
    except msgspec.ValidationError as error:
        log.warning("skipping a damaged timeline entry", reason=str(error))
        return None
