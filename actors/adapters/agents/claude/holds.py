"""The permission hooks that wait for an answer from the phone. No I/O.

Claude Code does not end a hook when the desk answers first, so that must be worked out: from the
session file, and from the events of tools that have run.
"""

import attrs
import trio

from crook.actors.adapters.agents.claude.requests import Request
from crook.actors.support.json_objects import Json
from crook.bus.facts.questions import Question

MAX_HELD = 16
# How long a hook is held while the desk shows no dialog. For a subagent in the background, the
# desk shows none until its hook has returned.
UNSHOWN, UNSHOWN_FOR_SUBAGENT = 5.0, 1.0
# Just after a hook arrives, the session file may still tell of the dialog before.
FILE_LAG = 0.5


@attrs.define(eq=False)
class Hold:
    """One hook that waits."""

    request: Request
    question: Question
    order: int  # Of its connection among all hooks'.
    since: float = attrs.Factory(trio.current_time)
    stamp: str | None = None  # That of the session's wait in which its dialog is shown.
    decision: Json | None = None
    ended: trio.Event = attrs.Factory(trio.Event)
    closed: trio.Event = attrs.Factory(trio.Event)
    was_delivered: bool = False

    @property
    def is_overdue(self) -> bool:
        """Whether the desk has still not shown its dialog, and may be waiting for this to end."""
        limit = UNSHOWN_FOR_SUBAGENT if self.request.agent_id else UNSHOWN
        return self.stamp is None and trio.current_time() >= self.since + limit


class Holds:
    """One agent's waiting hooks, the oldest first."""

    def __init__(self) -> None:
        self._held: list[Hold] = []

    def add(self, hold: Hold) -> None:
        """Hold a hook, or end it at once if too many are held."""
        self._held.append(hold)
        if len(self._held) > MAX_HELD:
            self.end(hold)

    def end(self, hold: Hold) -> None:
        """Let a hook go, with its decision if it has one."""
        if hold in self._held:
            self._held.remove(hold)
        hold.ended.set()

    def end_all(self) -> None:
        for hold in list(self._held):
            self.end(hold)

    def find(self, question_id: str) -> Hold | None:
        return next((hold for hold in self._held if hold.question.id == question_id), None)

    def open_questions(self) -> list[Question]:
        """Those of the hooks for which the desk waits too."""
        return [hold.question for hold in self._held if hold.stamp is not None]

    def note_session(self, waiting_stamp: str | None) -> None:
        """Take in the session file: the stamp of its wait, or None if it is not waiting."""
        for hold in list(self._held):
            if hold.stamp in (None, waiting_stamp) or trio.current_time() < hold.since + FILE_LAG:
                hold.stamp = waiting_stamp
            else:
                self.end(hold)

    def note_tools_ended(self, event: Request, order: int) -> None:
        """Take in that a tool has run, or a whole batch. Only earlier hooks can be meant."""
        asked = [h for h in self._held if h.order < order and h.request.agent_id == event.agent_id]
        if event.hook_event_name != "PostToolBatch":
            call = event.tool_name, event.tool_input
            asked = [h for h in asked if (h.request.tool_name, h.request.tool_input) == call][:1]
        for hold in asked:
            self.end(hold)
