"""The open relays."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import trio

from crook.actors.adapters.addresses import CannotRelay
from crook.actors.observers.routes.target import PaneTarget
from crook.bus import Writer
from crook.bus.facts.routes import OpenRelay
from crook.bus.facts.shells import ShellId
from crook.relay.listener import Relay, RelayOptions

MAX_RELAYS = 64


class RelayKey(NamedTuple):
    """Identifies a relay: whose server, on which port, reached at which address."""

    owner: ShellId
    port: int
    address: str


class RelayPool:
    """Opens and closes relays, and keeps the table of them in step."""

    def __init__(self, options: RelayOptions, relays: Writer[str, OpenRelay]) -> None:
        self._relays = relays
        self._options = options
        self._by_key: dict[RelayKey, Relay] = {}
        self._by_id: dict[str, Relay] = {}

    def __iter__(self) -> Iterator[Relay]:
        return iter(list(self._by_id.values()))

    def __len__(self) -> int:
        return len(self._by_id)

    def get(self, relay_id: str) -> Relay | None:
        return self._by_id.get(relay_id)

    def open(
        self, address: str, target: PaneTarget, nursery: trio.Nursery, make_room: Callable[[], None]
    ) -> Relay:
        """Open a relay, or return the one that this owner has there, so that its URL stays good.

        Raises CannotRelay.
        """
        key = RelayKey(target.owner, target.port, address)
        if (relay := self._by_key.get(key)) is None:
            if len(self) >= MAX_RELAYS:
                make_room()
            if len(self) >= MAX_RELAYS:
                raise CannotRelay(f"crook cannot relay it: all {MAX_RELAYS} relays are in use.")
            try:
                relay = Relay(address, target, self._options)
            except OSError as error:
                raise CannotRelay(f"crook cannot listen on {address}: {error.strerror}.") from None
            self._by_key[key] = self._by_id[relay.id] = relay
            nursery.start_soon(relay.run)
            fact = OpenRelay(
                address=address, port=relay.port, owner=target.owner, server_port=target.port
            )
            self._relays.put(relay.id, fact)
        relay.touch()
        return relay

    def close(self, relay: Relay) -> None:
        del self._by_id[relay.id]
        self._relays.drop(relay.id)
        self._by_key = {key: r for key, r in self._by_key.items() if r is not relay}
        relay.close()
