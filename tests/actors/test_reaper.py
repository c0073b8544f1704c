"""RelayReaper, with real listening sockets and trio's virtual clock."""

import socket

import attrs
import pytest
import trio

from crook.actors.observers.routes import reaper
from crook.actors.observers.routes.direct import SocketsOnly, Undecided
from crook.actors.observers.routes.pool import MAX_RELAYS
from crook.actors.observers.routes.reaper import IDLE_AFTER, MAX_UNWANTED_ROUTES, RelayReaper
from crook.actors.observers.routes.store import RelayStore
from crook.bus import Status, wait_until
from crook.bus.facts.demand import Demand, Interest
from crook.bus.facts.routes import Direct, NoPage, NoRoute, Relayed, RouteKey
from crook.bus.facts.servers import PaneServers, Server
from crook.bus.ticker import Ticker
from crook.relay.config import RelayOptions
from crook.relay.dial import dial
from tests.support.actors import make_shell

DIGESTS = {"a": "digest of a", "b": "digest of b"}


class World:
    def __init__(self, rig, host, database, **options):
        self.rig, self.bus, self.host, writers = rig, rig.bus, host, rig.writers
        self.shells, self.servers, self.demand = writers.shells, writers.servers, writers.demand
        self.reaper = rig.start(
            RelayReaper,
            rig.bus,
            writers.routes,
            writers.relays,
            ticker=Ticker(rig.bus),
            listeners=self,
            options=RelayOptions(read_script=trio.sleep_forever, **options),
            store=RelayStore(database, lambda: DIGESTS),
        )

    async def is_listening(self, socket_id, pid):
        await trio.sleep_forever()  # A request that gets this far stays open.

    def serve(self, pane, shell_pid=1, bind="::1", **fields):
        server = Server(port=3000, binds=(bind,), dial="::1", socket_id=1, pid=1, process="")
        server = attrs.evolve(server, **{"tree": "/shop"} | fields)
        self.shells.put(pane, make_shell(pid=shell_pid))
        self.servers.put(pane, PaneServers(servers=(server,)))

    async def want(self, pane):
        self.demand.put(Interest(pane, self.host), Demand(watched=True))
        await wait_until(lambda: self.route(pane), self.bus.routes)
        return self.route(pane)

    def route(self, pane):
        return self.bus.routes.get(RouteKey(pane, 3000, self.host))

    async def passes(self, seconds):
        await self.rig.advance(seconds)


@pytest.fixture
async def world(tailnet, rig, database, request):
    world = World(rig, tailnet.ADDRESS, database, **getattr(request, "param", {}))
    world.serve("p")
    return world


@pytest.fixture
def asked(monkeypatch):
    """Stands in for asking a wide-bound server about a host name. The name says how it answers."""
    hosts = []

    async def why_direct_fails(server, host, others):
        hosts.append(host)
        if server.process == "broken" or (server.process == "booting" and len(hosts) < 3):
            raise Undecided
        if server.process:
            return "has an API" if any(other.is_api for other in others) else None
        if host == "sockets.example":
            raise SocketsOnly
        if not host.endswith(".example"):
            await trio.sleep(5)
            return f"refuses the host name {host}"

    monkeypatch.setattr(reaper, "why_direct_fails", why_direct_fails)
    return hosts


async def test_a_relay_opens_on_demand_and_closes_five_minutes_after_it_ends(world):
    await world.passes(1000)
    assert len(world.bus.relays) == 0
    route = await world.want("p")
    for _ in range(5):
        await world.passes(IDLE_AFTER * 0.9)
    assert world.route("p") == route

    world.demand.retain(())
    await world.passes(IDLE_AFTER - 1)
    assert world.route("p") == route
    await world.passes(2)
    assert (world.route("p"), len(world.bus.relays)) == (None, 0)
    with pytest.raises(ConnectionRefusedError):
        await dial(world.host, int(route.origin.rpartition(":")[2]))
    await world.passes(1000)
    assert len(world.bus.relays) == 0


async def test_a_reaped_relay_comes_back_with_its_url_and_the_grants_not_revoked(world):
    route = await world.want("p")
    links = [world.reaper.grant_path(route.relay_id, credential) for credential in "ab"]
    world.demand.retain(())
    await world.passes(IDLE_AFTER + 1)
    world.reaper.revoke("b")
    assert await world.want("p") == route
    assert world.reaper.grant_path(route.relay_id, "a") == links[0]
    assert world.reaper.grant_path(route.relay_id, "b") != links[1]


async def test_a_relay_whose_port_was_taken_meanwhile_gets_another(world):
    route = await world.want("p")
    world.demand.retain(())
    await world.passes(IDLE_AFTER + 1)
    with socket.create_server((world.host, int(route.origin.rpartition(":")[2]))):
        moved = await world.want("p")
    assert (moved.relay_id, moved.origin == route.origin) == (route.relay_id, False)


async def test_grants_are_stored_for_as_long_as_their_credentials_token_is_good(world, database):
    route = await world.want("p")
    links = {one: world.reaper.grant_path(route.relay_id, one) for one in "ab"}
    await world.passes(1)
    (saved,) = RelayStore(database, lambda: DIGESTS | {"b": "of a new token"}).loaded
    assert (saved.id, saved.is_open, list(saved.grants)) == (route.relay_id, True, ["a"])
    assert links["a"].endswith(saved.grants["a"].token)

    await database.write("UPDATE meta SET value = '[{' WHERE key = 'relays'")
    assert RelayStore(database, lambda: DIGESTS).loaded == []


