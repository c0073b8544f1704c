"""/question, /answer, /agent-state, /approve, /agent-mode/cycle and /timeline."""

import attrs

from crook.actors.adapters.agents.channel import Answer, FieldAnswer
from crook.actors.adapters.herdr import ids
from crook.actors.reactors.timeline.entry import TimelineEntry
from crook.actors.services.control.approval import Approval, approve
from crook.actors.services.control.modes import cycle_mode
from crook.actors.services.control.state import AgentState
from crook.actors.support import events
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape
from crook.bus.facts.agents import AgentStatus
from crook.bus.facts.questions import Question
from crook.http.server.queries import PaneQuery
from crook.http.server.routing import Resource, get, post
from crook.http.server.wire import Failure, Ok

TIMELINE_DEFAULT, TIMELINE_MOST = 100, 500
LARGEST_ID = 2**63 - 1  # SQLite's.


@shape
class ApproveRequest:
    """An answer for the pane `agent`, to the question that had this `seq` and `fingerprint`.

    `option` is a choice's index or key. With none, Enter is pressed.
    """

    agent: str
    seq: int
    fingerprint: str = ""
    option: str = ""


@shape
class ApproveReply(Ok):
    """Whether the agent was given the answer, and if not, why."""

    applied: bool
    reason: Omittable[str] = OMITTED


@shape
class OpenQuestion:
    """What an agent waits for, if anything. `seq` moves with each new question."""

    pane_id: str
    status: AgentStatus
    seq: int
    question: Question | None


@shape
class AnswerRequest:
    """The `option` for the question with this id, with any comment, or a form's `fields`."""

    pane: str
    question: str
    option: str
    text: str = ""
    fields: list[FieldAnswer] = attrs.field(factory=list)


@shape
class CycleRequest:
    """The pane that Claude Code runs in."""

    pane: str


@shape
class CycleReply(Ok):
    """`permission_mode` is the new mode, if the screen showed the change."""

    cycled: bool = True
    permission_mode: Omittable[str] = OMITTED


@shape
class TimelineQuery:
    """The latest `limit` changes of one pane, or of all. `pulls` adds news of pull requests.

    `before` is an entry's id, for the page of those before it. `repeats` adds each question or
    finish that followed another with no other status between: its `from` is the same as its `to`.
    """

    pane: str = ""
    limit: float = TIMELINE_DEFAULT  # Not an int, so that a fraction is refused and not rounded.
    pulls: bool = False
    repeats: bool = False
    before: int | None = None


@shape
class Timeline:
    """Changes of status, newest first. `conversations` has the terminal id of each open one."""

    limit: int
    entries: list[TimelineEntry]
    has_older: bool
    conversations: dict[str, str]


class QuestionRoutes(Resource):
    """What agents are doing or asking, and answering them."""

    @get("/agent-state")
    async def state(self, query: PaneQuery) -> AgentState:
        """What an agent is saying or asking."""
        return await self.services.states.read(query.pane)

    @get("/question")
    async def question(self, query: PaneQuery) -> OpenQuestion:
        """An agent's open question, whole and typed."""
        agent = await self.services.panes.running_agent(query.pane)
        pane_id = ids.canonical(query.pane)
        return OpenQuestion(
            pane_id=pane_id, status=agent.status, seq=agent.seq, question=agent.question
        )

    @post("/answer")
    async def answer(self, body: AnswerRequest) -> ApproveReply:
        """Answer the question that `/question` gave, once."""
        answer = Answer(option=body.option, text=body.text, fields=tuple(body.fields))
        reason = await self.services.answers.give(body.pane, body.question, answer)
        return ApproveReply(applied=not reason, reason=omit_empty(reason))

    @post("/approve")
    async def approve(self, body: ApproveRequest) -> ApproveReply:
        """Answer a question with one key, once."""
        approval = Approval(
            pane_id=body.agent, seq=body.seq, fingerprint=body.fingerprint, option=body.option
        )
        reason = await approve(self.services.answers, approval)
        return ApproveReply(applied=not reason, reason=omit_empty(reason))

    @post("/agent-mode/cycle")
    async def cycle(self, body: CycleRequest) -> CycleReply:
        """Switch Claude Code to its next mode."""
        handle = await self.services.panes.find(body.pane)
        mode = await cycle_mode(self.services.panes, handle)
        event = events.ModeCycled(pane=handle.pane.id, permission_mode=mode or "")
        self.services.bus.feed.emit(event)
        return CycleReply(permission_mode=omit_empty(mode))

    @get("/timeline")
    async def timeline(self, query: TimelineQuery) -> Timeline:
        """Changes of status, and with `pulls` the news of pull requests."""
        if query.limit < 1 or query.limit % 1:
            raise Failure(400, "limit must be a positive integer.")
        if query.before is not None and not 0 < query.before <= LARGEST_ID:
            raise Failure(400, "before must be the id of an entry.")
        limit, pane = min(int(query.limit), TIMELINE_MOST), ids.canonical(query.pane)
        entries = await self.services.timeline.entries(
            pane or None, limit + 1, before=query.before, pulls=query.pulls, repeats=query.repeats
        )
        agents = self.services.bus.agents.values()
        return Timeline(
            limit=limit,
            entries=entries[:limit],
            has_older=len(entries) > limit,
            conversations={one.conversation: one.terminal_id for one in agents if one.conversation},
        )
