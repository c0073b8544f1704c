"""/agent-state, /approve, /agent-mode/cycle and /timeline."""

from crook.actors.adapters.herdr import ids
from crook.actors.reactors.timeline.entry import TimelineEntry
from crook.actors.services.control.approval import Answer
from crook.actors.services.control.state import AgentState, cycle_mode
from crook.actors.support import events
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape
from crook.http.server.queries import PaneQuery
from crook.http.server.routing import Resource, get, post
from crook.http.server.wire import Failure, Ok

TIMELINE_DEFAULT, TIMELINE_MOST = 100, 500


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
    """Whether a key was pressed, and if not, why."""

    applied: bool
    reason: Omittable[str] = OMITTED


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
    """The latest `limit` changes of one pane, or of all."""

    pane: str = ""
    limit: float = TIMELINE_DEFAULT  # Not an int, so that a fraction is refused and not rounded.


@shape
class Timeline:
    """Changes of status, newest first."""

    limit: int
    entries: list[TimelineEntry]


class QuestionRoutes(Resource):
    """What agents are doing or asking, and answering them."""

    @get("/agent-state")
    async def state(self, query: PaneQuery) -> AgentState:
        """What an agent is saying or asking."""
        return await self.services.states.read(query.pane)

    @post("/approve")
    async def approve(self, body: ApproveRequest) -> ApproveReply:
        """Answer a question, once."""
        answer = Answer(
            pane_id=body.agent, seq=body.seq, fingerprint=body.fingerprint, option=body.option
        )
        reason = await self.services.approvals.apply(answer)
        return ApproveReply(applied=not reason, reason=omit_empty(reason))

    @post("/agent-mode/cycle")
    async def cycle(self, body: CycleRequest) -> CycleReply:
        """Switch Claude Code to its next mode."""
        handle = await self.services.panes.find(body.pane)
        mode = await cycle_mode(self.services.panes, handle, await handle.running_agent())
        event = events.ModeCycled(pane=handle.pane.id, permission_mode=mode or "")
        self.services.bus.feed.emit(event)
        return CycleReply(permission_mode=omit_empty(mode))

    @get("/timeline")
    async def timeline(self, query: TimelineQuery) -> Timeline:
        """Changes of status."""
        if query.limit < 1 or query.limit % 1:
            raise Failure(400, "limit must be a positive integer.")
        limit, pane = min(int(query.limit), TIMELINE_MOST), ids.canonical(query.pane)
        entries = await self.services.timeline.entries(pane or None, limit)
        return Timeline(limit=limit, entries=entries)