async def test_an_open_connection_is_use(world, monkeypatch):
    monkeypatch.setattr("crook.relay.connection.CONNECT_DEADLINE", float("inf"))
    relay_id = (await world.want("p")).relay_id
    path = world.reaper.grant_path(relay_id, "a")
    async with await dial(world.host, world.bus.relays.get(relay_id).port) as browser:
        await browser.send_all(f"POST {path} HTTP/1.1\r\nHost: a\r\n\r\n".encode())
        world.demand.retain(())
        for _ in range(3):
            await world.passes(IDLE_AFTER)
        assert world.route("p")
        world.reaper.revoke("a")
    await world.passes(IDLE_AFTER + 1)
    assert world.route("p") is None


async def test_a_restart_keeps_the_relay_and_a_new_owner_or_tree_does_not_get_it(world):
    route = await world.want("p")
    world.servers.put("p", PaneServers())
    await world.passes(60)
    assert world.route("p") is None
    world.serve("p")
    assert await world.want("p") == route
    world.servers.put("p", PaneServers())
    await world.passes(1)
    origins = {route.origin}
    for other in ({"shell_pid": 2}, {"tree": "/other"}):
        world.serve("p", **other)
        await world.passes(1)
        origins.add(world.route("p").origin)
    assert len(origins) == 3


async def test_past_the_limit_the_note_says_so_until_a_dead_servers_relay_makes_room(world):
    for number in range(MAX_RELAYS):
        world.serve(str(number), shell_pid=100 + number)
        assert isinstance(await world.want(str(number)), Relayed)
    assert await world.want("p") == NoRoute("crook cannot relay it: all 64 relays are in use.")
    world.servers.put("0", PaneServers())
    await world.passes(5)
    assert isinstance(world.route("p"), Relayed)
    assert len(world.bus.relays) == MAX_RELAYS


async def test_a_slow_server_is_relayed_while_it_is_judged(world, asked):
    world.serve("p", bind="0.0.0.0")
    world.demand.put(Interest("p", world.host), Demand(watched=True))
    await world.passes(1)
    meanwhile = world.route("p")
    assert meanwhile.why == reaper.BEING_CHECKED
    await world.passes(5)
    assert world.route("p") == attrs.evolve(meanwhile, why=f"refuses the host name {world.host}")


async def test_a_booting_server_gets_its_direct_link_only_once_that_is_known_to_work(world, asked):
    world.serve("p", bind="0.0.0.0", process="booting")
    world.demand.put(Interest("p", world.host), Demand(watched=True))
    await world.passes(5)
    assert (world.route("p").why, len(asked)) == (reaper.BEING_CHECKED, 2)
    await world.passes(2)
    assert world.route("p") == Direct()


async def test_a_server_that_never_answers_well_stays_relayed_and_is_left_alone(world, asked):
    world.serve("p", bind="0.0.0.0", process="broken")
    world.demand.put(Interest("p", world.host), Demand(watched=True))
    await world.passes(1000)
    assert (world.route("p").why, len(asked)) == (reaper.NEVER_SAID, reaper.MAX_ASKS)


async def test_an_api_of_its_tree_ends_a_pages_direct_link_and_anothers_does_not(world, asked):
    world.serve("p", bind="0.0.0.0", process="node")
    assert await world.want("p") == Direct()
    world.serve("elsewhere", shell_pid=2, port=8000, tree="/other", is_api=True)
    await world.passes(1)
    assert (world.route("p"), len(asked)) == (Direct(), 1)
    for pid in (7, 8, 9):  # Restarts of another page.
        world.serve("docs", shell_pid=4, port=8002, pid=pid)
        await world.passes(1)
    assert (world.route("p"), len(asked)) == (Direct(), 2)
    world.serve("api", shell_pid=3, port=8001, is_api=True)
    await world.passes(1)
    assert world.route("p").why == "has an API"


@pytest.mark.parametrize("world", [{"tls": lambda: None}], indirect=True)
async def test_with_a_certificate_a_plain_server_gets_no_direct_link(world, asked):
    world.serve("p", bind="0.0.0.0", process="node")
    route = await world.want("p")
    assert (route.origin[:8], route.why, asked) == ("https://", reaper.PLAIN_HTTP, [])


async def test_a_port_that_takes_only_sockets_has_no_page(world, asked):
    world.serve("p", bind="0.0.0.0")
    world.host = "sockets.example"
    assert await world.want("p") == NoPage()


async def test_a_host_is_asked_about_once_and_only_so_many_are_remembered(rig, world, asked):
    world.serve("p", bind="0.0.0.0")
    hosts = [f"h{number}.example" for number in range(600)]
    for some in (hosts[:10], hosts[10:20], hosts[:10], hosts[20:300], hosts[300:], []):
        world.demand.replace("all", {Interest("p", host): Demand(watched=False) for host in some})
        await rig.settle()
    assert sorted(asked) == sorted(hosts)
    assert len(rig.bus.routes.scopes()) == MAX_UNWANTED_ROUTES


async def test_a_crash_closes_the_relays_and_the_restart_opens_them_where_they_were(rig, world):
    world.serve("gone", shell_pid=2)
    gone = await world.want("gone")
    for _ in range(3):
        old = await world.want("p")
        await rig.crash(world.reaper)
        assert rig.bus.routes.status_of(RouteKey("p", 3000, world.host)) is Status.UNAVAILABLE
        assert len(rig.bus.relays) == 0
        with pytest.raises(ConnectionRefusedError):
            await dial(world.host, int(old.origin.rpartition(":")[2]))
        world.servers.drop("gone")
        await rig.restart(world.reaper)

    new = await world.want("p")
    assert [key.pane for key in rig.bus.routes] == ["p"]
    assert (new, list(rig.bus.relays)) == (old, [gone.relay_id, new.relay_id])
    await (await dial(world.host, rig.bus.relays.get(new.relay_id).port)).aclose()
