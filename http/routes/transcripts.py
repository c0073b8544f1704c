"""/agent-transcript and /commands: an agent's conversation, and its slash commands."""

from typing import NoReturn

from crook.actors.services.transcripts.commands import Command, commands_in
from crook.actors.services.transcripts.frames import LoadOlder, TranscriptFrame
from crook.actors.services.transcripts.store import NoTranscript, Source
from crook.actors.services.transcripts.tail import Tail, choose
from crook.actors.support.shapes import shape
from crook.actors.support.threads import in_thread
from crook.bus.facts.demand import Interest
from crook.bus.facts.herdr import Pane
from crook.http.server.queries import PaneQuery
from crook.http.server.routing import Resource, get, websocket_route
from crook.http.server.sockets import FAILED, NORMAL, Socket
from crook.http.server.wire import Failure


class UnknownFrame(Exception):
    """The client sent something other than `load_older`, which closes the socket."""


@shape
class TranscriptQuery:
    """Names a pane's conversation, or that of one of its subagents."""

    pane: str
    subagent: str = ""


@shape
class Commands:
    """The slash commands of a pane's agent."""

    pane: str
    agent_kind: str
    commands: list[Command]


class TranscriptRoutes(Resource):
    """The routes that read an agent's own files."""

    @get("/agent-transcript")
    async def explain_refusal(self, query: TranscriptQuery) -> NoReturn:
        """Say why the socket would not open. gothalo's app asks with a plain GET."""
        await self._find_transcript(query)
        raise Failure(426, "This transcript can be read. Open this URL as a WebSocket.")

    @websocket_route("/agent-transcript")
    async def stream(
        self, query: TranscriptQuery, socket: Socket[TranscriptFrame, LoadOlder]
    ) -> None:
        """An agent's conversation: the newest entries, each new one, and older ones on request.

        Any other frame from the client closes it. A plain GET gives the reason why it would not
        open, or 426.
        """
        services = self.services
        pane, source = await self._find_transcript(query)
        services.demand.note_read(Interest(pane.id, None))  # Its pull request is looked at.
        tail = Tail(services.bus, services.herdr, services.transcripts, pane, socket.send)

        async def on_message(message: str | bytes) -> None:
            if (frame := socket.decode(message)) is None:
                raise UnknownFrame
            await tail.send_older(frame.before_seq, frame.limit)

        code = NORMAL
        try:
            async with socket.open(on_message=on_message):
                await tail.run(source, query.subagent)
        except* (UnknownFrame, NoTranscript):
            pass
        except* OSError:
            code = FAILED
        await socket.close(code)

    @get("/commands")
    async def commands(self, query: PaneQuery) -> Commands:
        """The slash commands of a pane's agent. Only Claude Code's are known."""
        agent = await self.services.panes.fresh_agent(query.pane)
        pane = await self.services.herdr.find_pane(query.pane)
        if agent is None:
            raise Failure(404, f"Pane {pane.id} has no agent.")
        found = []
        if agent.kind == "claude":
            cwd = self.services.transcripts.cwd(pane)
            found = await in_thread(lambda: commands_in(cwd), key=cwd)
        return Commands(pane=query.pane, agent_kind=agent.kind, commands=found)

    async def _find_transcript(self, query: TranscriptQuery) -> tuple[Pane, Source | None]:
        """Return the pane that the query names, and its transcript if one exists yet."""
        await self.services.panes.fresh_agent(query.pane)
        pane = await self.services.herdr.find_pane(query.pane)
        try:
            return pane, await choose(self.services.transcripts, pane, query.subagent)
        except OSError as error:
            reason = error.strerror or error
            raise Failure(500, f"The transcript cannot be read: {reason}.") from None
