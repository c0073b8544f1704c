"""PortScanner, against scripted tables of processes and listeners, and scripted probes."""

import socket

import pytest
import trio

from crook.actors.observers.ports import examination
from crook.actors.observers.ports.attribution import Hidden
from crook.actors.observers.ports.examination import MAX_HANG_UPS, PROMPT_ANSWER
from crook.actors.observers.ports.offers import Offer
from crook.actors.observers.ports.probe import ANSWER_DEADLINE, REQUEST, Answer, Outcome, probe
from crook.actors.observers.ports.scanner import LAST_RETRY, PortScanner
from crook.actors.support.errors import ScanFailed
from crook.bus import Status, wait_until
from crook.bus.facts.servers import PaneServers
from crook.bus.ticker import Ticker
from tests.support.actors import make_pane, make_shell
from tests.support.fake_system import FakeListeners, FakeProcesses

SHELL = 100
OF_THE_PANE = {"HERDR_SOCKET_PATH": "/herdr.sock", "HERDR_PANE_ID": "p"}


class World:
    """One pane, "p". The ticker is not running: `ports` takes a sample."""

    def __init__(self, rig):
        self.rig, self.ticker, self.processes = rig, Ticker(rig.bus), FakeProcesses()
        self.listeners = FakeListeners(self.processes)
        self.outcomes, self.probed = {}, []  # By port. Any other speaks HTTP.
        self.at_probe = {}  # By port: the Offer that the probe shows.
        self.at_page, self.asked = {}, []  # By port: an Offer, and the seconds that it takes.
        self.processes.spawn(SHELL)
        rig.show_panes(make_pane("p"))
        rig.writers.shells.put("p", make_shell())
        self.scanner = rig.start(
            PortScanner,
            rig.bus,
            rig.writers.servers,
            ticker=self.ticker,
            table=self.listeners,
            processes=self.processes,
            hidden=Hidden(ports={6006}, processes={"Mailpit"}),
            metrics=rig.metrics,
        )

    async def probe(self, bind, port):
        self.probed.append(port)
        outcome = self.outcomes.get(port, Outcome.HTTP)
        await trio.sleep(ANSWER_DEADLINE if outcome is Outcome.SILENT else 0)
        return Answer(outcome, bind, self.at_probe.get(port, Offer.UNKNOWN))

    async def ask_for_page(self, address, port, *, tls):
        self.asked.append(port)
        offer, seconds = self.at_page.get(port, (Offer.UNKNOWN, 0))
        await trio.sleep(seconds)
        return offer

    def serve(self, port, pid, *, address="127.0.0.1", name="node", parent=SHELL, **fields):
        self.listeners.listen(port, pid, address=address)
        return self.processes.spawn(pid, name=name, parent=parent, **fields)

    async def servers(self, pane_id="p"):
        await self.rig.settle()
        await self.ticker.sample_now()
        await self.rig.settle()
        return self.rig.bus.servers.get(pane_id)

    async def ports(self, pane_id="p"):
        return [server.port for server in (await self.servers(pane_id)).servers]

    async def shown(self, pane_id="p"):
        return [server.port for server in (await self.servers(pane_id)).shown]

    async def surveyed(self, pane_id="p"):
        return [found.server.port for found in await self.scanner.survey(pane_id)]


@pytest.fixture
async def world(rig, monkeypatch):
    world = World(rig)
    monkeypatch.setattr(examination, "probe", world.probe)
    monkeypatch.setattr(examination, "ask_for_page", world.ask_for_page)
    await rig.settle()
    return world


async def test_a_server_is_probed_once_and_shown_while_it_listens(world):
    assert await world.servers() == PaneServers()
    world.processes.spawn(150, name="npm", parent=SHELL)
    world.serve(3000, 200, parent=150)
    for _ in range(3):
        (server,) = (await world.servers()).servers
    assert (server.port, server.pid, server.process, server.tls) == (3000, 200, "node", False)
    assert world.probed == [3000]
    world.processes.exit(200)
    await world.rig.settle()  # Its exit is news enough, with no tick.
    assert world.rig.bus.servers.get("p") == PaneServers()


