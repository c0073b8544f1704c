"""The address of this machine that a caller host stands for."""

import ipaddress
import socket

import trio

from crook.relay import hosts

RESOLVE_DEADLINE = 2.0


class CannotRelay(Exception):
    """No relay can be opened. Its text is one sentence for the user."""


async def local_address(host: str, own_address: str | None) -> str:
    """The address of this machine at which a relay for `host` should listen.

    `own_address` is the one that the API is bound to, if that is a single outside address. Raises
    CannotRelay.
    """
    found = [host] if hosts.as_address(host) else await _resolve(host)
    outside = [address for address in found if not hosts.is_loopback(address)]
    if not outside and own_address:  # Debian maps the machine's own name to 127.0.1.1.
        return own_address
    if not outside:
        raise CannotRelay(f"crook cannot relay it: on this machine {host} means loopback.")
    # IPv4 first: every caller that has an IPv6 route to a tailnet has an IPv4 one too.
    for address in sorted(outside, key=lambda address: (address != own_address, ":" in address)):
        if _is_ours(address):
            return address
    raise CannotRelay(f"crook cannot relay it: {host} is not an address of this machine.")


async def _resolve(host: str) -> list[str]:
    """The addresses that a name has here. Raises CannotRelay."""
    try:
        with trio.fail_after(RESOLVE_DEADLINE):
            answers = await trio.socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError, trio.TooSlowError):
        raise CannotRelay(f"crook cannot relay it: {host} does not resolve here.") from None
    return [str(answer[4][0]) for answer in answers]


def _is_ours(address: str) -> bool:
    """Whether this machine has the address, found by trying to bind to it."""
    parsed = ipaddress.ip_address(address)
    if parsed.is_multicast or address == "255.255.255.255":  # These bind, and reach nobody.
        return False
    try:
        with socket.socket(socket.AF_INET6 if parsed.version == 6 else socket.AF_INET) as trial:
            trial.bind((address, 0))
    except OSError:
        return False
    return True
