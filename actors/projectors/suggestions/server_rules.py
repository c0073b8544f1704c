"""The two sources that depend on a pane's servers."""

from crook.actors.projectors.suggestions.chips import Action, Chip, Kind
from crook.actors.projectors.suggestions.observation import Observation
from crook.bus.facts.routes import Direct, NoPage, NoRoute, Relayed, Route
from crook.bus.facts.servers import Server
from crook.relay import hosts

NO_CALLER_HOST = (
    "crook knows only a loopback name for this machine. "
    "Reach it by its tailnet name, or set public_url, to get a link."
)
RESTART_ADVICE = "Restart it with --host, or with its host set to 0.0.0.0,"


def direct_url(server: Server, host: str | None) -> str | None:
    """Never a loopback URL: on a phone that would be the phone."""
    address = host if server.wildcard else server.bind
    if address is None or hosts.is_loopback(address):
        return None
    return hosts.origin(address, server.port, tls=server.tls)


def server_chip(server: Server, host: str | None, route: Route | None) -> Chip | None:
    """None while the route is being worked out, so that no note flashes before the link."""
    if (host is not None and route is None) or isinstance(route, NoPage):
        return None
    port = str(server.port)
    subject = server.process or "The server"
    url = direct_url(server, host)

    def detail(state: str) -> str:
        return f"{server.process} · {state}" if server.process else state

    if isinstance(route, Relayed):
        note = f"{subject} {route.why}, so crook forwards to port {port}, hot reload included."
        if server.loopback:
            note += f"\n\n{RESTART_ADVICE} to remove that hop."
        params = {"url": route.origin, "port": port, "note": note}
        label, relayed = f"Open :{port}", detail("via the bridge")
        return Chip(Kind.DEV_SERVER_LOCAL, label, relayed, Action.OPEN_URL, params, route.relay_id)
    if url and (route is None or isinstance(route, Direct)):
        params = {"url": url, "port": port}
        return Chip(Kind.DEV_SERVER, f"Open :{port}", detail("serving"), Action.OPEN_URL, params)

    no_relay = route.reason if isinstance(route, NoRoute) else NO_CALLER_HOST
    if server.loopback:
        state = "bound to localhost"
        note = (
            f"{subject} listens on port {port} on {server.dial} only, so a phone cannot reach it. "
            f"{no_relay}\n\n{RESTART_ADVICE} to get a direct link."
        )
    else:
        state = "no link from here"
        note = f"{subject} listens on port {port}, but there is no link that works.\n\n{no_relay}"
    params = {"port": port, "note": note}
    return Chip(
        Kind.DEV_SERVER_LOCAL, f":{port} is local-only", detail(state), Action.SHOW_NOTE, params
    )


def _of_kind(seen: Observation, kind: Kind, otherwise: str) -> list[Chip] | str:
    if seen.servers is None:
        return "this pane's ports are not known."
    shown = seen.servers.shown
    chips = (server_chip(server, seen.host, seen.routes.get(server.port)) for server in shown)
    if of_kind := [chip for chip in chips if chip and chip.kind is kind]:
        return of_kind
    if seen.servers_are_loading:
        return "a server in this pane is being checked."
    if shown and all(isinstance(seen.routes.get(server.port), NoPage) for server in shown):
        return "this pane's server takes WebSockets only."
    if len(shown) < len(seen.servers.servers):
        return f"{len(shown)} other servers in this pane come first."
    return otherwise if shown else "nothing in this pane serves a page."


def dev_server(seen: Observation) -> list[Chip] | str:
    return _of_kind(seen, Kind.DEV_SERVER, "no server in this pane can be reached directly.")


def dev_server_local(seen: Observation) -> list[Chip] | str:
    return _of_kind(seen, Kind.DEV_SERVER_LOCAL, "this pane's servers can be reached directly.")
