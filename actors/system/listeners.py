"""The seam to the table of listening TCP sockets."""

import ipaddress
from collections.abc import Set
from typing import NamedTuple, Protocol


class Listener(NamedTuple):
    address: str  # An IP literal.
    port: int
    socket_id: int  # Differs when a server is restarted on the same port.


class ListenerTable(Protocol):
    ephemeral_ports: range  # Those that the kernel hands to a server which asks for port 0.

    async def listeners(self) -> Set[Listener]:
        """Those that may be this user's. Cheap enough for ten calls a second. Raises OSError."""

    def sockets_of(self, pid: int) -> Set[int]:
        """The ids of the sockets that a process holds. It can stall: run it in a thread."""


def address_text(packed: bytes) -> str:
    """Java binds 127.0.0.1 as ::ffff:127.0.0.1, which is the same address."""
    address = ipaddress.ip_address(packed)
    return str(getattr(address, "ipv4_mapped", None) or address)
