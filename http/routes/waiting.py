"""First prompts that wait for their agent."""

from crook.actors.support.shapes import shape
from crook.bus.facts.prompts import PromptState
from crook.http.server.queries import PaneQuery
from crook.http.server.routing import Resource, get, post
from crook.http.server.wire import Ok


@shape
class UnsentPrompt:
    """A first prompt that is "waiting" to go, or that "failed" and never will. See `detail`."""

    text: str
    state: PromptState
    detail: str


@shape
class WaitingReply:
    """The pane's first prompt, until it has been sent or withdrawn."""

    prompt: UnsentPrompt | None


@shape
class WithdrawRequest:
    """The pane whose first prompt is to be dropped."""

    pane: str


@shape
class WithdrawReply(Ok):
    """`withdrawn` is false if there was none to drop, as when it has just been sent."""

    withdrawn: bool


class WaitingRoutes(Resource):
    """First prompts that wait for their agent."""

    @get("/prompt/waiting")
    async def waiting(self, query: PaneQuery) -> WaitingReply:
        """The first prompt that a start or a restart has not sent."""
        pane = await self.services.herdr.find_pane(query.pane)
        if (held := self.services.waiting.of(pane.id)) is None:
            return WaitingReply(prompt=None)
        return WaitingReply(
            prompt=UnsentPrompt(text=held.text, state=held.state, detail=held.detail)
        )

    @post("/prompt/withdraw")
    async def withdraw(self, body: WithdrawRequest) -> WithdrawReply:
        """Drop a first prompt that waits or has failed."""
        pane = await self.services.herdr.find_pane(body.pane)
        return WithdrawReply(withdrawn=await self.services.waiting.withdraw(pane.id))
