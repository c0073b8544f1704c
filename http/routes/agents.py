"""/send, /prompt, and starting and stopping agents."""

from quart import Blueprint, Response

from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import HerdrError, Refused
from crook.actors.adapters.herdr.snapshot import text
from crook.actors.services.control import agents, layout
from crook.actors.services.control.input import send_key, send_prompt, send_text
from crook.actors.support.errors import Conflict, UnknownPane
from crook.http.server.bodies import new_pane
from crook.http.server.services import Services
from crook.http.server.wire import ANY_METHOD, Body, Failure, reply

OK = {"ok": True}
TARGETS = ("pane_id", "split_from", "workspace_id")


def _launch(body: Body, kind: str, name: str) -> agents.Launch:
    timeout = body.integer("timeout_ms") or 0
    return agents.Launch(kind=kind, name=name, prompt=body.text("prompt"), timeout_ms=timeout)


def blueprint(services: Services) -> Blueprint:
    routes = Blueprint("agents", __name__)
    panes, feed = services.panes, services.bus.feed

    @routes.route("/send", methods=ANY_METHOD)
    async def send() -> Response:
        body = await Body.read()
        pane_id, key, typed = body.required("pane"), body.text("key"), body.text("text")
        if not key and not typed:
            raise Failure(400, "The body needs text or key.")
        await services.herdr.client(ids.split(pane_id)[0])
        try:
            handle = await panes.find(pane_id)
        except UnknownPane as error:
            raise Failure(502, str(error)) from None  # As gothalo does, on this route alone.
        await (send_key(panes, handle, key) if key else send_text(panes, handle, typed))
        return reply(OK)

    @routes.post("/prompt")
    async def prompt() -> Response:
        body = await Body.read()
        pane_id, typed = body.required("pane"), body.required("text")
        await send_prompt(panes, await panes.find(pane_id), typed)
        return reply(OK)

    @routes.get("/agents/available")
    async def available() -> Response:
        return reply(await agents.available(await services.herdr.any_client()))

    @routes.post("/agent/start")
    async def start() -> Response:
        body = await Body.read()
        launch = _launch(body, body.required("kind"), body.text("name"))
        targets, pane_id = list(filter(None, map(body.text, TARGETS))), body.text("pane_id")
        if len(targets) != 1:
            raise Failure(400, "Give exactly one of pane_id, split_from and workspace_id.")
        if pane_id and body.text("cwd"):
            raise Failure(400, "cwd cannot be given for a pane that already exists.")
        await agents.check_launch(await services.herdr.client(ids.split(targets[0])[0]), launch)
        if pane_id:
            handle = await panes.find(pane_id)
        else:
            handle = await layout.open_pane(services.bus, panes, new_pane(body))
        try:
            outcome = await services.background.run_detached(
                lambda: agents.start(panes, handle, launch, wait_for_shell=not pane_id)
            )
        except (Conflict, HerdrError) as error:
            if pane_id:
                raise
            reason = f"{error}." if isinstance(error, Refused) else str(error)
            status = 409 if isinstance(error, Conflict) else 502
            raise Failure(status, f"{reason} Pane {handle.pane.id} was left open.") from None
        started = {"kind": launch.kind, "name": outcome["name"], "created_pane": not pane_id}
        feed.emit("agent_started", {"pane_id": handle.pane.id, **started})
        return reply({**await layout.where_is(handle), **started, **outcome})

    @routes.post("/agent/stop")
    async def stop() -> Response:
        handle = await panes.find((await Body.read()).required("pane_id"))
        stopped = {"pane_id": handle.pane.id, "kind": text(await handle.running_agent(), "agent")}
        await agents.stop(panes, handle)
        feed.emit("agent_stopped", stopped)
        return reply({"stopped": True, **stopped})

    @routes.post("/agent/restart")
    async def restart() -> Response:
        body = await Body.read()
        handle = await panes.find(body.required("pane_id"))
        agent = await handle.running_agent()
        launch = _launch(body, text(agent, "agent"), text(agent, "name"))
        await agents.check_launch(handle.client, launch)
        outcome = await services.background.run_detached(
            lambda: agents.restart(panes, handle, launch)
        )
        who = {"pane_id": handle.pane.id, "kind": launch.kind, "name": outcome["name"]}
        feed.emit("agent_restarted", who)
        fresh = {"restarted": True, "cwd": text(agent, "cwd"), "history_kept": False}
        return reply({**fresh, **who, **outcome})

    return routes
