"""The seam to the table of listening TCP sockets."""

import ipaddress
from collections.abc import Set
from typing import NamedTuple, Protocol


class Listener(NamedTuple):
    """One listening TCP socket."""

    address: str  # An IP literal.
    port: int
    socket_id: int  # Differs when a server is restarted on the same port.


class ListenerTable(Protocol):
    """Lists the listening sockets, and says which process holds each."""

    ephemeral_ports: range  # Those that the kernel hands to a server which asks for port 0.

    async def listeners(self) -> Set[Listener]:
        """The sockets that may be this user's. Cheap enough for ten calls a second.

        Raises OSError.
        """

    async def is_listening(self, socket_id: int, pid: int) -> bool:
        """Whether a socket, last seen in that process, listens at this very moment."""

    def sockets_of(self, pid: int) -> Set[int]:
        """The ids of the sockets that a process holds. It can stall: run it in a thread."""

    def connections_of(self, pid: int) -> Set[tuple[int, int]]:
        """The local and the remote port of each connection that a process holds. It can stall."""


def address_text(packed: bytes) -> str:
    """An address as text, with an IPv4-mapped one as IPv4.

    Java binds 127.0.0.1 as ::ffff:127.0.0.1, which is the same address.
    """
    address = ipaddress.ip_address(packed)
    return str(getattr(address, "ipv4_mapped", None) or address)


def linux_ephemeral_ports() -> range:
    """The ports that Linux hands to a server which asks for port 0."""
    try:
        with open("/proc/sys/net/ipv4/ip_local_port_range", "rb") as file:
            low, high = map(int, file.read().split())
    except (OSError, ValueError):
        low, high = 32768, 60999
    return range(low, high + 1)
