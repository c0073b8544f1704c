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

    servers: tuple[Server, ...] = ()  # Ascending by port. Only those that deserve a chip.
    probing: bool = False  # A new listener's first probe is still under way.

    @cached_property
    def shown(self) -> tuple[Server, ...]:
        """Those that get a chip: ports that someone chose first, then those that need no relay."""
        best = sorted(self.servers, key=lambda server: (server.kernel_assigned, server.loopback))
        return tuple(server for server in self.servers if server in best[:MAX_SHOWN])

    def on_port(self, port: int) -> Server | None:
        return next((server for server in self.servers if server.port == port), None)


class Surveyed(NamedTuple):
    """A server that a port survey found, with the pane that runs it, if any."""

    server: Server
    pane: Pane | None
