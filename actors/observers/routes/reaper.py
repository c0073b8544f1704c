"""RelayReaper: publishes a route for each server in demand, and closes relays that go idle."""

from collections.abc import Iterator
from typing import NoReturn

import attrs
import trio

from crook.actors.adapters.addresses import CannotRelay, local_address
from crook.actors.adapters.system.listeners import ListenerTable
from crook.actors.observers.routes.direct import SocketsOnly, Undecided, why_direct_fails
from crook.actors.observers.routes.pool import RelayPool
from crook.actors.observers.routes.target import PaneTarget
from crook.actors.support.backoff import backoff
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Bus, Subscription, Writer
from crook.bus.facts.routes import Direct, NoPage, NoRoute, OpenRelay, Relayed, Route, RouteKey
from crook.bus.facts.servers import Server
from crook.bus.facts.shells import ShellId
from crook.bus.ticker import Ticker
from crook.relay.listener import Relay, RelayOptions

IDLE_AFTER = 300.0
# A server this slow to judge a host name gets its direct link meanwhile.
PROMPT_ANSWER = 0.3
FIRST_RETRY = 2.0
LAST_RETRY = 60.0
MAX_UNWANTED_ROUTES = 256
LOOPBACK_ONLY = "listens on localhost only"
ON_REQUEST = "is relayed on request"


@attrs.define(eq=False)
class _Routing:
    """The server that a route was worked out for, and its relay if it has one."""

    owner: ShellId
    server: Server
    relay: Relay | None = None


