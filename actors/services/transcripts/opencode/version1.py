"""opencode 1's tables.

Its parts are updated in place, and an entry that was sent can never change. So entries are released
in one fixed order, each only when it is final: a step's calls as they start, then their results.
"""

import os
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from crook.actors.services.transcripts import entries as make
from crook.actors.services.transcripts.entries import Call, Content
from crook.actors.services.transcripts.opencode.database import created_at, reading
from crook.actors.services.transcripts.shapes import STREAMED, Entry, Limits
from crook.actors.services.transcripts.store import Source
from crook.actors.services.transcripts.values import mapping, string
from crook.actors.support.json_objects import Json, decoded

SILENT = ("step-start", "step-finish", "patch", "snapshot", "agent", "retry", "compaction")


def _entries(role: str, part: Json, *, result: bool) -> list[Content]:
    """The entry for a part, or with `result` the one for its tool's result."""
    kind, state = string(part.get("type")), mapping(part.get("state"))
    call_id, inputs = string(part.get("callID")), mapping(state.get("input"))
    if result:
        output = string(state.get("output")) or string(state.get("error"))
        details = mapping(state.get("metadata"))
        ok = state.get("status") == "completed" and not details.get("exit")
        return make.tool_result(call_id, output, ok=ok, diff=string(details.get("diff")))
    if kind == "tool":
        after = string(inputs.get("newString")) or string(inputs.get("content"))
        edits, command = [(string(inputs.get("oldString")), after)], string(inputs.get("command"))
        return make.tool_call(Call(call_id, string(part.get("tool")), inputs, command, edits=edits))
    if kind in ("text", "reasoning") and not part.get("synthetic"):
        return make.said(
            role, string(part.get("text")), "message" if kind == "text" else "thinking"
        )
    if kind == "file":
        return make.said(role, f"[{string(part.get('filename')) or 'image'}]", "attachment")
    return [] if kind in (*SILENT, "text") else make.unrecognised(f"{kind} part")


class _Place(NamedTuple):
    """Identifies an entry: a tool's part has one for its call and one for its result."""

    part_id: str
    result: bool


def _released(role: str, parts: list[tuple[str, Json]], *, finished: bool) -> Iterator[_Place]:
    """Yield the entries of one message that can no longer change, in their fixed order."""
    results: list[_Place] = []
    for part_id, part in parts:
        if part.get("type") == "step-finish":
            yield from results
            results = []
        streaming = part.get("type") in ("text", "reasoning") and not mapping(part.get("time")).get(
            "end"
        )
        if not finished and (streaming or mapping(part.get("state")).get("status") == "pending"):
            return
        if _entries(role, part, result=False):
            yield _Place(part_id, result=False)
        if part.get("type") == "tool":
            results.append(_Place(part_id, result=True))
    if finished:
        yield from results


class Version1Log:
    """The Log of one session in opencode's database."""

    def __init__(self, source: Source) -> None:
        self.total = self.generation = 0
        self.notes: dict[str, str] = {}
        self._source = source
        self._places: list[_Place] = []
        # The last message up to which nothing can change, with the counts of parts and entries.
        self._settled = ("", 0, 0)

    def catch_up(self) -> None:
        if not os.path.exists(self._source.path):
            return
        with reading(self._source.path) as db:
            session = self._source.session_id
            query = "SELECT count(*) FROM part WHERE session_id = ? AND message_id <= ?"
            if db.execute(query, (session, self._settled[0])).fetchone()[0] < self._settled[1]:
                self._settled = ("", 0, 0)  # Messages were undone.
            places = self._places[: self._settled[2]] + list(self._unsettled(db))
        if places[: len(self._places)] != self._places:
            self.generation += 1
        self._places, self.total = places, len(places)

    def _unsettled(self, db: sqlite3.Connection) -> Iterator[_Place]:
        """Yield the entries after the last settled message, and move that mark on."""
        after, part_count, place_count = self._settled
        query = "SELECT id, data FROM message WHERE session_id = ? AND id > ? ORDER BY id"
        rows = db.execute(query, (self._source.session_id, after)).fetchall()
        messages = [(message_id, decoded(data) or {}) for message_id, data in rows]
        # A message of the user's may be queued behind one that is still being written.
        last_reply = max((id_ for id_, m in messages if m.get("role") == "assistant"), default="")
        for message_id, message in messages:
            rows = db.execute(
                "SELECT id, data FROM part WHERE message_id = ? ORDER BY id", (message_id,)
            ).fetchall()
            parts = [(part_id, decoded(data) or {}) for part_id, data in rows]
            finished = message_id != last_reply or "completed" in mapping(message.get("time"))
            places = list(_released(string(message.get("role")), parts, finished=finished))
            self._take_notes(parts)
            yield from places
            if not finished:
                return
            part_count, place_count = part_count + len(parts), place_count + len(places)
            if message_id < last_reply:
                self._settled = message_id, part_count, place_count

    def _take_notes(self, parts: list[tuple[str, Json]]) -> None:
        """Note what each call that started a subagent says of it."""
        for _, part in parts:
            state = mapping(part.get("state"))
            if child := mapping(state.get("metadata")).get("sessionId"):
                inputs = mapping(state.get("input"))
                self.notes[f"call {child}"] = string(part.get("callID"))
                self.notes[f"status {child}"] = string(state.get("status"))
                self.notes[f"type {child}"] = string(inputs.get("subagent_type"))
                self.notes[f"description {child}"] = string(inputs.get("description"))

    def entries(self, first: int, last: int, limits: Limits = STREAMED) -> list[Entry]:
        found: list[Entry] = []
        if first > last:
            return found
        query = (
            "SELECT p.data, m.data FROM part p JOIN message m ON m.id = p.message_id WHERE p.id = ?"
        )
        with reading(self._source.path) as db:
            for seq, (part_id, result) in enumerate(self._places[first - 1 : last], first):
                part, message = (
                    decoded(d) or {} for d in db.execute(query, (part_id,)).fetchone() or ("", "")
                )
                suffix = "#result" if result else "#call" if part.get("type") == "tool" else ""
                created = created_at(mapping(message.get("time")))
                found += [
                    content.as_entry(part_id + suffix, seq, limits, ts=created)
                    for content in _entries(string(message.get("role")), part, result=result)
                ]
        return found

    def last_activity_ms(self) -> int | None:
        return None  # The file is shared by every session.
