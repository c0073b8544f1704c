"""opencode 2's tables.

A message is one row that holds all its parts, and is updated in place until it is completed. An
entry that was sent can never change, so a reply's calls go as they start, and its results last.
"""

import os
from collections.abc import Iterator
from typing import NamedTuple

from crook.actors.services.transcripts import entries as make
from crook.actors.services.transcripts.entries import Call, Content
from crook.actors.services.transcripts.opencode.database import created_at, reading
from crook.actors.services.transcripts.shapes import STREAMED, Entry, Limits
from crook.actors.services.transcripts.store import Source
from crook.actors.services.transcripts.values import mapping, mappings, string, text_of
from crook.actors.support.json_objects import Json, decoded

BOOKKEEPING = (
    *("idle", "synthetic", "system", "skill", "compaction"),
    *("agent-switched", "model-switched", "location-switched"),
)
SESSIONS_MESSAGES = "FROM session_message WHERE session_id = ?"


def _call(part: Json) -> list[Content]:
    inputs = mapping(mapping(part.get("state")).get("input"))
    after = string(inputs.get("newString")) or string(inputs.get("content"))
    call = Call(
        string(part.get("id")),
        string(part.get("name")),
        inputs,
        command=string(inputs.get("command")),
        edits=[(string(inputs.get("oldString")), after)],
    )
    return make.tool_call(call)


def _result(part: Json) -> list[Content]:
    state = mapping(part.get("state"))
    details = mapping(state.get("metadata"))
    return make.tool_result(
        string(part.get("id")),
        text_of(state.get("content")) or string(mapping(state.get("error")).get("message")),
        ok=state.get("status") == "completed" and not details.get("exit"),
        diff="".join(string(file.get("patch")) for file in mappings(details.get("files"))),
    )


def _reply(message: Json, *, finished: bool) -> Iterator[Content]:
    if not isinstance(message.get("content"), list):
        yield from make.unrecognised("a reply that crook cannot read")
        return
    parts = mappings(message["content"])
    for part in parts:
        match part.get("type"):
            case "tool":
                if not finished and mapping(part.get("state")).get("status") == "streaming":
                    return
                yield from _call(part)
            case "text" | "reasoning" as kind:
                text = string(part.get("text"))
                if not finished and (part is parts[-1] or not text):  # It is still coming.
                    return
                yield from make.said("assistant", text, "message" if kind == "text" else "thinking")
            case other:
                yield from make.unrecognised(f"{other} part")
    if finished:
        for part in parts:
            yield from _result(part) if part.get("type") == "tool" else ()
        yield from make.said("system", string(mapping(message.get("error")).get("message")))


def _shell(message: Json, *, finished: bool) -> list[Content]:
    """A command that the person ran from the input box."""
    call_id, output = string(message.get("shellID")), message.get("output")
    call = make.tool_call(Call(call_id, "shell", {}, command=string(message.get("command"))))
    printed = string(output) or string(mapping(output).get("output"))
    return call + (
        make.tool_result(call_id, printed, ok=not message.get("exit")) if finished else []
    )


def _contents(kind: str, message: Json, *, finished: bool) -> list[Content]:
    """The entries of one message that can no longer change, in their fixed order."""
    match kind:
        case "user":
            names = (string(file.get("name")) or "image" for file in mappings(message.get("files")))
            files = [one for name in names for one in make.said("user", f"[{name}]", "attachment")]
            return make.said("user", string(message.get("text"))) + files
        case "assistant":
            return list(_reply(message, finished=finished))
        case "shell":
            return _shell(message, finished=finished)
        case _:
            return [] if kind in BOOKKEEPING else make.unrecognised(f"{kind} message")


class _Place(NamedTuple):
    """Identifies an entry."""

    message_id: str
    number: int  # Among that message's entries.


class _Settled(NamedTuple):
    """The `seq` up to which no message can change, and how many messages and entries that makes."""

    seq: int = -1
    messages: int = 0
    places: int = 0


class Version2Log:
    """The Log of one session in these tables."""

    def __init__(self, source: Source) -> None:
        self.total = self.generation = 0
        self.notes: dict[str, str] = {}
        self._source = source
        self._places: list[_Place] = []
        self._settled = _Settled()

    def catch_up(self) -> None:
        if not os.path.exists(self._source.path):
            return
        session, settled = self._source.session_id, self._settled
        with reading(self._source.path) as db:
            query = f"SELECT count(*) {SESSIONS_MESSAGES} AND seq <= ?"
            if db.execute(query, (session, settled.seq)).fetchone()[0] != settled.messages:
                settled = _Settled()  # Messages were undone.
            query = f"SELECT max(seq) {SESSIONS_MESSAGES} AND type IN ('assistant', 'idle')"
            latest = db.execute(query, (session,)).fetchone()[0] or 0
            places = self._places[: settled.places]
            query = f"SELECT id, type, seq, data {SESSIONS_MESSAGES} AND seq > ? ORDER BY seq"
            for message_id, kind, seq, data in db.execute(query, (session, settled.seq)):
                message = decoded(data) or {}
                # A reply that was cut off by a crash is never completed.
                is_open = kind in ("assistant", "shell") and seq >= latest
                finished = not is_open or "completed" in mapping(message.get("time"))
                count = len(_contents(kind, message, finished=finished))
                places += [_Place(message_id, number) for number in range(count)]
                self._take_notes(message)
                if not finished:
                    break
                settled = _Settled(seq, settled.messages + 1, len(places))
        if places[: len(self._places)] != self._places:
            self.generation += 1
        self._places, self.total, self._settled = places, len(places), settled

    def _take_notes(self, message: Json) -> None:
        """Note what each call that started a subagent says of it."""
        for part in mappings(message.get("content")):
            state = mapping(part.get("state"))
            if child := mapping(state.get("metadata")).get("sessionID"):
                inputs = mapping(state.get("input"))
                self.notes[f"call {child}"] = string(part.get("id"))
                self.notes[f"status {child}"] = string(state.get("status"))
                self.notes[f"type {child}"] = string(inputs.get("agent"))
                self.notes[f"description {child}"] = string(inputs.get("description"))

    def entries(self, first: int, last: int, limits: Limits = STREAMED) -> list[Entry]:
        found: list[Entry] = []
        wanted = {place: seq for seq, place in enumerate(self._places[first - 1 : last], first)}
        if not wanted:
            return found
        query = "SELECT type, data FROM session_message WHERE id = ?"
        with reading(self._source.path) as db:
            for message_id in dict.fromkeys(place.message_id for place in wanted):
                kind, data = db.execute(query, (message_id,)).fetchone() or ("idle", "")
                message = decoded(data) or {}
                created = created_at(mapping(message.get("time")))
                found += [
                    content.as_entry(f"{message_id}#{number}", seq, limits, ts=created)
                    for number, content in enumerate(_contents(kind, message, finished=True))
                    if (seq := wanted.get(_Place(message_id, number)))
                ]
        return found

    def last_activity_ms(self) -> int | None:
        return None  # The file is shared by every session.
