"""The inputs that several sources share: a pane's shell, agent, repo, pull request and servers."""

from collections.abc import Mapping
from typing import NamedTuple

from crook.actors.projectors.suggestions.observation import Input, Loading, Observation
from crook.bus import Status
from crook.bus.facts.agents import Agent, agent_of
from crook.bus.facts.git import GitFact, Repo, Unreadable
from crook.bus.facts.presence import agent_knowledge
from crook.bus.facts.pulls import Pull, PullFact, PullKey, UnknownPull, pull_key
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


class Unseen(NamedTuple):
    """Herdr lists an agent, and crook cannot say at present whether it is there."""

    reason: str


def _agent(
    seen: Observation, agents: Lookup[str, Agent]
) -> Agent | Unseen | Loading[Agent | Unseen | None] | None:
    match agent_knowledge(agents, seen.pane):
        case Status.LOADING:
            return Loading(Unseen("this pane's agent has not been looked at yet."))
        case Status.UNAVAILABLE:
            return Unseen("crook's agent observer is restarting.")
        case Status.LIVE:
            return agent_of(agents, seen.pane)


# None if the pane has none, whatever Herdr lists.
AGENT = Input[Agent | Unseen | None](
    name="agent", table=lambda bus: bus.agents, read=_agent, holds_row=True
)


def _directory(seen: Observation, shells: Lookup[str, Shell]) -> str | None:
    agent = seen[AGENT]
    moved_to = agent.directory if isinstance(agent, Agent) else None
    return moved_to or directory_of(shells, seen.pane)


# Where its agent works, or else where the pane is. None if it was deleted, or is not known.
DIRECTORY = Input[str | None](
    name="directory", table=lambda bus: bus.shells, read=_directory, needs=[SHELL, AGENT]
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
        isinstance(seen[AGENT], Agent) and isinstance(git, Repo) and git.changed is None
    )
    return Loading(git) if git is None or files_are_unread else git


# None until it is read, and where there is no directory.
REPO = Input[GitFact | None](
    name="repo", table=lambda bus: bus.repos, read=_repo, needs=[AGENT, DIRECTORY], holds_row=True
)


def _pull(
    seen: Observation, pulls: Lookup[PullKey, PullFact]
) -> PullFact | Loading[PullFact | None] | None:
    repo, has_agent = seen[REPO], isinstance(seen[AGENT], Agent)
    if not isinstance(repo, Repo) or not (key := pull_key(repo, has_agent=has_agent)):
        return None
    if pulls.status_of(key) is Status.UNAVAILABLE:
        return UnknownPull("crook's forge observer is restarting.")
    pull = pulls.get(key)
    is_outrun = isinstance(pull, Pull) and pull.local_head != repo.head  # By a commit just made.
    return Loading(None) if pull is None or is_outrun else pull


# None until it is looked up, and for a branch that is not followed.
PULL = Input[PullFact | None](
    name="pull", table=lambda bus: bus.pulls, read=_pull, needs=[AGENT, REPO], holds_row=True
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
