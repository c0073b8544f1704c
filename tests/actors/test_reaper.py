"""The reaper, on trio's virtual clock."""

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from crook.actors.observers.routes.pool import MAX_RELAYS
from crook.actors.observers.routes.reaper import IDLE_AFTER, RelayReaper
from crook.bus import Bus, wait_until
from crook.bus.facts.demand import Demand, Interest
from crook.bus.facts.routes import NoRoute, Relayed, RouteKey
from crook.bus.facts.servers import PaneServers, Server
from crook.bus.facts.shells import Shell
from crook.bus.ticker import Ticker
from crook.relay.dial import dial
from crook.relay.listener import RelayOptions


class World:
    def __init__(self, host, clock):
        self.bus, self.host, self.clock = Bus(), host, clock
        bus = self.bus
        self.shells, self.servers, self.demand = (
            t.claim() for t in (bus.shells, bus.servers, bus.demand)
        )
        writers = bus.routes.claim(), bus.relays.claim()
        self.reaper = RelayReaper(
            bus, *writers, ticker=Ticker(bus), listeners=self, options=RelayOptions()
        )

    async def is_listening(self, socket_id, pid):
        await trio.sleep_forever()  # A request that gets this far stays open.

    def serve(self, pane, shell_pid=1):
        shell = Shell(
            terminal_id="t", pid=shell_pid, started=0, foreground_group=1, at_prompt=False, cwd="/"
        )
        server = Server(port=3000, binds=("::1",), dial="::1", socket_id=1, pid=1, process="")
        self.shells.put(pane, shell)
        self.servers.put(pane, PaneServers(servers=(server,)))

    async def want(self, pane):
        self.demand.put(Interest(pane, self.host), Demand(watched=True))
        await wait_until(lambda: self.route(pane), self.bus.routes)
        return self.route(pane)

    def route(self, pane):
        return self.bus.routes.get(RouteKey(pane, 3000, self.host))

    async def passes(self, seconds):
        await wait_all_tasks_blocked(0.01)
        self.clock.jump(seconds)
        await wait_all_tasks_blocked(0.01)


@pytest.fixture
async def world(tailnet, mock_clock, nursery):
    world = World(tailnet.ADDRESS, mock_clock)
    nursery.start_soon(world.reaper.run)
    world.serve("p")
    return world


async def test_a_relay_opens_on_demand_and_closes_five_minutes_after_it_ends(world, mock_clock):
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


async def test_an_open_connection_is_use(world, mock_clock, monkeypatch):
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


async def test_a_restart_keeps_the_relay_and_a_new_owner_does_not_get_it(world, mock_clock):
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


async def test_past_the_limit_the_note_says_so_until_a_dead_servers_relay_makes_room(
    world, mock_clock
):
    for number in range(MAX_RELAYS):
        world.serve(str(number), shell_pid=100 + number)
        assert isinstance(await world.want(str(number)), Relayed)
    assert await world.want("p") == NoRoute("crook cannot relay it: all 64 relays are in use.")
    world.servers.put("0", PaneServers())
    await world.passes(5)
    assert isinstance(world.route("p"), Relayed)
    assert len(world.bus.relays) == MAX_RELAYS
