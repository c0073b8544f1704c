"""What a kind of agent that speaks for itself must provide."""

from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Literal, Protocol

import attrs

from crook.actors.adapters.system.processes import Process
from crook.actors.support.shapes import shape
from crook.bus.facts.questions import Question


@attrs.frozen(kw_only=True)
class AgentProcess:
    """An agent that has a pane's terminal, as it was when it was found."""

    process: Process
    arguments: tuple[str, ...]
    cwd: str
    environment: Mapping[str, str] = attrs.field(repr=False)  # It holds the user's keys.


@attrs.frozen(kw_only=True)
class Report:
    """What an agent says of itself."""

    status: Literal["idle", "working", "waiting"]
    conversation: str = ""
    directory: str = ""  # Where it works, which need not be where its process is.
    last_message: str = ""
    question: Question | None = None  # The oldest that `Channel.answer` can settle.
    queued: tuple[Question, ...] = ()  # More, if the desk may have answered some unnoticed.
    receipt: str = ""  # Changes whenever it takes a prompt.
    stamp: str = ""  # Changes with each change of status, so that a brief one is not missed.


@shape
class FieldAnswer:
    """The answer to one field: the places of the `chosen` choices, from 0, and any own text."""

    chosen: list[int] = attrs.field(factory=list)
    text: str = ""


@attrs.frozen(kw_only=True)
class Answer:
    """A person's answer. A channel gets only those that fit their question."""

    option: str
    text: str = ""
    fields: tuple[FieldAnswer, ...] = ()


class Link(Protocol):
    """The way to one running agent."""

    async def report(self, title: str) -> Report | None:
        """What it says now. None if it says nothing, or it is not sure which agent is this one.

        `title` is its terminal's. This returns within a few seconds, and never raises.
        """


class Channel(Protocol):
    """Hears every agent of one kind. It is an actor too, and its links work while it runs."""

    def follow(
        self, agent: AgentProcess, changed: Callable[[], None]
    ) -> AbstractAsyncContextManager[Link]:
        """Listen to an agent during the block, and call `changed` when its report may differ."""

    def holds(self, question_id: str) -> bool:
        """Whether this is an open question of one of its reports."""

    async def answer(self, question_id: str, answer: Answer) -> bool:
        """Answer a question of a report. False if it is no longer open: then nothing was sent."""
