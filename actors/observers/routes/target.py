"""The server behind a relay: whatever one pane's shell has listening on one port."""

import attrs
import trio

from crook.actors.adapters.system.listeners import ListenerTable
from crook.bus import Bus, wait_until
from crook.bus.facts.servers import Server
from crook.bus.facts.shells import ShellId
from crook.bus.ticker import Ticker
from crook.relay.dial import dial

RESTART_WAIT = 2.0


@attrs.define(kw_only=True)
class PaneTarget:
    """Connects a relay to its server, across restarts, and never to another owner's."""

    bus: Bus
    ticker: Ticker
    listeners: ListenerTable
    owner: ShellId
    server: Server  # As last seen.

    @property
    def port(self) -> int:
        return self.server.port

    @property
    def tree(self) -> str:
        return self.server.tree

    @property
    def tls(self) -> bool:
        return self.server.tls

    async def connect(self) -> trio.abc.Stream | None:
        """Connect to the server, or return None if it is not running.

        Facts can be seconds old, so the kernel is asked whether this is still the same socket.
        """
        if not await self._is_listening() and not await self._find_restarted():
            return None
        return await dial(self.server.dial, self.port, tls=self.server.tls)

    async def _is_listening(self) -> bool:
        return await self.listeners.is_listening(self.server.socket_id, self.server.pid)

    async def _find_restarted(self) -> bool:
        """Look for a new server of the same owner on the port. Returns whether one listens."""
        bus = self.bus
        pane = next(
            (id_ for id_, shell in bus.shells.items() if ShellId.of(shell) == self.owner), ""
        )
        with trio.move_on_after(RESTART_WAIT):
            await self.ticker.sample_now()
            await wait_until(lambda: not ((f := bus.servers.get(pane)) and f.probing), bus.servers)
        fact = bus.servers.get(pane)
        self.server = (fact and fact.on_port(self.port)) or self.server
        return await self._is_listening()