class RelayReaper:
    """Publishes routes and open relays. Grants are secret, so routes ask it for those."""

    def __init__(
        self,
        bus: Bus,
        routes: Writer[RouteKey, Route],
        relays: Writer[str, OpenRelay],
        *,
        ticker: Ticker,
        listeners: ListenerTable,
        options: RelayOptions,
        always: bool = False,
        own_address: str | None = None,
    ) -> None:
        self._bus = bus
        self._routes = routes
        self._ticker = ticker
        self._listeners = listeners
        self._always = always
        self._own_address = own_address
        self._pool = RelayPool(options, relays)
        self._routings: dict[RouteKey, _Routing] = {}  # Oldest first.
        self._wanted: set[RouteKey] = set()
        self._nursery: trio.Nursery | None = None
        self._tasks: KeyedTasks[RouteKey] | None = None

    def grant_path(self, relay_id: str, credential: str) -> str:
        """What follows a relay's origin in this credential's URL."""
        relay = self._pool.get(relay_id)
        return relay.grant_path(credential) if relay else "/"

    def revoke(self, credential: str) -> None:
        """End this credential's grants and connections at every relay."""
        for relay in self._pool:
            relay.revoke(credential)

    async def preview(self, key: RouteKey, credential: str, *, page_url: str = "") -> str | None:
        """Open a relay whatever the chip offers, and return its URL. Raises CannotRelay.

        Returns None if there is no such server.
        """
        if (routing := self._current_routing(key)) is None:
            return None
        relay = await self._open(routing, key.host)
        return relay.origin(key.host) + relay.grant_path(credential, page_url=page_url)

    async def run(self) -> NoReturn:
        bus = self._bus
        self._routes.retain(())
        try:
            with Subscription(bus.demand, bus.servers) as changes:
                async with trio.open_nursery() as self._nursery:
                    self._tasks = KeyedTasks(self._nursery)
                    while True:
                        changes.take()
                        self._touch_wanted()  # Until this moment they were in demand.
                        self._match_demand(self._tasks)
                        with trio.move_on_at(self._reap()):
                            await changes.wait()
        finally:
            self._nursery = self._tasks = None
            self._routings.clear()
            self._wanted.clear()
            for relay in self._pool:
                self._pool.close(relay)
        raise AssertionError("unreachable")

    def _in_demand(self) -> Iterator[RouteKey]:
        """The key of each route that some caller wants."""
        servers = self._bus.servers
        serving = {pane: fact.shown for pane, fact in servers.items() if fact.servers}
        for pane, host, _ in self._bus.demand if serving else ():
            for pane_id in serving if pane is None else (pane,):
                if host is not None:
                    yield from (RouteKey(pane_id, s.port, host) for s in serving.get(pane_id, ()))

    def _current_routing(self, key: RouteKey) -> _Routing | None:
        """The server that is on the key's port now, with its owner."""
        fact, shell = self._bus.servers.get(key.pane), self._bus.shells.get(key.pane)
        server = fact.on_port(key.port) if fact else None
        return _Routing(ShellId.of(shell), server) if shell and server else None

    def _match_demand(self, tasks: KeyedTasks[RouteKey]) -> None:
        """Withdraw the routes that are stale or surplus, and start on those newly wanted."""
        self._wanted = set(self._in_demand())
        # A route outlives its demand, so that a server is asked about a host name only once.
        surplus = set(
            [key for key in self._routings if key not in self._wanted][:-MAX_UNWANTED_ROUTES]
        )
        present: dict[tuple[str, int], _Routing | None] = {}  # The same for every host.
        for key, routing in list(self._routings.items()):
            if (key.pane, key.port) not in present:
                present[key.pane, key.port] = self._current_routing(key)
            now = present[key.pane, key.port]
            failed = key not in self._wanted and isinstance(self._bus.routes.get(key), NoRoute)
            changed = now is None or (now.owner, now.server) != (routing.owner, routing.server)
            if changed or failed or key in surplus:
                self._withdraw(key)
        for key in self._wanted - self._routings.keys():
            if fresh := self._current_routing(key):
                self._routings[key] = fresh
                tasks.start(key, self._route, key, fresh)

    def _withdraw(self, key: RouteKey) -> None:
        del self._routings[key]
        if self._tasks:
            self._tasks.cancel(key)
        self._routes.drop(key)

    async def _route(self, key: RouteKey, routing: _Routing) -> None:
        """Work out one route and publish it. A relay that cannot be opened is tried again."""
        why = await self._why_relay(key, routing.server)
        await trio.lowlevel.checkpoint_if_cancelled()
        if not isinstance(why, str):
            return self._routes.put(key, why)
        for delay in backoff(FIRST_RETRY, LAST_RETRY):
            try:
                routing.relay = relay = await self._open(routing, key.host)
            except CannotRelay as error:
                await trio.lowlevel.checkpoint_if_cancelled()
                # A relay by choice can fall back. One by need cannot.
                fallback = Direct() if why == ON_REQUEST else NoRoute(str(error))
                self._routes.put(key, fallback)
                await trio.sleep(delay)
            else:
                route = Relayed(relay_id=relay.id, origin=relay.origin(key.host), why=why)
                return self._routes.put(key, route)

    async def _why_relay(self, key: RouteKey, server: Server) -> str | Direct | NoPage:
        """Return the reason for a relay, or the route if none is needed."""
        if server.loopback:
            return LOOPBACK_ONLY
        if self._always:
            return ON_REQUEST

        async def go_direct_meanwhile() -> None:
            await trio.sleep(PROMPT_ANSWER)
            await trio.lowlevel.checkpoint_if_cancelled()
            self._routes.put(key, Direct())

        async with trio.open_nursery() as nursery:
            nursery.start_soon(go_direct_meanwhile)
            why: str | Direct | NoPage
            try:
                why = await why_direct_fails(server, key.host, ()) or Direct()
            except SocketsOnly:
                why = NoPage()
            except Undecided:
                why = Direct()
            nursery.cancel_scope.cancel()
        return why

    async def _open(self, routing: _Routing, host: str) -> Relay:
        """Open a relay to the server, at the address that this host stands for."""
        address = await local_address(host, self._own_address)
        await trio.lowlevel.checkpoint_if_cancelled()
        if self._nursery is None:
            raise CannotRelay("crook's relays are restarting.")
        target = PaneTarget(
            bus=self._bus,
            ticker=self._ticker,
            listeners=self._listeners,
            owner=routing.owner,
            server=routing.server,
        )
        return self._pool.open(address, target, self._nursery, self._make_room)

    def _touch_wanted(self) -> None:
        for key in self._wanted:
            if (routing := self._routings.get(key)) and routing.relay:
                routing.relay.touch()

    def _reap(self) -> float:
        """Close the idle relays, and say when to look again."""
        self._touch_wanted()
        now = trio.current_time()
        for relay in self._pool:
            if relay.idle_since() + IDLE_AFTER <= now:
                self._close(relay)
        # One that opens after this moment cannot be idle before a whole period has passed.
        return min((relay.idle_since() for relay in self._pool), default=now) + IDLE_AFTER

    def _make_room(self) -> None:
        """Give up the longest-idle relay that has no chip and no connection."""
        routed = {routing.relay for routing in self._routings.values()}
        spare = [relay for relay in self._pool if relay not in routed and not relay.is_busy()]
        if spare:
            self._close(min(spare, key=Relay.idle_since))

    def _close(self, relay: Relay) -> None:
        for key in [key for key, routing in self._routings.items() if routing.relay is relay]:
            self._withdraw(key)  # First, so that no chip ever points at a closed relay.
        self._pool.close(relay)
