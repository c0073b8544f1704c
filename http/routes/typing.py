"""/send and /prompt."""

from crook.actors.adapters.herdr import ids
from crook.actors.services.control.input import send_key, send_text
from crook.actors.services.control.prompting import send_prompt
from crook.actors.support.errors import UnknownPane
from crook.actors.support.shapes import shape
from crook.http.server.routing import Resource, post
from crook.http.server.wire import Failure, Ok


@shape
class SendRequest:
    """`text` to type or a `key` to press. With both, the key is pressed."""

    pane: str
    key: str = ""
    text: str = ""


@shape
class PromptRequest:
    """A prompt for a pane's agent."""

    pane: str
    text: str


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
        panes = self.services.panes
        delivery = await send_prompt(panes, await panes.find(body.pane), body.text)
        return PromptReply(acknowledged=delivery.acknowledged, detail=delivery.detail)
