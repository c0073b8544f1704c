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
        self.reaper = RelayReaper(self.bus, Ticker(self.bus), self, RelayOptions())

    async def is_listening(self, socket_id, pid):
        await trio.sleep_forever()  # A request that gets this far stays open.

    def serve(self, pane, shell_pid=1):
        shell = Shell(
            terminal_id="t", pid=shell_pid, started=0, foreground_group=1, at_prompt=False, cwd="/"
        )
        server = Server(port=3000, binds=("::1",), dial="::1", socket_id=1, pid=1, process="")
        self.bus.shells.put(pane, shell)
        self.bus.servers.put(pane, PaneServers(servers=(server,)))

    async def want(self, pane):
        self.bus.demand.put(Interest(pane, self.host), Demand(watched=True))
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
    assert len(world.reaper.relays) == 0
    route = await world.want("p")
    for _ in range(5):
        await world.passes(IDLE_AFTER * 0.9)
    assert world.route("p") == route

    open_when_withdrawn = []
    world.bus.routes.add_listener(lambda _: open_when_withdrawn.append(len(world.reaper.relays)))
    world.bus.demand.retain(())
    await world.passes(IDLE_AFTER - 1)
    assert world.route("p") == route
    await world.passes(2)
    assert (world.route("p"), len(world.reaper.relays), open_when_withdrawn) == (None, 0, [1])
    with pytest.raises(ConnectionRefusedError):
        await dial(world.host, int(route.origin.rpartition(":")[2]))
    await world.passes(1000)
    assert len(world.reaper.relays) == 0


async def test_an_open_connection_is_use(world, mock_clock, monkeypatch):
    monkeypatch.setattr("crook.relay.connection.CONNECT_DEADLINE", float("inf"))
    relay = world.reaper.relays.get((await world.want("p")).relay_id)
    async with await dial(world.host, relay.port) as browser:
        await browser.send_all(f"POST {relay.grant_path('a')} HTTP/1.1\r\nHost: a\r\n\r\n".encode())
        world.bus.demand.retain(())
        for _ in range(3):
            await world.passes(IDLE_AFTER)
        assert world.route("p")
        relay.revoke("a")
    await world.passes(IDLE_AFTER + 1)
    assert world.route("p") is None


async def test_a_restart_keeps_the_relay_and_a_new_owner_does_not_get_it(world, mock_clock):
    route = await world.want("p")
    world.bus.servers.put("p", PaneServers())
    await world.passes(60)
    assert world.route("p") is None
    world.serve("p")
    assert await world.want("p") == route
    world.bus.servers.put("p", PaneServers())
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
    world.bus.servers.put("0", PaneServers())
    await world.passes(5)
    assert isinstance(world.route("p"), Relayed)
    assert len(world.reaper.relays) == MAX_RELAYS
