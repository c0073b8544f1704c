"""Owned by PortScanner: the web servers that each pane runs."""

import ipaddress
from functools import cached_property
from typing import NamedTuple

import attrs

from crook.bus.facts.herdr import Pane

MAX_SHOWN = 2


@attrs.frozen(kw_only=True)
class Server:
    """One port that answered HTTP. Forked workers and twin v4 and v6 sockets are one Server."""

    port: int
    binds: tuple[str, ...]  # IP literals, sorted: "0.0.0.0", "127.0.0.1", "::", "::1", ...
    dial: str  # The address at which it answered. Never a wildcard.
    socket_id: int  # Of the socket that answered there.
    pid: int
    process: str  # May be empty.
    tls: bool = False
    kernel_assigned: bool = False  # The port lies in the ephemeral range.
    tree: str = ""  # The root of its work tree, or outside git its directory. Empty if unknown.
    is_api: bool = False  # It is known to have no page at "/" that a person would open.
    sockets_only: bool = False  # It refuses all but WebSockets, so it is an API with no chip.

    @cached_property
    def loopback(self) -> bool:
        return all(ipaddress.ip_address(bind).is_loopback for bind in self.binds)

    @cached_property
    def wildcard(self) -> bool:
        return any(ipaddress.ip_address(bind).is_unspecified for bind in self.binds)

    @cached_property
    def bind(self) -> str:
        """The widest of `binds`, with "*" for a wildcard."""
        outside = (bind for bind in self.binds if not ipaddress.ip_address(bind).is_loopback)
        return "*" if self.wildcard else next(outside, self.dial)


@attrs.frozen(kw_only=True)
class PaneServers:
    """The web servers of one pane."""

    servers: tuple[Server, ...] = ()  # Ascending by port. The project's own, with a chip or not.
    probing: bool = False  # A new listener's first probe is still under way.

    @cached_property
    def shown(self) -> tuple[Server, ...]:
        """Those that get a chip, with pages before APIs.

        Among equals, ports that someone chose win, and then those that need no relay. Beside a
        page, an API that may get a direct link is left out, because that would outrank a relay.
        """
        has_page = not all(server.is_api for server in self.servers)
        fit = (
            server
            for server in self.servers
            if not server.sockets_only and not (has_page and server.is_api and not server.loopback)
        )
        best = sorted(fit, key=lambda s: (s.is_api, s.kernel_assigned, s.loopback))[:MAX_SHOWN]
        return tuple(sorted(best, key=lambda server: (server.is_api, server.port)))

    def on_port(self, port: int) -> Server | None:
        return next((server for server in self.servers if server.port == port), None)


class Surveyed(NamedTuple):
    """A server that a port survey found, with the pane that runs it, if any."""

    server: Server
    pane: Pane | None
