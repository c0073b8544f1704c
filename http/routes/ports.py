"""/ports and /preview."""

import re

from quart import Blueprint, Response, request

from crook.actors.adapters.herdr import ids
from crook.actors.projectors.suggestions.sources.servers import NO_CALLER_HOST, direct_url
from crook.actors.support.json_objects import Json
from crook.bus.facts.routes import RouteKey
from crook.bus.facts.servers import Surveyed
from crook.http.server.services import Services
from crook.http.server.wire import Body, Failure, caller_host, credential, reply


def _row(surveyed: Surveyed, host: str | None) -> Json:
    server, pane = surveyed
    optional = {
        "pane": pane and pane.id,
        "agent": pane and pane.agent and pane.agent.kind,
        "url": direct_url(server, host),
    }
    return {
        "port": server.port,
        "bind": server.bind,
        "pid": server.pid,
        "proc": server.process,
        "loopback": server.loopback,
        **{key: value for key, value in optional.items() if value},
    }


def blueprint(services: Services) -> Blueprint:
    routes = Blueprint("ports", __name__)

    @routes.get("/ports")
    async def ports() -> Response:
        pane = ids.canonical(request.args.get("pane", "")) or None
        await services.freshness.ensure([pane] if pane else None, new_snapshot=pane is None)
        host = caller_host(services, request)
        return reply({"ports": [_row(found, host) for found in await services.ports.survey(pane)]})

    @routes.post("/preview")
    async def preview() -> Response:
        body = await Body.read()
        port = str(body.values.get("port"))  # A chip gives it as a string.
        if not (port.isascii() and port.isdigit() and len(port) <= 5 and 0 < int(port) < 65536):
            raise Failure(400, "port must be a number from 1 to 65535.")
        if not re.fullmatch(r"(https?://[!-~]{1,500})?", page_url := body.text("page_url")):
            raise Failure(400, "page_url must be the URL of crook's own page.")
        pane = await services.herdr.find_pane(body.required("pane"))
        if (host := caller_host(services, request)) is None:
            raise Failure(409, NO_CALLER_HOST)
        await services.freshness.ensure([pane.id], new_sample=True)
        key = RouteKey(pane.id, int(port), host)
        url = await services.relays.preview(key, credential(), page_url=page_url)
        if url is None:
            raise Failure(404, f"Pane {pane.id} has no server on port {port}.")
        return reply({"url": url})

    return routes
