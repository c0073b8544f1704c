"""Everything that the rules may know about one pane, joined from the bus."""

from collections.abc import Mapping

import attrs

from crook.bus import Bus, Status
from crook.bus.facts.git import GitFact, Repo, Unreadable
from crook.bus.facts.herdr import Pane
from crook.bus.facts.routes import NoRoute, Route, RouteKey
from crook.bus.facts.servers import PaneServers
from crook.bus.facts.shells import Shell


@attrs.frozen(kw_only=True)
class Observation:
    pane: Pane
    host: str | None  # The caller host.
    shell: Shell | None = None
    directory: str | None = None
    git: GitFact | None = None  # None until it is read.
    servers: PaneServers | None = None  # None if the ports are not known.
    routes: Mapping[int, Route] = attrs.Factory(dict)  # By port. Missing while being worked out.
    # Facts that are expected in a moment, as opposed to those that cannot be had.
    place_is_loading: bool = False  # The shell, or its directory's repo.
    servers_are_loading: bool = False


def observe(bus: Bus, pane: Pane, host: str | None) -> Observation:
    shell = bus.shell_of(pane)
    directory = bus.directory_of(pane)
    git = bus.repos.get(directory) if directory else None
    if directory and bus.repos.status_of(directory) is Status.UNAVAILABLE:
        git = Unreadable("crook's git observer is restarting.")
    servers = bus.servers.get(pane.id) if shell else None
    routes: dict[int, Route] = {}
    for server in servers.shown if servers and host else ():
        key = RouteKey(pane.id, server.port, host or "")
        if bus.routes.status_of(key) is Status.UNAVAILABLE:
            routes[server.port] = NoRoute("crook's relays are restarting.")
        elif route := bus.routes.get(key):
            routes[server.port] = route

    shell_is_loading = shell is None and bus.shells.status_of(pane.id) is not Status.UNAVAILABLE
    files_are_loading = pane.agent is not None and isinstance(git, Repo) and git.changed is None
    if servers is None:
        servers_are_loading = bool(shell) and bus.servers.status_of(pane.id) is Status.LOADING
    else:
        servers_are_loading = servers.probing or bool(host and len(routes) < len(servers.shown))
    return Observation(
        pane=pane,
        host=host,
        shell=shell,
        directory=directory,
        git=git,
        servers=servers,
        routes=routes,
        place_is_loading=shell_is_loading or bool(directory and git is None) or files_are_loading,
        servers_are_loading=servers_are_loading,
    )
