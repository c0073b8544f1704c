"""Starting and stopping agents."""

from typing import TypeVar

from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import HerdrError, Refused
from crook.actors.adapters.herdr.snapshot import text
from crook.actors.services.control import agents, layout
from crook.actors.services.control.interrupting import Interruption
from crook.actors.services.control.lifecycle import Started
from crook.actors.services.control.panes import PaneHandle
from crook.actors.services.control.prompting import Delivery
from crook.actors.support import events
from crook.actors.support.errors import Conflict
from crook.actors.support.shapes import OMITTED, Omittable, evolve, shape
from crook.bus.facts.prompts import WaitingPrompt
from crook.http.server.codec import Deferred
from crook.http.server.routing import Resource, get, post
from crook.http.server.wire import Failure

WILL_GO = "It will be sent once the agent is ready, so do not send it again."


@shape
class StartRequest:
    """An agent to start: in `pane_id`, beside `split_from`, or in a new tab of `workspace_id`."""

    kind: str
    name: str = ""
    prompt: str = ""
    timeout_ms: int = 0
    pane_id: str = ""
    split_from: str = ""
    workspace_id: str = ""
    cwd: str = ""
    direction: Deferred[str]
    label: Deferred[str]


@shape
class FirstPrompt:
    """What became of the first prompt."""

    prompt_sent: bool = False
    prompt_acknowledged: bool = False
    prompt_waiting: bool = False
    prompt_error: Omittable[str] = OMITTED


@shape
class StartReply(layout.PanePlace, FirstPrompt):
    """The agent runs.

    `prompt_sent` says that its first prompt was submitted, and `prompt_acknowledged` that the agent
    said so too. Otherwise `prompt_error` says why not, and /prompt/waiting has its text. With
    `prompt_waiting` it will go once the agent is ready.
    """

    kind: str
    name: str
    created_pane: bool


@shape
class StopRequest:
    """The pane whose agent is to stop. With `discard_draft` false, a draft in its box is a 409."""

    pane_id: str
    discard_draft: bool = True


@shape
class StopReply:
    """The agent has left its pane."""

    stopped: bool = True
    pane_id: str
    kind: str


@shape
class RestartRequest(StopRequest):
    """As for a stop, with the first prompt. With `resume`, the conversation goes on."""

    prompt: Deferred[str]
    timeout_ms: Deferred[int]
    resume: bool = False


@shape
class RestartReply(FirstPrompt):
    """As for a start. The agent has the flags that it had, and if `history_kept`, its past."""

    restarted: bool = True
    cwd: str
    history_kept: bool = False
    pane_id: str
    kind: str
    name: str


@shape
class InterruptRequest:
    """The pane whose agent's turn is to end."""

    pane_id: str


Reply = TypeVar("Reply", bound=FirstPrompt)


