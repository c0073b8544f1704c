"""/ports and /preview."""

import re

from quart import request

from crook.actors.adapters.herdr import ids
from crook.actors.projectors.suggestions.inputs import AGENT, SERVERS
from crook.actors.projectors.suggestions.sources.servers import NO_CALLER_HOST, direct_url
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape
from crook.bus import Bus
from crook.bus.facts.routes import RouteKey
from crook.bus.facts.servers import Surveyed
from crook.http.server.routing import Resource, get, post
from crook.http.server.services import Identity
from crook.http.server.wire import Failure, caller_host, credential


@shape
class PortsQuery:
    """Names a pane, or none for the whole machine."""

    pane: str = ""


@shape
class Port:
    """A listener that speaks HTTP. `url` is there if the caller can reach it directly.

    While crook itself speaks HTTPS, a server that does not has no `url`.
    """

    port: int
    bind: str
    pid: int
    proc: str
    loopback: bool
    pane: Omittable[str] = OMITTED
    agent: Omittable[str] = OMITTED
    url: Omittable[str] = OMITTED


@shape
class Ports:
    """The web servers that were found."""

    ports: list[Port]


@shape
class PreviewRequest:
    """A pane's server. `port` may be a string, as a chip gives it. `page_url` is crook's page."""

    port: int | str
    page_url: str = ""
    pane: str


@shape
class Preview:
    """A link that holds the caller's grant."""

    url: str


class PortRoutes(Resource):
    """Finding web servers, and relaying to them."""

    @get("/ports")
    async def ports(self, query: PortsQuery) -> Ports:
        """The web servers of a pane, or of the machine."""
        services, pane = self.services, ids.canonical(query.pane) or None
        await services.freshness.ensure(
            [pane] if pane else None, needs=[AGENT, SERVERS], new_snapshot=pane is None
        )
        host = caller_host(services, request)
        surveyed = await services.ports.survey(pane)
        return Ports(ports=[_port(services.bus, services.identity, one, host) for one in surveyed])

    @post("/preview")
    async def preview(self, body: PreviewRequest) -> Preview:
        """A relayed link to a pane's server."""
        services, port = self.services, str(body.port)
        if not (re.fullmatch(r"[0-9]{1,5}", port) and 0 < int(port) < 65536):
            raise Failure(400, "port must be a number from 1 to 65535.")
        if not re.fullmatch(r"(https?://[!-~]{1,500})?", body.page_url):
            raise Failure(400, "page_url must be the URL of crook's own page.")
        pane = await services.herdr.find_pane(body.pane)
        if (host := caller_host(services, request)) is None:
            raise Failure(409, NO_CALLER_HOST)
        await services.freshness.ensure([pane.id], needs=[SERVERS], new_sample=True)
        key = RouteKey(pane.id, int(port), host)
        url = await services.relays.preview(key, credential(), page_url=body.page_url)
        if url is None:
            raise Failure(404, f"Pane {pane.id} has no server on port {port}.")
        return Preview(url=url)


def _port(bus: Bus, identity: Identity, surveyed: Surveyed, host: str | None) -> Port:
    server, pane = surveyed
    agent = bus.agent_of(pane) if pane else None
    site = bus.tailnet_site()
    needs_https = identity.tls or bool(site and host and site.is_named(host))
    return Port(
        port=server.port,
        bind=server.bind,
        pid=server.pid,
        proc=server.process,
        loopback=server.loopback,
        pane=omit_empty(pane.id if pane else None),
        agent=omit_empty(agent.kind if agent else None),
        url=omit_empty(direct_url(server, host) if server.tls or not needs_https else None),
    )
