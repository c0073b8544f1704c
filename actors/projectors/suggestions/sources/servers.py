"""The sources that depend on a pane's servers."""

from crook.actors.projectors.suggestions.inputs import ROUTES, SERVERS
from crook.actors.projectors.suggestions.observation import Observation
from crook.actors.projectors.suggestions.rules import source
from crook.bus.facts.routes import Direct, NoPage, NoRoute, Relayed, Route
from crook.bus.facts.rows import Action, Chip
from crook.bus.facts.servers import Server
from crook.relay import hosts

NO_CALLER_HOST = (
    "crook knows only a loopback name for this machine. "
    "Reach it by its tailnet name, or set public_url, to get a link."
)


def direct_url(server: Server, host: str | None) -> str | None:
    """The server's own URL for this caller. Never a loopback one, which would mean the phone."""
    address = host if server.wildcard else server.bind
    if address is None or hosts.is_loopback(address):
        return None
    return hosts.origin(address, server.port, tls=server.tls)


def server_chip(server: Server, host: str | None, route: Route | None) -> Chip | None:
    """One server's chip. None while its route is worked out, so that no note flashes first."""
    if (host is not None and route is None) or isinstance(route, NoPage):
        return None
    port = str(server.port)
    subject = server.process or "The server"
    url = direct_url(server, host)

    def detail(state: str) -> str:
        return f"{server.process} · {state}" if server.process else state

    if isinstance(route, Relayed):
        note = f"{subject} {route.why}, so crook forwards to port {port}, hot reload included."
        params = {"url": route.origin, "port": port, "note": note}
        return Chip(f"Open :{port}", detail("serving"), Action.OPEN_URL, params, route.relay_id)
    if url and (route is None or isinstance(route, Direct)):
        params = {"url": url, "port": port}
        return Chip(f"Open :{port}", detail("serving"), Action.OPEN_URL, params)

    no_relay = route.reason if isinstance(route, NoRoute) else NO_CALLER_HOST
    if server.loopback:
        state = "only this computer can open it"
        note = (
            f"{subject} listens on port {port} on {server.dial} only, so a phone needs "
            f"crook to forward to it.\n\n{no_relay}"
        )
        if isinstance(route, NoRoute):  # Only here is a wide bind better than what there is.
            note += (
                f"\n\nBound to 0.0.0.0 it would get a direct link, if it accepts the name {host}. "
                "That also opens it to everyone on this machine's networks."
            )
    else:
        state = "this device cannot reach it"
        note = f"{subject} listens on port {port}, but there is no link that works.\n\n{no_relay}"
    params = {"port": port, "note": note} | ({"scheme": "https"} if server.tls else {})
    return Chip(f":{port} is local-only", detail(state), Action.SHOW_NOTE, params)


def _is_direct(chip: Chip) -> bool:
    return chip.action is Action.OPEN_URL and chip.relay_id is None


def _server_chips(seen: Observation, *, direct: bool, otherwise: str) -> list[Chip] | str:
    """The chips with a direct link, or else all the others."""
    if (servers := seen[SERVERS]) is None:
        return "this pane's ports are not known."
    shown, routes = servers.shown, seen[ROUTES]
    chips = (server_chip(server, seen.host, routes.get(server.port)) for server in shown)
    if wanted := [chip for chip in chips if chip and _is_direct(chip) == direct]:
        return wanted
    if seen.is_loading(ROUTES):
        return "a server in this pane is being checked."
    if servers.servers and all(isinstance(routes.get(server.port), NoPage) for server in shown):
        return "this pane's server takes WebSockets only."
    if len(shown) < len(servers.servers):
        return f"{len(shown)} other servers in this pane come first."
    return otherwise if shown else "nothing in this pane serves a page."


@source("dev_server", rank=25, refusal="No direct link", inputs=[SERVERS, ROUTES])
def dev_server(seen: Observation) -> list[Chip] | str:
    return _server_chips(
        seen, direct=True, otherwise="no server in this pane can be reached directly."
    )


@source("dev_server_local", rank=15, refusal="No local server", inputs=[SERVERS, ROUTES])
def dev_server_local(seen: Observation) -> list[Chip] | str:
    return _server_chips(
        seen, direct=False, otherwise="this pane's servers can be reached directly."
    )
