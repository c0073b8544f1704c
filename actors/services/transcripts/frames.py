"""The frames of /agent-transcript, which are gothalo's protocol 5."""

from typing import Literal, Self

import msgspec

from crook.actors.services.transcripts.shapes import Entry
from crook.actors.services.transcripts.store import Subagent
from crook.actors.support.shapes import OMITTED, Omittable, shape

PROTOCOL = 5


@shape
class Hello:
    """Opens a conversation. Its newest entries follow, and then `backlog_complete`."""

    type: Literal["hello"] = "hello"
    protocol: int = PROTOCOL
    pane: str
    agent_kind: str | None
    session_id: str
    backlog_count: int
    total: int
    oldest_loaded_seq: int
    has_older: bool
    has_more: bool
    subagent: Omittable[str] = OMITTED
    subagents: Omittable[list[Subagent]] = OMITTED


@shape
class EntryFrame:
    """One entry. It is `live` if it was just written, and otherwise part of a backlog or a page."""

    type: Literal["entry"] = "entry"
    live: bool
    entry: Entry


@shape
class BacklogComplete:
    """Ends the entries that followed `hello`."""

    type: Literal["backlog_complete"] = "backlog_complete"
    count: int
    has_more: bool


@shape
class PageComplete:
    """Ends the entries that answer a `load_older`."""

    type: Literal["page_complete"] = "page_complete"
    requested_before_seq: int
    oldest_loaded_seq: int
    has_older: bool


@shape
class SubagentsFrame:
    """All the subagents again, because one has changed."""

    type: Literal["subagents"] = "subagents"
    pane: str
    subagents: list[Subagent]


# A Struct, because a field of an attrs class cannot be sent as "from".
class SessionChanged(msgspec.Struct, frozen=True, kw_only=True):
    """The pane has another conversation. Discard everything: `hello` follows."""

    type: Literal["session_changed"] = "session_changed"
    pane: str
    from_: str = msgspec.field(name="from")
    to: str


TranscriptFrame = (
    Hello | EntryFrame | BacklogComplete | PageComplete | SubagentsFrame | SessionChanged
)


@shape
class LoadOlder:
    """Asks for the entries before one: `limit` of them, up to 500, or else 150."""

    type: Literal["load_older"]
    before_seq: int
    limit: int = 0

    @classmethod
    def from_json(cls, values: object) -> Self | None:
        """Read the frame, ignoring a `limit` of the wrong type. None for any other frame."""
        match values:
            case {"type": "load_older", "before_seq": int(before), "limit": int(limit)}:
                return cls(type="load_older", before_seq=int(before), limit=limit)
            case {"type": "load_older", "before_seq": int(before)}:
                return cls(type="load_older", before_seq=int(before))
        return None
