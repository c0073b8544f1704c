"""TimelineRecorder: one stored entry for each change of an agent's status."""

import json
import sqlite3
from collections import deque
from collections.abc import Collection
from typing import NamedTuple, NoReturn

import structlog

from crook.actors.adapters.database import Database, StorageError
from crook.actors.support.json_objects import Json
from crook.bus import Bus, Flag
from crook.bus.facts.herdr import Pane
from crook.bus.feed import now_ms

MAX_ENTRIES = 1500
KEPT_MS = 72 * 3600 * 1000
GONE = "gone"

log = structlog.get_logger()


class _Last(NamedTuple):
    status: str
    about: Json
    since: int | None  # None if its start was not seen.
    unbroken: bool = True  # It has been in view ever since.


class TimelineRecorder:
    def __init__(self, bus: Bus, database: Database) -> None:
        """Blocks while it loads how things last stood."""
        self._bus = bus
        self._database = database
        self._unsaved: deque[Json] = deque(maxlen=MAX_ENTRIES)
        self._due = Flag()
        self._in_view: set[str] = set()  # Every pane, agent or not, of the sessions that are live.
        stored = database.run_now(lambda db: _select(db, None, MAX_ENTRIES))
        last = {
            entry["pane"]: _Last(entry["to"], {}, None, unbroken=False) for entry in stored[::-1]
        }
        self._last = {pane: known for pane, known in last.items() if known.status != GONE}

    async def entries(self, pane: str | None, limit: int) -> list[Json]:
        """Newest first."""
        await self._save()
        return await self._database.run(lambda db: _select(db, pane, limit))

    async def run(self) -> NoReturn:
        # A listener sees every change. A subscription might skip a brief one.
        self._bus.panes.add_listener(self._on_panes)
        try:
            self._on_panes(list(self._bus.panes))
            while True:
                await self._due.wait()
                self._due.clear()
                await self._save()
        finally:
            self._bus.panes.remove_listener(self._on_panes)

    def _on_panes(self, pane_ids: Collection[str]) -> None:
        for pane_id in pane_ids:
            pane, last = self._bus.panes.get(pane_id), self._last.get(pane_id)
            if pane is None and pane_id in self._bus.panes:  # Herdr is down.
                self._last |= {pane_id: last._replace(unbroken=False)} if last else {}
            else:
                self._note(pane_id, pane, last)
            (self._in_view.add if pane else self._in_view.discard)(pane_id)

    def _note(self, pane_id: str, pane: Pane | None, last: _Last | None) -> None:
        now, status = now_ms(), pane.agent.status if pane and pane.agent else GONE
        about = _about(pane) if pane and pane.agent else last.about if last else {}
        seen = last if last and last.unbroken else None
        if status == GONE:
            self._last.pop(pane_id, None)
            if seen is None:
                return
        elif last and last.status == status:
            self._last[pane_id] = _Last(status, about, seen and seen.since)
            return
        else:
            self._last[pane_id] = _Last(status, about, now if pane_id in self._in_view else None)
        entry = {"ts": now, "pane": pane_id, **about, "to": status}
        if seen:
            entry["from"] = seen.status
            entry |= {"prev_ms": max(1, now - seen.since)} if seen.since else {}
        self._unsaved.append(entry)
        self._due.set()

    async def _save(self) -> None:
        batch = list(self._unsaved)
        self._unsaved.clear()
        try:
            if batch:
                await self._database.run(lambda db: _insert(db, batch))
        except StorageError as error:
            self._unsaved = deque([*batch, *self._unsaved], MAX_ENTRIES)
            log.warning("cannot save the timeline", reason=str(error))


def _about(pane: Pane) -> Json:
    agent = pane.agent and pane.agent.kind
    about = {
        "agent": agent,
        "session": pane.session,
        "workspace": pane.workspace,
        "title": pane.title,
    }
    return {key: value for key, value in about.items() if value}


def _insert(db: sqlite3.Connection, batch: list[Json]) -> None:
    rows = [(entry["ts"], entry["pane"], json.dumps(entry)) for entry in batch]
    db.executemany("INSERT INTO timeline (ts, pane, entry) VALUES (?, ?, ?)", rows)
    db.execute(
        "DELETE FROM timeline WHERE ts < ? OR id <= (SELECT max(id) FROM timeline) - ?",
        (now_ms() - KEPT_MS, MAX_ENTRIES),
    )


def _select(db: sqlite3.Connection, pane: str | None, limit: int) -> list[Json]:
    query = "SELECT entry FROM timeline WHERE ts >= ? AND pane = coalesce(?, pane)"
    query += " ORDER BY id DESC LIMIT ?"
    return [json.loads(row[0]) for row in db.execute(query, (now_ms() - KEPT_MS, pane, limit))]
