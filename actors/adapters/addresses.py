"""The address of this machine that a caller host stands for."""

import contextlib
import ipaddress
import socket

import psutil
import trio

from crook.actors.support.threads import DiskTimeout, in_thread
from crook.relay import hosts

RESOLVE_DEADLINE = 2.0
TAILNET = ipaddress.ip_network("100.64.0.0/10")
TAILNET_V6 = "fd7a:115c:a1e0:"


class CannotRelay(Exception):
    """No relay can be opened. Its text is one sentence for the user."""


async def local_address(host: str, own_address: str | None) -> str:
    """The address of this machine at which a relay for `host` should listen.

    `own_address` is the one that the API is bound to, if that is a single outside address. Raises
    CannotRelay.
    """
    found = [host] if hosts.as_address(host) else await _resolve(host)
    outside = [address for address in found if not hosts.is_loopback(address)]
    # IPv4 first: every caller that has an IPv6 route to a tailnet has an IPv4 one too.
    for address in sorted(outside, key=lambda address: (address != own_address, ":" in address)):
        if is_ours(address):
            return address
    # Without Tailscale's own DNS, a tailnet name resolves to nothing, or to Funnel's servers.
    if is_tailnet_name(host) and not any(map(_is_on_tailnet, outside)):
        with contextlib.suppress(DiskTimeout):
            if on_tailnet := await in_thread(tailnet_address, key="interfaces"):
                return on_tailnet
    if outside:
        raise CannotRelay(f"crook cannot relay it: {host} is not an address of this machine.")
    if own_address:  # The caller got here by that name, whatever this machine makes of it.
        return own_address
    if found:  # Debian maps the machine's own name to 127.0.1.1.
        raise CannotRelay(f"crook cannot relay it: on this machine {host} means loopback.")
    raise CannotRelay(f"crook cannot relay it: {host} does not resolve here.")


def is_tailnet_name(host: str) -> bool:
    return host.removesuffix(".").endswith(".ts.net")


def tailnet_address() -> str | None:
    """This machine's IPv4 address on its tailnet, if it has one. Blocks.

    Carriers and other VPNs use 100.64/10 too, so the interface must look like Tailscale's.
    """
    for name, entries in psutil.net_if_addrs().items():
        if name.startswith("tailscale") or any(e.address.startswith(TAILNET_V6) for e in entries):
            for entry in entries:
                if entry.family == socket.AF_INET and _is_on_tailnet(entry.address):
                    return entry.address
    return None


def _is_on_tailnet(address: str) -> bool:
    return address.startswith(TAILNET_V6) or ipaddress.ip_address(address) in TAILNET


async def _resolve(host: str) -> list[str]:
    """The addresses that a name has here, which may be none."""
    try:
        with trio.fail_after(RESOLVE_DEADLINE):
            answers = await trio.socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError, trio.TooSlowError):
        return []
    return [str(answer[4][0]) for answer in answers]


def is_ours(address: str) -> bool:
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
