"""RelayReaper: publishes a route for each server in demand, and closes relays that go idle."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NoReturn

import attrs
import trio

from crook.actors.adapters.addresses import CannotRelay, local_address
from crook.actors.adapters.system.listeners import ListenerTable
from crook.actors.observers.routes.direct import SocketsOnly, Undecided, why_direct_fails
from crook.actors.observers.routes.pool import RelayPool
from crook.actors.observers.routes.store import RelayStore
from crook.actors.observers.routes.target import RelayKey, ServerFinder
from crook.actors.support.backoff import backoff
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Bus, Subscription, Writer
from crook.bus.facts.routes import Direct, NoPage, NoRoute, OpenRelay, Relayed, Route, RouteKey
from crook.bus.facts.servers import Server
from crook.bus.facts.shells import ShellId
from crook.bus.facts.tailnet import Site
from crook.bus.ticker import Ticker
from crook.relay.config import RelayOptions
from crook.relay.listener import Relay

IDLE_AFTER = 300.0
# A server this slow to judge a host name is relayed meanwhile.
PROMPT_ANSWER = 0.5
FIRST_RETRY = 2.0
LAST_RETRY = 60.0
MAX_ASKS = 5
MAX_UNWANTED_ROUTES = 256
LOOPBACK_ONLY = "listens on localhost only"
ON_REQUEST = "is relayed on request"
PLAIN_HTTP = "does not speak HTTPS"
BEING_CHECKED = "has not yet shown that a direct link would work"
NEVER_SAID = "did not show that a direct link would work"

Verdict = str | Direct | NoPage  # The reason for a relay, or the route if none is needed.


@attrs.define(eq=False)
class _Routing:
    """The server that a route was worked out for, and its relay if it has one."""

    owner: ShellId
    server: Server
    site: Site | None  # If the caller comes by its name, and so needs HTTPS.
    # The port of each other server that it has been judged beside, and whether that was an API.
    judged_beside: set[tuple[int, bool]] = attrs.Factory(set)
    relay: Relay | None = None
    needs_relay: bool = False

    def is_same_server(self, other: "_Routing") -> bool:
        """Whether nothing has changed but what crook has since learned of its page."""
        return (self.owner, self.site, self.server) == (
            other.owner,
            other.site,
            attrs.evolve(other.server, is_api=self.server.is_api),
        )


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
        store: RelayStore,
        always: bool = False,
        own_address: str | None = None,
    ) -> None:
        self._bus = bus
        self._routes = routes
        self._finder = ServerFinder(bus=bus, ticker=ticker, listeners=listeners)
        self._options = options
        self._always = always
        self._own_address = own_address
        self._pool = RelayPool(
            options, relays, finder=self._finder, store=store, make_room=self._make_room
        )
        self._routings: dict[RouteKey, _Routing] = {}  # Oldest first.
        self._wanted: set[RouteKey] = set()
        self._tasks: KeyedTasks[RouteKey] | None = None

    def grant_path(self, relay_id: str, credential: str) -> str:
        """What follows a relay's origin in this credential's URL."""
        relay = self._pool.get(relay_id)
        return relay.grant_path(credential) if relay else "/"

    def revoke(self, credential: str) -> None:
        """End this credential's grants and connections at every relay."""
        self._pool.revoke(credential)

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
            with Subscription(bus.demand, bus.servers, bus.tailnet) as changes:
                async with trio.open_nursery() as nursery:
                    await nursery.start(self._pool.run)
                    self._tasks = KeyedTasks(nursery)
                    while True:
                        changes.take()
                        self._touch_wanted()  # Until this moment they were in demand.
                        self._match_demand(self._tasks)
                        with trio.move_on_at(self._reap()):
                            await changes.wait()
        finally:
            self._tasks = None
            self._routings.clear()
            self._wanted.clear()
        raise AssertionError("unreachable")

    def _in_demand(self) -> Iterator[RouteKey]:
        """The key of each route that some caller wants."""
        servers = self._bus.servers
        serving = {pane: fact.shown for pane, fact in servers.items() if fact.servers}
        for pane, host, *_ in self._bus.demand if serving else ():
            for pane_id in serving if pane is None else (pane,):
                if host is not None:
                    yield from (RouteKey(pane_id, s.port, host) for s in serving.get(pane_id, ()))

    def _current_routing(self, key: RouteKey) -> _Routing | None:
        """The server that is on the key's port now, with its owner."""
        fact, shell = self._bus.servers.get(key.pane), self._bus.shells.get(key.pane)
        server = fact.on_port(key.port) if fact else None
        site = self._bus.tailnet_site()
        site = site if site and site.is_named(key.host) else None
        return _Routing(ShellId.of(shell), server, site) if shell and server else None

    def _match_demand(self, tasks: KeyedTasks[RouteKey]) -> None:
        """Withdraw the routes that are stale or surplus, and start on those newly wanted."""
        self._wanted = set(self._in_demand())
        # A route outlives its demand, so that a server is asked about a host name only once.
        surplus = set(
            [key for key in self._routings if key not in self._wanted][:-MAX_UNWANTED_ROUTES]
        )
        for key, routing in list(self._routings.items()):
            now = self._current_routing(key)
            failed = key not in self._wanted and isinstance(self._bus.routes.get(key), NoRoute)
            if now is None or not routing.is_same_server(now) or failed or key in surplus:
                self._withdraw(key)
            elif key in self._wanted and not routing.needs_relay:
                # An API that starts beside a page can make its direct link the wrong one.
                routing.server = now.server
                if not _kinds(self._others_beside(routing)) <= routing.judged_beside:
                    self._start_routing(tasks, key, routing)
        for key in self._wanted - self._routings.keys():
            if fresh := self._current_routing(key):
                self._routings[key] = fresh
                self._start_routing(tasks, key, fresh)

    def _withdraw(self, key: RouteKey) -> None:
        del self._routings[key]
        if self._tasks:
            self._tasks.cancel(key)
        self._routes.drop(key)

    def _start_routing(self, tasks: KeyedTasks[RouteKey], key: RouteKey, routing: _Routing) -> None:
        routing.judged_beside |= _kinds(self._others_beside(routing))
        tasks.start(key, self._route, key, routing)

    def _others_beside(self, routing: _Routing) -> tuple[Server, ...]:
        """The servers that a page of this one could reach through a relay."""
        if routing.server.loopback or not self._options.read_script:
            return ()
        key = RelayKey.of(routing.owner, routing.server)
        return tuple(server for _, server in self._finder.beside(key) if server.port != key.port)

    async def _route(self, key: RouteKey, routing: _Routing) -> None:
        """Work out one route and publish it."""
        server = routing.server
        if server.loopback:
            verdict: Verdict = LOOPBACK_ONLY
        elif (self._options.tls or routing.site) and not server.tls:
            verdict = PLAIN_HTTP
        elif self._always and await self._try_relay(key, routing, ON_REQUEST):
            return
        else:  # A relay by choice falls back to a direct link. One by need cannot.
            verdict = await self._judge(key, routing)
        await trio.lowlevel.checkpoint_if_cancelled()
        routing.needs_relay = isinstance(verdict, str)
        if isinstance(verdict, str):
            await self._relay(key, routing, verdict)
        else:
            routing.relay = None
            self._routes.put(key, verdict)

    async def _judge(self, key: RouteKey, routing: _Routing) -> Verdict:
        """Ask whether a direct link would work. Until that is known, the chip gets a relay."""

        async def relay_meanwhile() -> None:
            await trio.sleep(PROMPT_ANSWER)
            await self._relay(key, routing, BEING_CHECKED)

        async with trio.open_nursery() as nursery:
            if self._bus.routes.get(key) != Direct():  # One that is judged again must not flicker.
                nursery.start_soon(relay_meanwhile)
            verdict = await _ask_until_sure(routing.server, key.host, self._others_beside(routing))
            nursery.cancel_scope.cancel()
        return verdict

    async def _relay(self, key: RouteKey, routing: _Routing, why: str) -> None:
        """Publish a route through a relay. One that cannot be opened is tried again."""
        for delay in backoff(FIRST_RETRY, LAST_RETRY):
            if await self._try_relay(key, routing, why):
                return
            await trio.sleep(delay)

    async def _try_relay(self, key: RouteKey, routing: _Routing, why: str) -> bool:
        """Publish a route through a relay, or why none can be opened. Returns whether one is."""
        try:
            routing.relay = relay = await self._open(routing, key.host)
        except CannotRelay as error:
            await trio.lowlevel.checkpoint_if_cancelled()
            if why != ON_REQUEST:
                self._routes.put(key, NoRoute(str(error)))
            return False
        route = Relayed(relay_id=relay.state.id, origin=relay.origin(key.host), why=why)
        self._routes.put(key, route)
        return True

    async def _open(self, routing: _Routing, host: str) -> Relay:
        """Open a relay to the server, at the address that this host stands for."""
        site = routing.site
        address = site.address if site else await local_address(host, self._own_address)
        await trio.lowlevel.checkpoint_if_cancelled()
        return self._pool.open(RelayKey.of(routing.owner, routing.server, address, bool(site)))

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


def _kinds(servers: Sequence[Server]) -> set[tuple[int, bool]]:
    return {(server.port, server.is_api) for server in servers}


async def _ask_until_sure(server: Server, host: str, others: Sequence[Server]) -> Verdict:
    """Ask the server about the host name, a few times more if it is still starting."""
    for delay in itertools.islice(backoff(FIRST_RETRY, LAST_RETRY), MAX_ASKS):
        try:
            return await why_direct_fails(server, host, others) or Direct()
        except SocketsOnly:
            return NoPage()
        except Undecided:
            await trio.sleep(delay)
    return NEVER_SAID
