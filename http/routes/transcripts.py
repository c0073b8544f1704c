"""/agent-transcript and /commands: a conversation, what it mentions, and slash commands."""

from typing import NoReturn

import trio
from quart import request

from crook.actors.adapters.addresses import CannotRelay
from crook.actors.projectors.suggestions.inputs import SERVERS
from crook.actors.projectors.suggestions.sources.servers import NO_CALLER_HOST
from crook.actors.services.transcripts.commands import Command, commands_in
from crook.actors.services.transcripts.frames import LoadOlder, TranscriptFrame
from crook.actors.services.transcripts.mentions import find_files
from crook.actors.services.transcripts.shapes import WHOLE, Entry
from crook.actors.services.transcripts.store import NoTranscript, Source
from crook.actors.services.transcripts.tail import Tail, choose
from crook.actors.support.shapes import OMITTED, Omittable, shape
from crook.actors.support.threads import in_thread
from crook.bus.facts.demand import Interest
from crook.bus.facts.herdr import Pane
from crook.bus.facts.routes import RouteKey
from crook.http.server.queries import PaneQuery
from crook.http.server.routing import Resource, get, post, websocket_route
from crook.http.server.services import Services
from crook.http.server.sockets import FAILED, NORMAL, Socket
from crook.http.server.wire import Failure, caller_host, credential
from crook.http.server.work_trees import find_repo

MAX_MENTIONS, MAX_MENTION = 100, 1024
MAX_READING = 2


class UnknownFrame(Exception):
    """The client sent something other than `load_older`, which closes the socket."""


@shape
class TranscriptQuery:
    """Names a pane's conversation, or that of one of its subagents."""

    pane: str
    subagent: str = ""


@shape
class EntryQuery(TranscriptQuery):
    """Names one entry, by its `seq` and `id` and its conversation's `session_id`."""

    session: str
    seq: int
    id: str


@shape
class MentionedPaths:
    """Up to 100 paths, as a pane's conversation has them."""

    pane: str
    paths: list[str]


@shape
class MentionedFiles:
    """Each of those paths that can be opened, with the `path` that /diff/expand takes for it."""

    files: dict[str, str]


@shape
class MentionedPort:
    """A port of localhost that a pane's conversation names."""

    pane: str
    port: int


@shape
class ServerLink:
    """A relayed `url` that holds the caller's grant, or else the `reason` that there is none."""

    url: Omittable[str] = OMITTED
    reason: Omittable[str] = OMITTED


@shape
class Commands:
    """The slash commands of a pane's agent."""

    pane: str
    agent_kind: str
    commands: list[Command]


class TranscriptRoutes(Resource):
    """The routes that read an agent's own files."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._reading = trio.CapacityLimiter(MAX_READING)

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

    @get("/agent-transcript/entry")
    async def entry(self, query: EntryQuery) -> Entry:
        """One entry, with up to a million characters of each part."""
        _, source = await self._find_transcript(query)
        found: list[Entry] = []
        if source and source.session_id == query.session:
            seq = query.seq
            try:
                async with self._reading:
                    found = await self.services.transcripts.read(
                        source,
                        lambda log: log.entries(seq, seq, WHOLE) if 0 < seq <= log.total else [],
                    )
            except OSError as error:
                raise _unreadable(error) from None
        if not found or found[0].id != query.id:
            raise Failure(404, "That is no longer in this pane's conversation.")
        return found[0]

    @post("/agent-transcript/files")
    async def files(self, body: MentionedPaths) -> MentionedFiles:
        """Which of these paths are files of the pane's work tree that can be shown."""
        if len(body.paths) > MAX_MENTIONS or any(len(path) > MAX_MENTION for path in body.paths):
            raise Failure(400, f"Send up to {MAX_MENTIONS} paths of {MAX_MENTION} characters.")
        services = self.services
        if (repo := await find_repo(services, body.pane)) is None:
            return MentionedFiles(files={})
        pane = await services.herdr.find_pane(body.pane)
        directories = [services.bus.directory_of(pane), services.transcripts.cwd(pane)]
        async with self._reading:
            files = await find_files(services.git, repo, [*filter(None, directories)], body.paths)
        return MentionedFiles(files=files)

    @post("/agent-transcript/server")
    async def server(self, body: MentionedPort) -> ServerLink:
        """As /preview, for whichever pane has a server on this port. The named pane comes first."""
        services, port = self.services, body.port
        if not 0 < port < 65536:
            raise Failure(400, "port must be a number from 1 to 65535.")
        pane = await services.herdr.find_pane(body.pane)
        if (host := caller_host(services, request)) is None:
            return ServerLink(reason=NO_CALLER_HOST)
        await services.freshness.ensure(needs=[SERVERS], new_sample=True)
        serving = [one for one, fact in services.bus.servers.items() if fact.on_port(port)]
        for owner in sorted(serving, key=lambda one: one != pane.id):
            try:
                if url := await services.relays.preview(RouteKey(owner, port, host), credential()):
                    return ServerLink(url=url)
            except CannotRelay as error:
                return ServerLink(reason=str(error))
        return ServerLink(
            reason=f"No pane has a web server on port {port}. Start it in one, and tap again."
        )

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
            raise _unreadable(error) from None


def _unreadable(error: OSError) -> Failure:
    return Failure(500, f"The transcript cannot be read: {error.strerror or error}.")
