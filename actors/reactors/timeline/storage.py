"""The timeline's table. Each function blocks, and is given to `Database.run`."""

import itertools
import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
import structlog

from crook.actors.reactors.timeline.entry import TimelineEntry
from crook.actors.support.json_objects import decoded
from crook.bus.feed import now_ms

MAX_ENTRIES = 1500
KEPT_MS = 72 * 3600 * 1000

log = structlog.get_logger()


class Write(NamedTuple):
    """A new entry, or a fuller version of the one that it `replaces`."""

    entry: TimelineEntry
    replaces: TimelineEntry | None = None


class Selection(NamedTuple):
    """Which entries to read. `before` is an entry's id."""

    pane: str | None = None
    before: int | None = None
    pulls: bool = False
    repeats: bool = False

    def wants(self, entry: TimelineEntry) -> bool:
        return (self.pulls or not entry.pull) and (self.repeats or entry.from_ != entry.to)


def store(db: sqlite3.Connection, batch: Iterable[Write]) -> None:
    """Make these writes in order, and drop the entries that are too old or too many."""
    for entry, replaces in batch:
        if replaces:
            db.execute(
                "UPDATE timeline SET entry = ? "
                "WHERE id = (SELECT max(id) FROM timeline WHERE entry = ?)",
                (_encoded(entry), _encoded(replaces)),
            )
        else:
            row = entry.ts, entry.pane, _encoded(entry)
            db.execute("INSERT INTO timeline (ts, pane, entry) VALUES (?, ?, ?)", row)
    db.execute(
        "DELETE FROM timeline WHERE ts < ? OR id <= (SELECT max(id) FROM timeline) - ?",
        (now_ms() - KEPT_MS, MAX_ENTRIES),
    )


def select(db: sqlite3.Connection, wanted: Selection, limit: int) -> list[TimelineEntry]:
    """The newest entries of the selection, each with its id."""
    rows = db.execute(
        "SELECT id, entry FROM timeline "
        "WHERE ts >= ? AND pane = coalesce(?, pane) AND id < coalesce(?, id + 1) ORDER BY id DESC",
        (now_ms() - KEPT_MS, wanted.pane, wanted.before),
    ).fetchall()
    entries = filter(None, itertools.starmap(_parsed, rows))
    return list(itertools.islice(filter(wanted.wants, entries), limit))


def _encoded(entry: TimelineEntry) -> str:
    return json.dumps(msgspec.to_builtins(entry))


def _parsed(row_id: int, stored: str) -> TimelineEntry | None:
    try:
        return msgspec.structs.replace(msgspec.convert(decoded(stored), TimelineEntry), id=row_id)
    except msgspec.ValidationError as error:
        log.warning("skipping a damaged timeline entry", reason=str(error))
        return None
