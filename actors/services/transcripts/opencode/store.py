"""Finds opencode's sessions.

Version 2 copies version 1's sessions, with their ids, and leaves the old tables as they were. Both
versions can be installed at once, so a session is read from the tables that had it last.
"""

import os
import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

from crook.actors.services.transcripts.opencode.database import reading
from crook.actors.services.transcripts.opencode.version1 import Version1Log
from crook.actors.services.transcripts.opencode.version2 import Version2Log
from crook.actors.services.transcripts.store import Candidate, Log, Source, Subagent

MAX_CHILDREN = 500


class _Layout(NamedTuple):
    """One version's table of sessions, and the query for when session `s` was last prompted."""

    sessions: str
    last_prompt: str


LAYOUTS = {
    1: _Layout(
        "session",
        "SELECT max(time_created) FROM message WHERE session_id = s.id"
        " AND CASE WHEN json_valid(data) THEN json_extract(data, '$.role') END = 'user'",
    ),
    2: _Layout(
        "session_v2",
        "SELECT max(time_created) FROM session_message WHERE session_id = s.id AND type = 'user'",
    ),
}


def _layouts_in(db: sqlite3.Connection) -> dict[int, _Layout]:
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    return {number: layout for number, layout in LAYOUTS.items() if layout.sessions in tables}


class OpencodeStore:
    """The Store for opencode, which has one database for all sessions."""

    def __init__(self) -> None:
        data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
        folder = os.environ.get("OPENCODE_DATA_DIR") or os.path.join(data, "opencode")
        self._path = os.path.join(folder, os.environ.get("OPENCODE_DB") or "opencode.db")

    def _latest_copies(self, condition: str, *values: object) -> list[Candidate]:
        """The sessions that meet an SQL condition, each from the tables that had it last."""
        if not os.path.exists(self._path):
            return []
        found = []
        with reading(self._path) as db:
            for number, (sessions, last_prompt) in _layouts_in(db).items():
                query = f"SELECT id, time_updated, coalesce(({last_prompt}), time_created)"
                query += f" FROM {sessions} s WHERE {condition}"
                for session, updated, claimed in db.execute(query, values):
                    source = Source("opencode", session, self._path, number)
                    found.append(Candidate(source, _seconds(updated), _seconds(claimed)))
        found.sort(key=lambda candidate: (candidate.written, candidate.source.layout))
        return list({candidate.source.session_id: candidate for candidate in found}.values())

    def by_reference(self, reference: str, cwd: str) -> Source | None:
        return next((copy.source for copy in self._latest_copies("id = ?", reference)), None)

    def written_since(self, cwd: str, since: float) -> list[Candidate]:
        """A reply claims none, as version 2's server goes on with a turn whose pane has closed."""
        condition = "directory = ? AND parent_id IS NULL AND time_updated >= ?"
        return self._latest_copies(condition, cwd, since * 1000)

    def directories(self, source: Source | None, cwd: str) -> set[str]:
        return {os.path.dirname(self._path)}

    def open(self, source: Source) -> Log:
        return Version1Log(source) if source.layout == 1 else Version2Log(source)

    def children(self, source: Source) -> Mapping[str, Source]:
        sessions = LAYOUTS[source.layout].sessions
        query = (
            f"WITH RECURSIVE family(id) AS (SELECT id FROM {sessions} WHERE parent_id = ?"
            f" UNION SELECT s.id FROM {sessions} s JOIN family f ON s.parent_id = f.id)"
            " SELECT id FROM family LIMIT ?"
        )
        with reading(self._path) as db:
            rows = db.execute(query, (source.session_id, MAX_CHILDREN)).fetchall()
        return {child: source._replace(session_id=child) for (child,) in rows}

    def describe_child(self, agent_id: str, child: Source, notes: Mapping[str, str]) -> Subagent:
        return Subagent(
            agent_id=agent_id,
            tool_use_id=notes.get(f"call {agent_id}", ""),
            agent_type=notes.get(f"type {agent_id}", ""),
            description=notes.get(f"description {agent_id}", ""),
            spawn_depth=1,
            done=notes.get(f"status {agent_id}") in ("completed", "error"),
        )


def _seconds(milliseconds: object) -> float:
    return milliseconds / 1000 if isinstance(milliseconds, int | float) else 0