async def test_a_server_restarted_on_its_port_is_probed_again(world):
    world.serve(3000, 200)
    await world.servers()
    world.processes.exit(200)
    world.outcomes[3000] = Outcome.HTTPS
    world.serve(3000, 201)
    assert [(s.pid, s.tls) for s in (await world.servers()).servers] == [(201, True)]


async def test_twins_and_workers_are_one_server(world):
    world.processes.spawn(200, parent=SHELL)
    world.processes.spawn(201, parent=200)
    world.listeners.listen(3000, 200, 201)
    world.serve(3000, 202, address="::1")
    (server,) = (await world.servers()).servers
    assert (server.pid, server.binds) == (200, ("127.0.0.1", "::1"))


async def test_a_fixed_port_goes_before_kernel_assigned_ones(world):
    for pid, port in enumerate((40000, 40001, 65000), 200):
        world.serve(port, pid)
    assert await world.surveyed() == [40000, 40001, 65000]
    assert [server.port for server in (await world.servers()).shown] == [40000, 65000]


async def test_a_cold_server_holds_readers_briefly_and_is_found_once_it_answers(rig, world):
    world.outcomes[3000] = Outcome.SILENT
    world.serve(3000, 200)
    assert await world.servers() == PaneServers(probing=True)
    await rig.advance(PROMPT_ANSWER + 0.01)
    assert (await world.servers(), await world.surveyed()) == (PaneServers(), [])
    del world.outcomes[3000]
    await rig.advance(ANSWER_DEADLINE + 1)
    assert await world.ports() == [3000]


@pytest.mark.parametrize(
    ("outcome", "times"), [(Outcome.OTHER, 1), (Outcome.HUNG_UP, MAX_HANG_UPS)]
)
async def test_what_is_not_http_is_soon_left_alone(rig, world, outcome, times):
    world.outcomes[5432] = outcome
    world.serve(5432, 200)
    await world.servers()
    await rig.advance(3600)
    assert await world.ports() == await world.surveyed() == []
    assert len(world.probed) == times


async def test_debuggers_and_hidden_servers_are_never_probed(world):
    world.serve(9300, 200, arguments=("node", "--inspect=9300"))
    world.serve(6006, 201)
    world.serve(8025, 202, name="mailpit")
    assert await world.ports() == await world.surveyed() == await world.surveyed(None) == []
    assert world.probed == []


async def test_an_agents_own_ports_and_its_mcp_servers_are_not_pages(world):
    world.serve(4000, 200, name="codex")
    world.serve(4001, 201, parent=200, group=200, piped=True)
    world.serve(4002, 202, parent=200, group=200)
    assert (await world.ports(), await world.surveyed()) == ([4002], [4000, 4001, 4002])


async def test_a_strangers_listener_is_probed_only_by_an_unfiltered_survey(world):
    world.serve(8080, 200, parent=1)
    assert await world.ports() == await world.surveyed() == world.probed == []
    assert [(s.port, pane) for s, pane in await world.scanner.survey(None)] == [(8080, None)]


async def test_a_detached_server_stays_with_its_pane(world):
    world.processes.spawn(200, parent=SHELL)
    child = world.processes.spawn(201, parent=200, environment=OF_THE_PANE, started=1)
    world.listeners.listen(3000, 200, 201)
    await world.servers()
    child.parent = 1
    world.processes.exit(200)
    assert [server.pid for server in (await world.servers()).servers] == [201]


async def test_a_pane_is_known_through_a_link_to_its_socket(world, home):
    (home / "link").symlink_to("/herdr.sock")
    variables = OF_THE_PANE | {"HERDR_SOCKET_PATH": str(home / "link")}
    world.serve(3000, 200, parent=1, environment=variables)
    assert await world.ports() == [3000]


