"""From the `addr` setting to a listening socket."""

import errno
import ipaddress
import socket

import trio

from crook.actors.adapters.addresses import tailnet_address
from crook.ops.daemon.values import Address
from crook.ops.errors import UserError
from crook.relay import hosts
from crook.relay.accepting import listen

TAILSCALE = "tailscale"


def resolve(host: str) -> str:
    """Turn a name, an IP literal or "tailscale" into an IP address. IPv4 is preferred."""
    if host.lower() == TAILSCALE:
        if address := tailnet_address():
            return address
        raise UserError("This machine has no tailnet address: check that Tailscale is up.")
    try:
        answers = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise UserError(f"Cannot listen on {host}: the name does not resolve.") from None
    return min((str(answer[4][0]) for answer in answers), key=lambda address: ":" in address)


def bind(addr: Address) -> trio.SocketListener:
    """Listen on `addr`, or raise UserError with the reason and its remedy."""
    address = resolve(addr.host)
    try:
        return listen(address, addr.port)
    except OSError as error:
        reasons = {
            errno.EADDRINUSE: "the port is already in use; choose another with --addr",
            errno.EADDRNOTAVAIL: "that is not an address of this machine",
            errno.EACCES: "permission denied; choose a port above 1023",
        }
        reason = reasons.get(error.errno or 0, error.strerror)
        raise UserError(
            f"Cannot listen on {hosts.authority(address, addr.port)}: {reason}."
        ) from None


def exposure_warning(address: str) -> str | None:
    """Return a warning if the address is a wildcard or public."""
    parsed = ipaddress.ip_address(address)
    if parsed.is_unspecified or parsed.is_global:
        reach = "every network that this machine is on" if parsed.is_unspecified else "the internet"
        return (
            f"Warning: {address} is open to {reach}, and a token lets its holder type into your "
            "shells. Prefer --addr tailscale."
        )
    return None
