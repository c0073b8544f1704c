"""The relays: those that are open, and what is kept of those that were."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import NoReturn

import attrs
import structlog
import trio

from crook.actors.adapters.addresses import CannotRelay
from crook.actors.adapters.database import StorageError
from crook.actors.observers.routes.store import RelayStore, SavedRelay
from crook.actors.observers.routes.target import PaneTarget, RelayKey, ServerFinder
from crook.actors.support.backoff import backoff
from crook.bus import Flag, Writer
from crook.bus.facts.routes import OpenRelay
from crook.relay.config import RelayOptions, RelayState
from crook.relay.grants import Grants
from crook.relay.listener import Relay

MAX_RELAYS = 64
MAX_REMEMBERED = 256
FREE_PORT_TRIES = 8
FIRST_RETRY, LAST_RETRY = 0.25, 30.0
LAST_SAVE_DEADLINE = 0.3

log = structlog.get_logger()


class RelayPool:
    """Opens and closes relays, and keeps the table and the store of them in step."""

    def __init__(
        self,
        options: RelayOptions,
        relays: Writer[str, OpenRelay],
        *,
        finder: ServerFinder,
        store: RelayStore,
        make_room: Callable[[], None],
    ) -> None:
        self._relays = relays
        self._options = options
        self._finder = finder
        self._store = store
        self._make_room = make_room
        self._open: dict[str, Relay] = {}  # By id.
        self._states: dict[RelayKey, RelayState] = {}  # The least lately opened first.
        self._unsaved = Flag()
        self._nursery: trio.Nursery | None = None
        self._to_restore = [
            saved for saved in store.loaded if options.tailnet_tls or not saved.key.by_tailnet_name
        ]

    def __iter__(self) -> Iterator[Relay]:
        return iter(list(self._open.values()))

    def get(self, relay_id: str) -> Relay | None:
        return self._open.get(relay_id)

    def states_beside(self, key: RelayKey) -> list[RelayState]:
        """The key's relay and its siblings, open or closed."""
        return [state for other, state in self._states.items() if key.is_beside(other)]

    def revoke(self, credential: str) -> None:
        """End this credential's grants and connections at every relay, open or closed."""
        for relay in self:
            relay.revoke(credential)
        for state in self._states.values():
            state.grants.revoke(credential)

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> NoReturn:
        """Open the relays that were open before, and serve and save them all until cancelled."""
        try:
            async with trio.open_nursery() as self._nursery:
                self._restore()
                task_status.started()
                await self._keep_saving()
        finally:
            self._nursery = None
            self._to_restore, unsaved = self._saved(), self._unsaved.is_set()
            for relay in self:
                self.close(relay)
            with trio.move_on_after(LAST_SAVE_DEADLINE, shield=True):
                if unsaved:
                    with contextlib.suppress(StorageError):
                        await self._store.save(self._to_restore)
        raise AssertionError("unreachable")

    def open(self, key: RelayKey) -> Relay:
        """Return the key's relay, open, and at its old URL if it can be. Raises CannotRelay."""
        state = self._states.get(key) or RelayState(
            target=PaneTarget(self._finder, key), grants=Grants(on_change=self._unsaved.set)
        )
        if (relay := self._open.get(state.id)) is None:
            if len(self._open) >= MAX_RELAYS:
                self._make_room()
            if len(self._open) >= MAX_RELAYS:
                raise CannotRelay(f"crook cannot relay it: all {MAX_RELAYS} relays are in use.")
            try:
                relay = self._start(key, self._listen(key, state))
            except OSError as error:
                reason = f"crook cannot listen on {key.address}: {error.strerror}."
                raise CannotRelay(reason) from None
        relay.touch()
        return relay

    def close(self, relay: Relay) -> None:
        del self._open[relay.state.id]
        self._relays.drop(relay.state.id)
        relay.close()
        self._unsaved.set()

    def _listen(self, key: RelayKey, state: RelayState) -> Relay:
        """Listen on the relay's old port, or else on one that no other relay will want back."""
        if state.port:
            with contextlib.suppress(OSError):
                return self._make_relay(key, state)
        reserved = {other.port for other in self._states.values()}
        for _ in range(FREE_PORT_TRIES):
            state.port = 0
            relay = self._make_relay(key, state)
            if state.port not in reserved:
                return relay
            relay.close()
        raise CannotRelay("crook cannot relay it: it found no free port.")

    def _make_relay(self, key: RelayKey, state: RelayState) -> Relay:
        siblings = TreeRelays(self, self._finder, key) if self._options.read_script else None
        options = self._options
        if key.by_tailnet_name:
            options = attrs.evolve(options, tls=options.tailnet_tls)
        return Relay(key.address, state, options, siblings)

    def _start(self, key: RelayKey, relay: Relay) -> Relay:
        if self._nursery is None:
            relay.close()
            raise CannotRelay("crook's relays are restarting.")
        self._nursery.start_soon(relay.run)
        state = relay.state
        self._open[state.id] = relay
        self._states.pop(key, None)
        self._states[key] = state
        closed = [old for old, kept in self._states.items() if not kept.is_open]
        for old in closed[:-MAX_REMEMBERED]:
            del self._states[old]
        fact = OpenRelay(
            address=key.address, port=state.port, owner=key.owner, server_port=key.port
        )
        self._relays.put(state.id, fact)
        self._unsaved.set()
        return relay

    def _restore(self) -> None:
        """Take up the saved relays. One whose port is taken stays closed until it is wanted."""
        self._states = {
            saved.key: RelayState(
                target=PaneTarget(self._finder, saved.key),
                id=saved.id,
                port=saved.port,
                grants=Grants(dict(saved.grants), self._unsaved.set),
            )
            for saved in self._to_restore
        }
        for saved in self._to_restore:
            if saved.is_open:
                with contextlib.suppress(OSError):
                    self._start(saved.key, self._make_relay(saved.key, self._states[saved.key]))

    def _saved(self) -> list[SavedRelay]:
        return [
            SavedRelay(
                key=key,
                id=state.id,
                port=state.port,
                is_open=state.is_open,
                grants=state.grants.by_credential,
            )
            for key, state in self._states.items()
        ]

    async def _keep_saving(self) -> NoReturn:
        while True:
            await self._unsaved.wait()
            for delay in backoff(FIRST_RETRY, LAST_RETRY):
                self._unsaved.clear()
                saved = False
                try:
                    await self._store.save(self._saved())
                    saved = True
                    break
                except StorageError as error:
                    if delay == FIRST_RETRY:
                        log.warning("cannot save the relays", reason=str(error))
                finally:
                    if not saved:
                        self._unsaved.set()
                await trio.sleep(delay)


@attrs.frozen
class TreeRelays:
    """The relays that one relay's pages may reach."""

    pool: RelayPool
    finder: ServerFinder
    key: RelayKey

    def known(self) -> Iterable[RelayState]:
        return self.pool.states_beside(self.key)

    def relay_to(self, port: int) -> RelayState | None:
        if key := next((key for key, _ in self.finder.beside(self.key) if key.port == port), None):
            with contextlib.suppress(CannotRelay):
                return self.pool.open(key).state
        return None

    async def look_again(self) -> None:
        await self.finder.look_again()
