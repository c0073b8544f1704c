"""The inputs that several sources share: a pane's shell, directory, repo, servers and routes."""

from collections.abc import Mapping

from crook.actors.projectors.suggestions.observation import Input, Loading, Observation
from crook.bus import Status
from crook.bus.facts.git import GitFact, Repo, Unreadable
from crook.bus.facts.routes import NoRoute, Route, RouteKey
from crook.bus.facts.servers import PaneServers
from crook.bus.facts.shells import Shell, directory_of, shell_of
from crook.bus.table import Lookup


def _shell(seen: Observation, shells: Lookup[str, Shell]) -> Shell | Loading[Shell | None] | None:
    shell = shell_of(shells, seen.pane)
    if shell is None and shells.status_of(seen.pane.id) is not Status.UNAVAILABLE:
        return Loading(None)
    return shell


# None if crook cannot see it.
SHELL = Input[Shell | None](name="shell", table=lambda bus: bus.shells, read=_shell, holds_row=True)

# None if it was deleted, or is not known.
DIRECTORY = Input[str | None](
    name="directory",
    table=lambda bus: bus.shells,
    read=lambda seen, shells: directory_of(shells, seen.pane),
    needs=[SHELL],
)


def _repo(
    seen: Observation, repos: Lookup[str, GitFact]
) -> GitFact | Loading[GitFact | None] | None:
    if (directory := seen[DIRECTORY]) is None:
        return None
    if repos.status_of(directory) is Status.UNAVAILABLE:
        return Unreadable("crook's git observer is restarting.")
    git = repos.get(directory)
    files_are_unread = (
        seen.pane.listed is not None and isinstance(git, Repo) and git.changed is None
    )
    return Loading(git) if git is None or files_are_unread else git


# None until it is read, and where there is no directory.
REPO = Input[GitFact | None](
    name="repo", table=lambda bus: bus.repos, read=_repo, needs=[DIRECTORY], holds_row=True
)


def _servers(
    seen: Observation, servers: Lookup[str, PaneServers]
) -> PaneServers | Loading[PaneServers | None] | None:
    if seen[SHELL] is None:
        return None
    if (found := servers.get(seen.pane.id)) is None:
        return Loading(None) if servers.status_of(seen.pane.id) is Status.LOADING else None
    return Loading(found) if found.probing else found


# None if the pane's ports are not known.
SERVERS = Input[PaneServers | None](
    name="servers", table=lambda bus: bus.servers, read=_servers, needs=[SHELL]
)


def _routes(
    seen: Observation, routes: Lookup[RouteKey, Route]
) -> Mapping[int, Route] | Loading[Mapping[int, Route]]:
    shown = servers.shown if (servers := seen[SERVERS]) else ()
    if not shown or (host := seen.host) is None:
        return {}
    found: dict[int, Route] = {}
    for server in shown:
        key = RouteKey(seen.pane.id, server.port, host)
        if routes.status_of(key) is Status.UNAVAILABLE:
            found[server.port] = NoRoute("crook's relays are restarting.")
        elif route := routes.get(key):
            found[server.port] = route
    return found if len(found) == len(shown) else Loading(found)


# By port. One is missing while it is being worked out.
ROUTES = Input[Mapping[int, Route]](
    name="routes", table=lambda bus: bus.routes, read=_routes, needs=[SERVERS]
)
