"""From a page's URL to its project, and to the agents that work in it."""

import contextlib
import os
import re
import urllib.parse
from typing import Any

import attrs

from crook.actors.adapters.addresses import CannotRelay, local_address
from crook.actors.adapters.git.location import find_repo_root
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.support.json_objects import Json
from crook.actors.support.threads import in_thread
from crook.bus import Bus
from crook.bus.facts.herdr import Pane
from crook.bus.facts.servers import Server
from crook.bus.facts.shells import ShellId
from crook.relay import hosts

DIFF = "diff:"  # With a pane's id, the URL of that pane's diff.


@attrs.frozen(kw_only=True)
class Project:
    directory: str
    scope: str  # Its work tree's root, or outside git the directory itself.
    pane: str  # Whose server or diff it is.
    origin: str  # The server's own, on localhost. Empty for a diff.


def scope_of(directory: str) -> str:
    """Reads the disk."""
    return os.path.realpath(find_repo_root(directory) or directory)


def is_within(directory: str, scope: str) -> bool:
    """Top levels are compared, so a work tree nested under the scope is outside it."""
    if find_repo_root(directory) or find_repo_root(scope):
        return scope_of(directory) == scope
    return os.path.commonpath([os.path.realpath(directory), scope]) == scope


def localised(value: Any, url: str, project: Project) -> Any:
    """A review in which the page's origin is the server's own, and no grant is left."""
    parts = urllib.parse.urlsplit(url)
    if isinstance(value, str) and project.origin:
        local = value.replace(f"{parts.scheme}://{parts.netloc}", project.origin)
        return re.sub(r"[?&]crook_preview=\w*", "", local)
    if isinstance(value, list):
        return [localised(item, url, project) for item in value]
    if isinstance(value, dict):
        return {key: localised(item, url, project) for key, item in value.items()}
    return value


@attrs.frozen
class Targets:
    bus: Bus
    processes: ProcessTable

    async def project_of(self, url: str) -> Project | None:
        if url.startswith(DIFF):
            pane = self.bus.panes.get(url.removeprefix(DIFF))
            if pane is None or (directory := self.bus.directory_of(pane)) is None:
                return None
            scope = await in_thread(lambda: scope_of(directory))
            return Project(directory=scope, scope=scope, pane=pane.id, origin="")
        if (found := await self._server_at(url)) is None:
            return None
        pane_id, server = found
        if (cwd := self.processes.cwd(server.pid)) is None:
            return None
        origin = hosts.origin("localhost", server.port, tls=server.tls)
        return Project(
            directory=cwd, scope=await in_thread(lambda: scope_of(cwd)), pane=pane_id, origin=origin
        )

    async def _server_at(self, url: str) -> tuple[str, Server] | None:
        try:
            parts = urllib.parse.urlsplit(url)
            host, port = (
                hosts.host_of(parts.netloc),
                parts.port or {"https": 443}.get(parts.scheme, 80),
            )
        except ValueError:
            return None
        if host is None or parts.scheme not in ("http", "https"):
            return None
        servers = [(pane, s) for pane, fact in self.bus.servers.items() for s in fact.servers]
        if not hosts.is_loopback(host):
            with contextlib.suppress(CannotRelay):  # That port is another machine's.
                address = await local_address(host, None)
                relays = self.bus.relays.values()
                if relay := next(
                    (r for r in relays if (r.address, r.port) == (address, port)), None
                ):
                    owned = (
                        p
                        for p, shell in self.bus.shells.items()
                        if ShellId.of(shell) == relay.owner
                    )
                    pane_id = next(owned, None)
                    return next(
                        ((p, s) for p, s in servers if (p, s.port) == (pane_id, relay.server_port)),
                        None,
                    )
                return next(((p, s) for p, s in servers if s.port == port and not s.loopback), None)
            return None
        on_port = [(pane, server) for pane, server in servers if server.port == port]
        exact = [(pane, server) for pane, server in on_port if host in server.binds] or on_port
        return exact[0] if len(exact) == 1 else None

    async def is_in_scope(self, pane: Pane, scope: str) -> bool:
        directory = self.bus.directory_of(pane)
        return bool(
            pane.agent and directory and await in_thread(lambda: is_within(directory, scope))
        )

    async def candidates(self, project: Project) -> list[Json]:
        """First the one that started the server, then the one in focus, then the latest active."""
        focused = {
            p["pane_id"]
            for s in self.bus.snapshots.values()
            for p in s["panes"]
            if p.get("focused")
        }
        found: list[Json] = [
            {
                "paneId": pane.id,
                "workspaceId": pane.workspace,
                "label": pane.title or pane.id,
                "agent": pane.agent.kind,
                "status": pane.agent.status,
                "cwd": self.bus.directory_of(pane),
                "focused": pane.id in focused,
                "lastActiveSeq": pane.agent.seq,
            }
            for pane in list(self.bus.panes.values())
            if pane.agent and await self.is_in_scope(pane, project.scope)
        ]
        return sorted(
            found,
            key=lambda t: (t["paneId"] != project.pane, not t["focused"], -t["lastActiveSeq"]),
        )
