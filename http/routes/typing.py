"""/send, /prompt and /prompt/place."""

from functools import partial

from crook.actors.adapters.herdr import ids
from crook.actors.projectors.suggestions.inputs import REPO
from crook.actors.services.control.expectations import Expected, require
from crook.actors.services.control.input import send_key, send_text
from crook.actors.services.control.prompting import send_prompt
from crook.actors.services.places import Workplace, place_of
from crook.actors.support.errors import UnknownPane
from crook.actors.support.shapes import shape
from crook.http.server.queries import PaneQuery
from crook.http.server.routing import Resource, get, post
from crook.http.server.wire import Failure, Ok


@shape
class SendRequest:
    """`text` to type or a `key` to press. With both, the key is pressed."""

    pane: str
    key: str = ""
    text: str = ""


@shape
class PromptRequest:
    """A prompt for a pane's agent.

    It is a 409 unless the agent works in the work tree `root`, that is on `branch`, and with
    `in_conflict` has a file in conflict. Each is checked only if it is given.
    """

    pane: str
    text: str
    root: str = ""
    branch: str = ""
    in_conflict: bool = False


@shape
class PromptReply(Ok):
    """Enter was pressed. Unless the agent `acknowledged` the prompt, `detail` is what is known."""

    acknowledged: bool
    detail: str


class TypingRoutes(Resource):
    """Typing into panes."""

    @post("/send", any_method=True)
    async def send(self, body: SendRequest) -> Ok:
        """Type text, or press a key."""
        panes = self.services.panes
        if not body.key and not body.text:
            raise Failure(400, "The body needs text or key.")
        await self.services.herdr.client(ids.split(body.pane)[0])
        try:
            handle = await panes.find(body.pane)
        except UnknownPane as error:
            raise Failure(502, str(error)) from None  # As gothalo does, on this route alone.
        if body.key:
            await send_key(panes, handle, body.key)
        else:
            await send_text(panes, handle, body.text)
        return Ok()

    @post("/prompt")
    async def prompt(self, body: PromptRequest) -> PromptReply:
        """Prompt an agent that is at its input box."""
        services = self.services
        handle = await services.panes.find(body.pane)
        expected = Expected(root=body.root, branch=body.branch, in_conflict=body.in_conflict)
        check = partial(require, expected, handle.pane, services.freshness, services.git)
        delivery = await send_prompt(
            services.panes, handle, body.text, precondition=check if expected else None
        )
        return PromptReply(acknowledged=delivery.acknowledged, detail=delivery.detail)

    @get("/prompt/place")
    async def place(self, query: PaneQuery) -> Workplace:
        """The repo and the branch that a prompt for this pane would be acted on in."""
        pane = await self.services.herdr.find_pane(query.pane)
        await self.services.freshness.ensure([pane.id], needs=[REPO], new_sample=True)
        return place_of(self.services.bus, pane)
