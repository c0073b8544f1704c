"""Owned by RelayReaper: how a caller gets to a pane's server, and the relays that are open."""

from typing import NamedTuple

import attrs

from crook.bus.facts.shells import ShellId


class RouteKey(NamedTuple):
    pane: str
    port: int  # The server's.
    host: str  # The caller host.


@attrs.frozen
class Direct:
    """The server's own address works."""


@attrs.frozen(kw_only=True)
class Relayed:
    """The caller goes through a relay."""

    relay_id: str
    origin: str  # Such as "http://box.example.ts.net:41234".
    why: str  # Completes "The server ...", such as "listens on localhost only".


@attrs.frozen
class NoRoute:
    """The server needs a relay, and none could be opened."""

    reason: str  # One sentence on why no relay could be opened.


@attrs.frozen
class NoPage:
    """The server takes WebSockets only, so there is nothing to open."""


Route = Direct | Relayed | NoRoute | NoPage


@attrs.frozen(kw_only=True)
class OpenRelay:
    """A relay that is listening. Its grants are secret, and stay off the bus."""

    address: str
    port: int
    owner: ShellId  # The shell whose server it leads to.
    server_port: int
