"""/agent-state, /approve, /agent-mode/cycle and /timeline."""

from quart import Blueprint, Response, request

from crook.actors.adapters.herdr import ids
from crook.actors.services.control.approval import Answer
from crook.actors.services.control.state import cycle_mode
from crook.http.server.services import Services
from crook.http.server.wire import Body, Failure, argument, number, reply

TIMELINE_DEFAULT, TIMELINE_MOST = 100, 500


def blueprint(services: Services) -> Blueprint:
    routes = Blueprint("questions", __name__)

    @routes.get("/agent-state")
    async def state() -> Response:
        return reply(await services.states.read(argument(request, "pane")))

    @routes.post("/approve")
    async def approve() -> Response:
        body = await Body.read()
        if (seq := body.integer("seq")) is None:
            raise Failure(400, "The body needs seq.")
        answer = Answer(
            pane_id=body.required("agent"),
            seq=seq,
            fingerprint=body.text("fingerprint"),
            option=body.text("option"),
        )
        reason = await services.approvals.apply(answer)
        return reply({"ok": True, "applied": not reason, **({"reason": reason} if reason else {})})

    @routes.post("/agent-mode/cycle")
    async def cycle() -> Response:
        handle = await services.panes.find((await Body.read()).required("pane"))
        mode = await cycle_mode(services.panes, handle, await handle.running_agent())
        services.bus.feed.emit(
            "mode_cycled", {"pane": handle.pane.id, "permission_mode": mode or ""}
        )
        return reply({"ok": True, "cycled": True, **({"permission_mode": mode} if mode else {})})

    @routes.get("/timeline")
    async def timeline() -> Response:
        if (limit := number("limit", TIMELINE_DEFAULT)) < 1 or limit % 1:
            raise Failure(400, "limit must be a positive integer.")
        limit, pane = min(int(limit), TIMELINE_MOST), ids.canonical(request.args.get("pane", ""))
        return reply(
            {"limit": limit, "entries": await services.timeline.entries(pane or None, limit)}
        )

    return routes
