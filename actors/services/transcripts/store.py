"""What a reader for one kind of agent must provide. Every method blocks: use a thread."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from crook.actors.services.transcripts.shapes import STREAMED, Entry, Limits
from crook.actors.support.shapes import OMITTED, Omittable, shape


class Source(NamedTuple):
    """One conversation. Its file need not exist yet."""

    kind: str
    session_id: str
    path: str
    layout: int = 1  # For a store that has more than one.


class Candidate(NamedTuple):
    """A conversation of some directory, which may be anyone's. The times are in Unix seconds."""

    source: Source
    written: float
    claimed: float  # When an agent last did what only one that has it open does, such as begin it.


class NoTranscript(Exception):
    """No conversation can be read for the pane. The text is one sentence for the user."""


@shape
class Subagent:
    """A conversation that an agent started with the call `tool_use_id`."""

    agent_id: str
    tool_use_id: str
    agent_type: str
    description: str
    spawn_depth: int
    done: bool
    last_activity_ts: Omittable[int] = OMITTED


class Log(Protocol):
    """One conversation's entries, indexed so that any range can be read."""

    total: int  # Entries, numbered from 1.
    generation: int  # Moves when the file was replaced or cut short, and numbering began again.
    notes: dict[str, str]  # What its reader keeps about subagents and to-do lists.

    def catch_up(self) -> None:
        """Take in what was appended."""

    def entries(self, first: int, last: int, limits: Limits = STREAMED) -> list[Entry]:
        """The entries from `first` to `last`, both included."""

    def last_activity_ms(self) -> int | None:
        """When it was last written, in Unix milliseconds, if that is known."""


class Store(Protocol):
    """Finds and opens the conversations of one kind of agent."""

    def by_reference(self, reference: str, cwd: str) -> Source | None:
        """The session that is named, by id or path, and no other."""

    def written_since(self, cwd: str, since: float) -> list[Candidate]:
        """The conversations of `cwd` that were written since then.

        Raises NoTranscript if, for this kind of agent, a directory says nothing of whose they are.
        """

    def directories(self, source: Source | None, cwd: str) -> set[str]:
        """Where a change to it, a new subagent or a new session would show. They need not exist."""

    def open(self, source: Source) -> Log:
        """Make a Log. Nothing is read until it catches up."""

    def children(self, source: Source) -> Mapping[str, Source]:
        """Its subagents at every depth, by id."""

    def describe_child(self, agent_id: str, child: Source, notes: Mapping[str, str]) -> Subagent:
        """Describe a subagent, apart from its last activity."""