async def test_a_server_older_than_the_panes_shell_is_not_its_own(world):
    world.serve(3000, 200, parent=1, environment=OF_THE_PANE, started=-1)
    assert await world.ports() == []


async def test_a_suspended_server_is_not_shown_until_it_goes_on(rig, world):
    server = world.serve(3000, 200)
    rig.writers.shells.put("p", make_shell(at_prompt=False))
    assert await world.ports() == [3000]
    server.stopped = True
    rig.writers.shells.put("p", make_shell())
    assert await world.ports() == []
    server.stopped = False
    assert await world.ports() == [3000]


async def test_a_server_follows_its_shell_to_another_pane_id(rig, world):
    world.serve(3000, 200)
    await world.servers()
    rig.show_panes(make_pane("moved"))
    rig.writers.shells.put("moved", make_shell())
    assert (await world.ports("moved"), list(rig.bus.servers)) == ([3000], ["moved"])


async def test_a_failing_scan_is_unknown_and_not_empty(rig, world):
    world.serve(3000, 200)
    await world.servers()
    world.listeners.error = OSError("out of order")
    assert (await world.servers(), rig.bus.servers.status_of("p")) == (None, Status.UNAVAILABLE)
    with pytest.raises(ScanFailed, match="out of order"):
        await world.surveyed(None)
    world.listeners.error = None
    assert await world.ports() == [3000]


async def test_an_owner_that_could_not_be_described_is_sought_again_ever_less_often(
    rig, world, monkeypatch
):
    world.serve(3000, 200)
    describe, asked = world.processes.describe, []
    with monkeypatch.context() as patch:
        patch.setattr(
            world.processes,
            "describe",
            lambda pid: asked.append(pid) if pid == 200 else describe(pid),
        )
        for _ in range(20):
            assert await world.ports() == []
            await rig.advance(1)
    assert len(asked) < 20
    await rig.advance(LAST_RETRY)
    assert await world.ports() == [3000]


async def test_another_users_socket_is_not_sought_again(rig, world, monkeypatch):
    world.serve(3000, 200)
    walked = []
    monkeypatch.setattr(world.listeners, "sockets_of", lambda pid: walked.append(pid) or set())
    await world.ports()
    assert walked
    walked.clear()
    await rig.advance(LAST_RETRY)
    assert (await world.ports(), walked) == ([], [])


async def test_after_crashes_it_publishes_all_anew(rig, world):
    rig.show_panes(make_pane("p"), make_pane("closing"))
    rig.writers.shells.put("closing", make_shell(pid=101))
    world.serve(3000, 200)
    await world.servers()
    for _ in range(3):
        await rig.crash(world.scanner)
        await rig.restart(world.scanner)
    await rig.crash(world.scanner)
    assert rig.bus.servers.status_of("p") is Status.UNAVAILABLE
    with pytest.raises(ScanFailed, match="restarting"):
        await world.surveyed()

    rig.show_panes(make_pane("p"))
    world.processes.exit(200)
    world.serve(3001, 201)
    await rig.restart(world.scanner)
    assert (await world.ports(), list(rig.bus.servers.scopes())) == ([3001], ["p"])


async def test_a_real_probe_gives_up_on_silence_and_hears_a_late_answer(rig, world, monkeypatch):
    monkeypatch.setattr(examination, "probe", probe)
    with socket.create_server(("127.0.0.1", 0)) as cold:
        world.serve(port := cold.getsockname()[1], 200)
        await world.servers()
        with cold.accept()[0] as first:
            await rig.advance(ANSWER_DEADLINE + 1)
            assert (first.recv(1000), first.recv(1), await world.ports()) == (REQUEST, b"", [])
        with cold.accept()[0] as second:
            second.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            await wait_until(lambda: rig.bus.servers.get("p").on_port(port), rig.bus.servers)
