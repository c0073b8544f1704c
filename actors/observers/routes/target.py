"""The server behind a relay: whatever one pane's shell has listening on one port, in one tree."""

import os
from collections.abc import Iterator
from typing import NamedTuple

import attrs
import trio

from crook.actors.adapters.system.listeners import ListenerTable
from crook.bus import Bus, wait_until
from crook.bus.facts.servers import Server
from crook.bus.facts.shells import ShellId
from crook.bus.ticker import Ticker
from crook.relay.dial import dial

RESTART_WAIT = 2.0
START_UP_WAIT = 5.0  # For crook's first look at the panes, after which a missing server is gone.
NO_PROJECT = ("", os.path.realpath(os.path.expanduser("~")))  # Trees that tell no project.


class RelayKey(NamedTuple):
    """Identifies a relay: whose server, in which tree, on which port, reached at which address."""

    owner: ShellId
    tree: str
    port: int
    address: str
    by_tailnet_name: bool = False  # It has that name's certificate, so no other name may share it.

    @classmethod
    def of(
        cls, owner: ShellId, server: Server, address: str = "", by_tailnet_name: bool = False
    ) -> "RelayKey":
        return cls(owner, server.tree, server.port, address, by_tailnet_name)

    def is_beside(self, other: "RelayKey") -> bool:
        """Whether each one's pages may reach the other's server.

        Where the tree does not tell a project, only the servers of one pane belong together.
        """
        is_project = self.tree not in NO_PROJECT
        same_way = (self.address, self.by_tailnet_name) == (other.address, other.by_tailnet_name)
        return same_way and self.tree == other.tree and (is_project or self.owner == other.owner)


@attrs.frozen(kw_only=True)
class ServerFinder:
    """Looks up the panes' servers, for the relays."""

    bus: Bus
    ticker: Ticker
    listeners: ListenerTable

    def beside(self, key: RelayKey) -> Iterator[tuple[RelayKey, Server]]:
        """Each server that this relay's pages may reach, its own too, with its relay's key."""
        for pane, fact in self.bus.servers.items():
            for server in fact.servers:
                if server.tree == key.tree and (shell := self.bus.shells.get(pane)):
                    other = RelayKey.of(ShellId.of(shell), server, key.address, key.by_tailnet_name)
                    if key.is_beside(other):
                        yield other, server

    def behind(self, key: RelayKey) -> Server | None:
        return next((server for other, server in self.beside(key) if other == key), None)

    async def look_again(self) -> None:
        """Sample the ports now, and give new listeners a moment to answer their first probe."""
        servers = self.bus.servers
        with trio.move_on_after(RESTART_WAIT):
            await self.ticker.sample_now()
            await wait_until(lambda: not any(fact.probing for fact in servers.values()), servers)


class PaneTarget:
    """Connects a relay to its server, across restarts, and never to another owner's or tree's."""

    def __init__(self, finder: ServerFinder, key: RelayKey) -> None:
        self._finder = finder
        self._key = key
        self._server = finder.behind(key)  # As last seen. None for a while after crook restarts.
        self._expected_until = trio.current_time() + START_UP_WAIT

    @property
    def port(self) -> int:
        return self._key.port

    @property
    def tree(self) -> str:
        return self._key.tree

    @property
    def tls(self) -> bool:
        self._server = self._server or self._finder.behind(self._key)
        return self._server is not None and self._server.tls

    async def connect(self) -> trio.abc.Stream | None:
        """Connect to the server, or return None if it is not running."""
        if await self.is_running() and (server := self._server):
            return await dial(server.dial, server.port, tls=server.tls)
        return None

    async def is_running(self) -> bool:
        """Whether the server listens, or a new one of the same owner does in its place."""
        finder = self._finder
        if self._server is None:
            with trio.move_on_at(self._expected_until):
                await wait_until(
                    lambda: finder.behind(self._key), finder.bus.servers, finder.bus.shells
                )
            self._server = finder.behind(self._key)
        if await self._is_listening():
            return True
        await finder.look_again()
        self._server = finder.behind(self._key) or self._server
        return await self._is_listening()

    async def _is_listening(self) -> bool:
        """Ask the kernel whether this is still the same socket, as facts can be seconds old."""
        if (server := self._server) is None:
            return False
        return await self._finder.listeners.is_listening(server.socket_id, server.pid)
