"""Host names as callers write them. No DNS is used here."""

import functools
import ipaddress
import re
import socket

LOOPBACK_NAMES = frozenset({"localhost", "localhost.localdomain", "ip6-localhost", "ip6-loopback"})
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]{1,253}))(?::[0-9]*)?")
# Browsers read a name whose last label is a number as an IPv4 address: "127.1", "0x7f000001".
_NUMERIC = re.compile(r"(?:.*\.)?(?:[0-9]+|0x[0-9a-f]*)\.?")

Address = ipaddress.IPv4Address | ipaddress.IPv6Address


def as_address(host: str) -> Address | None:
    """Parse a host as an IP address in the way that a browser does. Return None for a name."""
    try:
        if ":" in host:
            address = ipaddress.IPv6Address(host)
            return address.ipv4_mapped or address
        if _NUMERIC.fullmatch(host):
            return ipaddress.IPv4Address(socket.inet_aton(host.removesuffix(".")))
    except (ValueError, OSError):
        pass
    return None


@functools.lru_cache(256)
def host_of(authority: str) -> str | None:
    """Return the host of `HOST[:PORT]`, in lower case and without brackets. None if malformed."""
    match = _AUTHORITY.fullmatch(authority.strip().lower())
    if match is None:
        return None
    host = match[1] or match[2]
    if address := as_address(host):
        return str(address)
    return None if match[1] or _NUMERIC.fullmatch(host) or not host.strip(".") else host


def is_loopback(host: str) -> bool:
    """Whether the name means "this device" wherever it is opened. A wildcard does too."""
    host = host.lower()
    if address := as_address(host):
        return address.is_loopback or address.is_unspecified
    name = host.rstrip(".")
    return name in LOOPBACK_NAMES or name.endswith(".localhost")


@functools.lru_cache(256)
def caller_host(*authorities: str) -> str | None:
    """Return the host of the first authority that names this machine to another device."""
    return next(
        (host for host in map(host_of, authorities) if host and not is_loopback(host)), None
    )


def authority(host: str, port: int) -> str:
    """Join a host and a port, with brackets around an IPv6 address."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def origin(host: str, port: int, *, tls: bool = False) -> str:
    return f"{'https' if tls else 'http'}://{authority(host, port)}"
