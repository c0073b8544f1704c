"""/agent-transcript and /commands: an agent's conversation, and its slash commands."""

from functools import partial

from quart import Blueprint, Response, request, websocket
from quart.wrappers import BaseRequestWebsocket

from crook.actors.services.transcripts.commands import commands_in
from crook.actors.services.transcripts.library import NoTranscript
from crook.actors.services.transcripts.store import Source
from crook.actors.services.transcripts.tail import Tail, choose
from crook.actors.support.json_objects import decoded
from crook.actors.support.threads import in_thread
from crook.bus.facts.herdr import Pane
from crook.http.server.pushing import close_socket, open_socket
from crook.http.server.services import Services
from crook.http.server.wire import Failure, argument, dumps, reply

NORMAL, FAILED = 1000, 1011


class UnknownFrame(Exception):
    """The client sent something other than `load_older`, which closes the socket."""


def blueprint(services: Services) -> Blueprint:
    """The routes that read an agent's own files."""
    routes = Blueprint("transcripts", __name__)
    library = services.transcripts

    async def find_transcript(call: BaseRequestWebsocket) -> tuple[Pane, Source | None]:
        """Return the pane that the call names, and its transcript if one exists yet."""
        pane = await services.panes.fresh(argument(call, "pane"))
        try:
            return pane, await choose(library, pane, call.args.get("subagent", ""))
        except OSError as error:
            raise Failure(
                500, f"The transcript cannot be read: {error.strerror or error}."
            ) from None

    @routes.get("/agent-transcript")
    async def explain_refusal() -> Response:
        """Say why the socket would not open. gothalo's app asks with a plain GET."""
        await find_transcript(request)
        raise Failure(426, "This transcript can be read. Open this URL as a WebSocket.")

    @routes.websocket("/agent-transcript")
    async def stream() -> None:
        """Send the newest entries, then each new one, and older pages on request."""
        pane, source = await find_transcript(websocket)
        # Nothing is sent before `open_socket` below has given `send`.
        tail = Tail(services.bus, services.herdr, library, pane, lambda frame: send(dumps(frame)))

        async def on_message(message: str | bytes) -> None:
            match frame := decoded(message) or {}:
                case {"type": "load_older", "before_seq": int(before)}:
                    limit = frame.get("limit")
                    await tail.send_older(before, limit if isinstance(limit, int) else 0)
                case _:
                    raise UnknownFrame

        code = NORMAL
        try:
            async with open_socket(services, on_message=on_message) as send:
                await tail.run(source, websocket.args.get("subagent", ""))
        except* (UnknownFrame, NoTranscript):
            pass
        except* OSError:
            code = FAILED
        await close_socket(code)

    @routes.get("/commands")
    async def commands() -> Response:
        """List the slash commands of the pane's agent. Only Claude Code's are known."""
        pane = await services.panes.fresh(spelled := argument(request, "pane"))
        if pane.agent is None:
            raise Failure(404, f"Pane {pane.id} has no agent.")
        found = []
        if pane.agent.kind == "claude":
            found = await in_thread(partial(commands_in, library.cwd(pane)))
        return reply({"pane": spelled, "agent_kind": pane.agent.kind, "commands": found})

    return routes