class AgentRoutes(Resource):
    """Starting and stopping agents."""

    @get("/agents/available")
    async def available(self) -> agents.AvailableAgents:
        """The agents that are installed."""
        return await agents.available(await self.services.herdr.any_client())

    @post("/agent/start")
    async def start(self, body: StartRequest) -> StartReply:
        """Start an agent."""
        services, is_new_pane = self.services, not body.pane_id
        launch = agents.Launch(
            kind=body.kind, name=body.name, prompt=body.prompt, timeout_ms=body.timeout_ms
        )
        client = await services.herdr.client(_session_of(body))
        await agents.check_launch(client, launch, ids.split(body.pane_id)[1])
        handle = await self._pane_for(body)
        try:
            started = await services.background.run_detached(
                lambda: services.lifecycle.start(handle, launch, is_new_pane=is_new_pane)
            )
        except (Conflict, HerdrError) as error:
            if not is_new_pane:
                raise
            reason = f"{error}." if isinstance(error, Refused) else str(error)
            status = 409 if isinstance(error, Conflict) else 502
            raise Failure(status, f"{reason} Pane {handle.pane.id} was left open.") from None
        services.bus.feed.emit(
            events.AgentStarted(
                pane_id=handle.pane.id, kind=body.kind, name=started.name, created_pane=is_new_pane
            )
        )
        place = await layout.where_is(handle)
        reply = StartReply(
            pane_id=place.pane_id,
            tab_id=place.tab_id,
            workspace_id=place.workspace_id,
            kind=body.kind,
            name=started.name,
            created_pane=is_new_pane,
        )
        return _with_prompt(reply, started)

    async def _pane_for(self, body: StartRequest) -> PaneHandle:
        """The pane that the request names, or else a new one."""
        if body.pane_id:
            return await self.services.panes.find(body.pane_id)
        new = layout.NewPane(
            split_from=body.split_from,
            direction=body.direction.get(""),
            workspace_id=body.workspace_id,
            label=body.label.get(""),
            cwd=body.cwd,
        )
        return await layout.open_pane(self.services.bus, self.services.panes, new)

    @post("/agent/stop")
    async def stop(self, body: StopRequest) -> StopReply:
        """Stop an agent."""
        services = self.services
        handle = await services.panes.find(body.pane_id)
        agent = await services.panes.running_agent(handle.pane.id)
        await services.background.run_detached(
            lambda: services.lifecycle.stop(handle, agent, discard_draft=body.discard_draft)
        )
        services.bus.feed.emit(events.AgentStopped(pane_id=handle.pane.id, kind=agent.kind))
        return StopReply(pane_id=handle.pane.id, kind=agent.kind)

    @post("/agent/restart")
    async def restart(self, body: RestartRequest) -> RestartReply:
        """Stop an agent and start it again."""
        services = self.services
        handle = await services.panes.find(body.pane_id)
        agent = await services.panes.running_agent(handle.pane.id)
        launch = agents.Launch(
            kind=agent.kind,
            name=text(await handle.listing(), "name"),
            prompt=body.prompt.get(""),
            timeout_ms=body.timeout_ms.get(0),
        )
        await agents.check_launch(handle.client, launch, handle.pane.local_id)
        started = await services.background.run_detached(
            lambda: services.lifecycle.restart(
                handle, agent, launch, resume=body.resume, discard_draft=body.discard_draft
            )
        )
        services.bus.feed.emit(
            events.AgentRestarted(pane_id=handle.pane.id, kind=launch.kind, name=started.name)
        )
        reply = RestartReply(
            cwd=text(await handle.listing(), "cwd"),
            history_kept=body.resume,
            pane_id=handle.pane.id,
            kind=launch.kind,
            name=started.name,
        )
        return _with_prompt(reply, started)

    @post("/agent/interrupt")
    async def interrupt(self, body: InterruptRequest) -> Interruption:
        """End an agent's turn, and leave it running. 409 unless it is working."""
        handle = await self.services.panes.find(body.pane_id)
        return await self.services.interrupts.interrupt(handle)


def _with_prompt(reply: Reply, started: Started) -> Reply:
    """The reply, with what became of the first prompt."""
    match started.prompt:
        case Delivery(acknowledged=acknowledged):
            return evolve(reply, prompt_sent=True, prompt_acknowledged=acknowledged)
        case WaitingPrompt(state="waiting"):
            return evolve(reply, prompt_waiting=True, prompt_error=WILL_GO)
        case WaitingPrompt(detail=detail):
            return evolve(reply, prompt_error=detail)
    return reply


def _session_of(body: StartRequest) -> str:
    """The session in which the agent is to start. Refuses a request that is unclear about where."""
    targets = [target for target in (body.pane_id, body.split_from, body.workspace_id) if target]
    if len(targets) != 1:
        raise Failure(400, "Give exactly one of pane_id, split_from and workspace_id.")
    if body.pane_id and body.cwd:
        raise Failure(400, "cwd cannot be given for a pane that already exists.")
    return ids.split(targets[0])[0]
