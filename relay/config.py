"""What a relay is made of: its server, its lasting identity, and the relays beside it."""

import secrets
import ssl
from collections.abc import Awaitable, Callable, Iterable
from typing import Protocol

import attrs
import trio

from crook.relay.grants import Grants
from crook.relay.overlay import OverlayHandler


class Target(Protocol):
    """The server behind a relay."""

    @property
    def port(self) -> int: ...

    @property
    def tree(self) -> str: ...

    @property
    def tls(self) -> bool: ...

    async def is_running(self) -> bool: ...

    async def connect(self) -> trio.abc.Stream | None:
        """Connect to the server. Return None while its owner has nothing listening there."""


@attrs.define(kw_only=True, eq=False)
class RelayState:
    """What a relay keeps while it is closed, so that its links work when it opens again."""

    target: Target
    id: str = attrs.Factory(lambda: secrets.token_hex(8))
    port: int = 0  # The relay's own. 0 until it first listens.
    grants: Grants = attrs.Factory(Grants)
    is_open: bool = False


class Siblings(Protocol):
    """The relays of one work tree at one address. A page may reach these, and no others."""

    def known(self) -> Iterable[RelayState]:
        """Each of them, open or closed."""

    def relay_to(self, port: int) -> RelayState | None:
        """The relay of the tree's server on this port, opened if need be, or else None."""

    async def look_again(self) -> None:
        """Find the servers that have only just started."""


@attrs.frozen(kw_only=True)
class RelayOptions:
    """What the daemon sets alike for every relay."""

    forwarded_headers: bool = False
    tls: Callable[[], ssl.SSLContext] | None = None
    # In place of `tls`, for the relays that callers reach by the tailnet name.
    tailnet_tls: Callable[[], ssl.SSLContext] | None = None
    is_crook_token: Callable[[bytes], bool] = lambda _: False
    overlay_handler: OverlayHandler | None = None
    # Reads a script that pages get, by its name. Without it, pages pass as they were sent.
    read_script: Callable[[str], Awaitable[bytes]] | None = None
