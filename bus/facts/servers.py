"""Owned by PortScanner: the web servers that each pane runs."""

import ipaddress

import attrs


@attrs.frozen(kw_only=True)
class Server:
    """One port that answered HTTP. Forked workers and twin v4 and v6 sockets are one Server."""

    port: int
    binds: tuple[str, ...]  # IP literals, sorted: "0.0.0.0", "127.0.0.1", "::", "::1", ...
    dial: str  # The address at which it answered. Never a wildcard.
    pid: int
    process: str  # May be empty.
    tls: bool = False
    kernel_assigned: bool = False  # The port lies in the ephemeral range.

    @property
    def loopback(self) -> bool:
        return all(ipaddress.ip_address(bind).is_loopback for bind in self.binds)

    @property
    def wildcard(self) -> bool:
        return any(ipaddress.ip_address(bind).is_unspecified for bind in self.binds)

    @property
    def bind(self) -> str:
        """The widest of `binds`, with "*" for a wildcard."""
        outside = (bind for bind in self.binds if not ipaddress.ip_address(bind).is_loopback)
        return "*" if self.wildcard else next(outside, self.dial)


@attrs.frozen(kw_only=True)
class PaneServers:
    servers: tuple[Server, ...] = ()  # Ascending by port. Only those that deserve a chip.
    probing: bool = False  # A new listener's first probe is still under way.
