"""/agent-transcript and /commands."""

import trio
from quart import Blueprint, Response, request, websocket
from quart.wrappers import BaseRequestWebsocket

from crook.actors.services.transcripts.commands import commands_in
from crook.actors.services.transcripts.library import NoTranscript
from crook.actors.services.transcripts.store import Source
from crook.actors.services.transcripts.tail import Tail, choose
from crook.actors.support.json_objects import decoded
from crook.bus.facts.herdr import Pane
from crook.http.server.pushing import close_socket, open_socket
from crook.http.server.services import Services
from crook.http.server.wire import Failure, argument, dumps, reply

NORMAL, FAILED = 1000, 1011


class NotARequest(Exception):
    pass


def blueprint(services: Services) -> Blueprint:
    routes = Blueprint("transcripts", __name__)
    library = services.transcripts

    async def find(call: BaseRequestWebsocket) -> tuple[Pane, Source | None]:
        pane = await services.panes.fresh(argument(call, "pane"))
        try:
            return pane, await choose(library, pane, call.args.get("subagent", ""))
        except OSError as error:
            raise Failure(
                500, f"The transcript cannot be read: {error.strerror or error}."
            ) from None

    @routes.get("/agent-transcript")
    async def why_not() -> Response:
        """gothalo's app asks this way to learn why the socket would not open."""
        await find(request)
        raise Failure(426, "This transcript can be read. Open this URL as a WebSocket.")

    @routes.websocket("/agent-transcript")
    async def stream() -> None:
        pane, source = await find(websocket)
        send = websocket.send
        tail = Tail(services.bus, services.herdr, library, pane, lambda frame: send(dumps(frame)))

        async def on_message(message: str | bytes) -> None:
            match frame := decoded(message) or {}:
                case {"type": "load_older", "before_seq": int(before)}:
                    limit = frame.get("limit")
                    await tail.send_older(before, limit if isinstance(limit, int) else 0)
                case _:
                    raise NotARequest

        code = NORMAL
        try:
            async with open_socket(services, on_message=on_message):
                await tail.run(source, websocket.args.get("subagent", ""))
        except* (NotARequest, NoTranscript):
            pass
        except* OSError:
            code = FAILED
        await close_socket(code)

    @routes.get("/commands")
    async def commands() -> Response:
        pane = await services.panes.fresh(spelled := argument(request, "pane"))
        if pane.agent is None:
            raise Failure(404, f"Pane {pane.id} has no agent.")
        found = []
        if pane.agent.kind == "claude":
            found = await trio.to_thread.run_sync(commands_in, library.cwd(pane))
        return reply({"pane": spelled, "agent_kind": pane.agent.kind, "commands": found})

    return routes
