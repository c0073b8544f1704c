"""From a page's URL to its project, and to the agents that work in it."""

import contextlib
import os
import re
import urllib.parse
from collections.abc import Mapping
from typing import Any, TypeVar, cast

import attrs
import msgspec
import trio

from crook.actors.adapters.addresses import CannotRelay, local_address
from crook.actors.adapters.git.location import find_repo_root, tree_of
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.reactors.reviews.review import Review
from crook.actors.reactors.reviews.salvage import salvage
from crook.actors.reactors.reviews.source_paths import with_tree_paths
from crook.actors.services.places import place_of
from crook.actors.support.shapes import evolve, shape
from crook.actors.support.threads import DiskTimeout, in_thread
from crook.bus import Bus
from crook.bus.facts.herdr import Pane
from crook.bus.facts.routes import OpenRelay
from crook.bus.facts.servers import Server
from crook.bus.facts.shells import ShellId
from crook.relay import hosts

T = TypeVar("T")

DIFF = "diff:"  # With a pane's id, the URL of that pane's diff.
DISK_DEADLINE = 3.0
DEFAULT_PORTS = {"http": 80, "https": 443}


@attrs.frozen(kw_only=True)
class Project:
    """What a reviewed page or diff belongs to."""

    directory: str
    scope: str  # Its work tree's root, or outside git the directory itself.
    pane: str  # Whose server or diff it is.
    origin: str  # The server's own, on localhost. Empty for a diff.
    # A draft may span several servers of its tree. This is where each ran, by its port.
    directories: Mapping[str, str] = attrs.Factory(dict)

    @property
    def subject(self) -> str:
        """What its agent is told that a review is of."""
        if not self.origin:
            return "your changes"
        return self.origin if self.directories.keys() <= {port_of(self.origin)} else "your app"

    def directory_of(self, page_url: str) -> str:
        return self.directories.get(port_of(page_url), self.directory)


@shape
class ReviewTarget:
    """An agent that a review may be sent to. Outside git, `repo` and `branch` are empty."""

    paneId: str
    workspaceId: str
    label: str
    agent: str
    status: str
    cwd: str
    focused: bool
    lastActiveSeq: int
    repo: str
    branch: str


def is_within(directory: str, scope: str) -> bool:
    """Whether a directory lies in a scope, and not in a work tree nested there. Reads the disk."""
    if (tree := tree_of(directory)) == scope:
        return True
    # A project's folder may lie inside a repo that is no project, such as one of dotfiles.
    if (find_repo_root(directory) or find_repo_root(scope)) and tree != tree_of(scope):
        return False
    return os.path.commonpath([os.path.realpath(directory), scope]) == scope


def with_origin(part: T, old: str, new: str) -> T:
    """A part of a review with one origin in place of another, and with no grant left."""
    origin = re.compile(f"{re.escape(old)}(?![0-9])")

    def rewrite(value: Any) -> Any:
        if isinstance(value, str):
            return re.sub(r"[?&]crook_preview=\w*", "", origin.sub(lambda _: new, value))
        if isinstance(value, list):
            return list(map(rewrite, value))
        if isinstance(value, dict):
            return {key: rewrite(item) for key, item in value.items()}
        return value

    # The new origin may be the longer one, and take a text past its limit.
    return cast(T, salvage(rewrite(msgspec.to_builtins(part)), type(part)))


async def localised(review: Review, project: Project) -> Review:
    """The review with the server's own origin in place of the page's, and with no grant left."""
    if not project.origin:
        return review
    parts = urllib.parse.urlsplit(review.url)
    origins = f"{parts.scheme}://{parts.netloc}", project.origin

    def rewrite_all() -> Review:  # By the selection, so that no one step holds the GIL for long.
        selections = [with_origin(selection, *origins) for selection in review.selections]
        return evolve(with_origin(evolve(review, selections=[]), *origins), selections=selections)

    return await trio.to_thread.run_sync(rewrite_all)


async def with_sources_found(review: Review, project: Project) -> Review:
    """As `with_tree_paths`, with each selection looked up from its own server's directory."""
    directories = [project.directory_of(one.pageUrl or "") for one in review.selections]
    found = {one: await with_tree_paths(review, one, project.scope) for one in set(directories)}
    selections = [found[one].selections[at] for at, one in enumerate(directories)]
    return evolve(review, selections=selections)


