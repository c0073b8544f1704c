"""RelayReaper, with real listening sockets and trio's virtual clock."""

import pytest
import trio

from crook.actors.observers.routes import reaper
from crook.actors.observers.routes.direct import SocketsOnly
from crook.actors.observers.routes.pool import MAX_RELAYS
from crook.actors.observers.routes.reaper import IDLE_AFTER, MAX_UNWANTED_ROUTES, RelayReaper
from crook.bus import Status, wait_until
from crook.bus.facts.demand import Demand, Interest
from crook.bus.facts.routes import Direct, NoPage, NoRoute, Relayed, RouteKey
from crook.bus.facts.servers import PaneServers, Server
from crook.bus.ticker import Ticker
from crook.relay.dial import dial
from crook.relay.listener import RelayOptions
from tests.support.actors import make_shell


class World:
    def __init__(self, rig, host):
        self.rig, self.bus, self.host, writers = rig, rig.bus, host, rig.writers
        self.shells, self.servers, self.demand = writers.shells, writers.servers, writers.demand
        self.reaper = rig.start(
            RelayReaper,
            rig.bus,
            writers.routes,
            writers.relays,
            ticker=Ticker(rig.bus),
            listeners=self,
            options=RelayOptions(),
        )

    async def is_listening(self, socket_id, pid):
        await trio.sleep_forever()  # A request that gets this far stays open.

    def serve(self, pane, shell_pid=1, bind="::1"):
        server = Server(port=3000, binds=(bind,), dial="::1", socket_id=1, pid=1, process="")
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
async def world(tailnet, rig):
    world = World(rig, tailnet.ADDRESS)
    world.serve("p")
    return world


@pytest.fixture
def asked(monkeypatch):
    """Stands in for asking a wide-bound server about a host name. The name says how it answers."""
    hosts = []

    async def why_direct_fails(server, host, others):
        hosts.append(host)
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


async def test_a_restart_keeps_the_relay_and_a_new_owner_does_not_get_it(world):
    route = await world.want("p")
    world.servers.put("p", PaneServers())
    await world.passes(60)
    assert world.route("p") is None
    world.serve("p")
    assert await world.want("p") == route
    world.servers.put("p", PaneServers())
    await world.passes(1)
    world.serve("p", shell_pid=2)
    assert (await world.want("p")).origin != route.origin


async def test_past_the_limit_the_note_says_so_until_a_dead_servers_relay_makes_room(world):
    for number in range(MAX_RELAYS):
        world.serve(str(number), shell_pid=100 + number)
        assert isinstance(await world.want(str(number)), Relayed)
    assert await world.want("p") == NoRoute("crook cannot relay it: all 64 relays are in use.")
    world.servers.put("0", PaneServers())
    await world.passes(5)
    assert isinstance(world.route("p"), Relayed)
    assert len(world.bus.relays) == MAX_RELAYS


async def test_a_slow_refusal_gives_a_direct_link_meanwhile_and_a_relay_after(world, asked):
    world.serve("p", bind="0.0.0.0")
    world.demand.put(Interest("p", world.host), Demand(watched=True))
    await world.passes(1)
    assert world.route("p") == Direct()
    await world.passes(5)
    assert world.route("p").why == f"refuses the host name {world.host}"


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


async def test_a_crash_closes_the_relays_and_the_restart_opens_those_still_wanted(rig, world):
    world.serve("gone", shell_pid=2)
    await world.want("gone")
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
    assert list(rig.bus.relays) == [new.relay_id] != [old.relay_id]
    await (await dial(world.host, rig.bus.relays.get(new.relay_id).port)).aclose()