@attrs.frozen
class Targets:
    """Finds the project behind a URL, and the agents that may be sent a review of it."""

    bus: Bus
    processes: ProcessTable

    async def project_of(self, url: str) -> Project | None:
        """The project that serves this URL or has this diff, if a pane's does."""
        if url.startswith(DIFF):
            pane = self.bus.panes.get(url.removeprefix(DIFF))
            if pane is None or (directory := self.bus.directory_of(pane)) is None:
                return None
            return await self.project_at(directory, pane.id)
        if (found := await self._server_at(url)) is None:
            return None
        pane_id, server = found
        if (cwd := await in_thread(lambda: self.processes.cwd(server.pid), key=server.pid)) is None:
            return None
        scope = await in_thread(lambda: tree_of(cwd), key=cwd)
        origin = hosts.origin("localhost", server.port, tls=server.tls)
        return Project(directory=cwd, scope=scope, pane=pane_id, origin=origin)

    async def project_at(self, directory: str, pane_id: str = "") -> Project:
        """The project whose diff is shown in a directory."""
        scope = await in_thread(lambda: tree_of(directory), key=directory)
        return Project(directory=scope, scope=scope, pane=pane_id, origin="")

    def project_in(self, tree: str, url: str, directories: Mapping[str, str]) -> Project:
        """The project of a page that this work tree served. Its server may have gone."""
        _, port = _host_and_port(url) or ("", 0)
        panes = sorted(
            (server.port != port, pane)
            for pane, fact in self.bus.servers.items()
            for server in fact.servers
            if server.tree == tree
        )
        origin = hosts.origin("localhost", port, tls=url.startswith("https:")) if port else ""
        pane = panes[0][1] if panes else ""
        directory = directories.get(str(port), tree)
        return Project(
            directory=directory, scope=tree, pane=pane, origin=origin, directories=directories
        )

    async def _server_at(self, url: str) -> tuple[str, Server] | None:
        """The pane and the server that a local, direct or relayed URL leads to."""
        if (place := _host_and_port(url)) is None:
            return None
        host, port = place
        servers = [(pane, s) for pane, fact in self.bus.servers.items() for s in fact.servers]
        if hosts.is_loopback(host):
            on_port = [(pane, server) for pane, server in servers if server.port == port]
            exact = [(pane, server) for pane, server in on_port if host in server.binds] or on_port
            return exact[0] if len(exact) == 1 else None
        try:
            address = await local_address(host, None)
        except CannotRelay:  # That port is another machine's.
            return None
        for relay in self.bus.relays.values():
            if (relay.address, relay.port) == (address, port):
                return self._behind(relay)
        return next(((p, s) for p, s in servers if s.port == port and not s.loopback), None)

    def _behind(self, relay: OpenRelay) -> tuple[str, Server] | None:
        for pane_id, shell in self.bus.shells.items():
            if ShellId.of(shell) == relay.owner and (fact := self.bus.servers.get(pane_id)):
                server = fact.on_port(relay.server_port)
                return (pane_id, server) if server else None
        return None

    async def is_in_scope(self, pane: Pane, scope: str) -> bool:
        """Whether the pane has an agent that works in this scope. Raises DiskTimeout."""
        if self.bus.agent_of(pane) is None or not (directory := self.bus.directory_of(pane)):
            return False
        return await in_thread(
            lambda: is_within(directory, scope), key=directory, within=DISK_DEADLINE
        )

    async def _panes_in(self, scope: str) -> list[Pane]:
        """Those whose agents are known to work in this scope. One on a hung mount is left out."""
        panes, inside = list(self.bus.panes.values()), set()

        async def check(pane: Pane) -> None:
            with contextlib.suppress(DiskTimeout):
                if await self.is_in_scope(pane, scope):
                    inside.add(pane.id)

        async with trio.open_nursery() as nursery:
            for pane in panes:
                nursery.start_soon(check, pane)
        return [pane for pane in panes if pane.id in inside]

    async def candidates(self, project: Project) -> list[ReviewTarget]:
        """The project's agents: the one that started the server, the focused one, the latest."""
        focused = {
            record["pane_id"]
            for snapshot in self.bus.snapshots.values()
            for record in snapshot["panes"]
            if record.get("focused")
        }
        found = []
        for pane in await self._panes_in(project.scope):
            if (agent := self.bus.agent_of(pane)) is None:
                continue
            place = place_of(self.bus, pane)
            target = ReviewTarget(
                paneId=pane.id,
                workspaceId=pane.workspace,
                label=pane.title or pane.id,
                agent=agent.kind,
                status=agent.status,
                cwd=place.directory,
                focused=pane.id in focused,
                lastActiveSeq=agent.seq,
                repo=place.repo,
                branch=place.branch,
            )
            found.append(target)
        return sorted(
            found, key=lambda one: (one.paneId != project.pane, not one.focused, -one.lastActiveSeq)
        )


def port_of(url: str) -> str:
    """Empty unless it is an HTTP or HTTPS URL."""
    place = _host_and_port(url)
    return str(place[1]) if place else ""


def is_local(url: str) -> bool:
    """Whether it is an HTTP or HTTPS URL on loopback, as a server's own is."""
    place = _host_and_port(url)
    return place is not None and hosts.is_loopback(place[0])


def _host_and_port(url: str) -> tuple[str, int] | None:
    """Of an HTTP or HTTPS URL. None for any other text."""
    with contextlib.suppress(ValueError):
        parts = urllib.parse.urlsplit(url)
        if parts.scheme in DEFAULT_PORTS and (host := hosts.host_of(parts.netloc)):
            return host, parts.port or DEFAULT_PORTS[parts.scheme]
    return None
