"""PaneMapper, against a scripted Herdr and process table."""

import attrs
import pytest
from trio.testing import wait_all_tasks_blocked

from crook.actors.observers.shells.mapper import HUNG_AFTER, LAST_RETRY, PaneMapper
from crook.bus import Status
from crook.bus.facts.demand import Demand, Interest
from crook.bus.ticker import FAST, SLOW, Ticker
from tests.support.actors import make_pane, make_shell
from tests.support.fake_herdr import FakeHerdr
from tests.support.fake_system import FakeProcesses, FakeTerminals
from tests.support.waiting import PATIENCE

TICK = FAST * 1.01


class World:
    def __init__(self, rig, herdr):
        self.rig, self.herdr, self.processes = rig, herdr, FakeProcesses()
        self.ticker, self.panes = rig.start(Ticker, rig.bus), {}
        self.terminals, self.outputs = FakeTerminals(), []
        self.mapper = rig.start(
            PaneMapper,
            rig.bus,
            rig.writers.shells,
            ticker=self.ticker,
            processes=self.processes,
            terminals=self.terminals,
            metrics=rig.metrics,
            on_output=lambda: self.outputs.append(1),
        )
        rig.writers.demand.put(Interest(None, None), Demand(watched=True))

    async def open(self, pane_id="p", pid=100, *, terminal_id="t", **fields):
        """Open a pane, and return its shell's process."""
        shell = self.processes.spawn(pid, **fields) if pid else None
        self.herdr.shell_pids[pane_id] = pid
        self.panes[pane_id] = make_pane(pane_id, terminal_id=terminal_id, cwd="/reported")
        self.show_panes()
        await self.rig.settle()
        return shell

    def show_panes(self):
        self.rig.show_panes(*self.panes.values())
        session = attrs.evolve(self.rig.bus.sessions.get("default"), socket_path=self.herdr.path)
        self.rig.writers.sessions.put("default", session)

    async def shell(self, pane_id="p", after=TICK):
        await self.rig.advance(after)
        return self.rig.bus.shells.get(pane_id)


@pytest.fixture
async def world(rig, home):
    return World(rig, await FakeHerdr(home / "herdr.sock", rig.nursery).start())


async def test_herdr_is_asked_once_and_the_shell_then_sampled(world):
    shell = await world.open()
    assert await world.shell(after=0) == make_shell()
    shell.cwd = "/elsewhere"
    assert await world.shell() == make_shell("/elsewhere")
    shell.foreground = world.processes.spawn(101, name="claude", cwd="/the/jobs").pid
    assert await world.shell() == make_shell("/the/jobs", at_prompt=False)
    assert len(world.herdr.requests) == 1


async def test_with_no_demand_it_samples_slowly_or_on_request(rig, world):
    shell = await world.open()
    rig.writers.demand.retain(())
    await rig.advance(TICK)
    before = world.processes.samples
    await rig.advance(SLOW * 4)
    assert world.processes.samples == before + 4
    shell.cwd = "/elsewhere"
    await world.ticker.sample_now()
    assert rig.bus.shells.get("p").cwd == "/elsewhere"


async def test_a_shell_that_became_another_program_shows_no_prompt(world):
    (await world.open()).name = "vim"
    assert not (await world.shell()).at_prompt


async def test_a_shell_that_runs_a_script_shows_no_prompt_until_it_execs_one(world):
    shell = await world.open(name="sh", arguments=("sh", "-c", "read line; exec sh"))
    assert not (await world.shell(after=1)).at_prompt
    shell.arguments = ("sh",)
    assert (await world.shell(after=2)).at_prompt


@pytest.mark.parametrize("pid", [None, 0, -1, "100", 2**40, 999])
async def test_a_pane_with_no_shell_pid_is_unavailable_and_not_loading(rig, world, pid):
    await world.open(pid=None)
    world.herdr.shell_pids["p"] = pid
    world.processes.spawn(100)
    for wait in (0, 0.5):
        assert await world.shell(after=wait) is None
        assert rig.bus.shells.status_of("p") is Status.UNAVAILABLE
    assert rig.bus.directory_of(world.panes["p"]) == "/reported"
    world.herdr.shell_pids["p"] = 100
    assert await world.shell(after=1) == make_shell()


async def test_a_missing_shell_is_asked_about_ever_less_often(rig, world):
    rig.writers.demand.retain(())
    await world.open(pid=None)
    await rig.advance(LAST_RETRY * 2)
    assert 5 < len(world.herdr.requests) < 15


async def test_a_shell_that_exits_is_unavailable_until_herdr_names_another(rig, world):
    await world.open()
    world.processes.exit(100)
    assert await world.shell() is None
    assert rig.bus.shells.status_of("p") is Status.UNAVAILABLE
    world.herdr.shell_pids["p"] = world.processes.spawn(200).pid
    assert await world.shell(after=1) == make_shell(pid=200)


async def test_a_reused_id_brings_nothing_of_the_old_pane(rig, world):
    await world.open()
    world.herdr.delay = 1
    await world.open(pid=200, terminal_id="new")
    assert (await world.shell(), rig.bus.shells.status_of("p")) == (None, Status.LOADING)
    assert await world.shell(after=1) == make_shell(pid=200, terminal_id="new")
    assert len(world.processes.open_probes) == 1


@pytest.mark.parametrize("pid", [100, None])
async def test_a_closed_pane_leaves_nothing(rig, world, pid):
    await world.open(pid=pid)
    rig.show_panes()
    await rig.advance(1)
    assert (rig.bus.shells.scopes(), world.processes.open_probes) == ({}, set())


async def test_without_process_info_the_shell_is_found_by_its_variables(world):
    def variables(pane_id, path=world.herdr.path):
        return {"HERDR_SOCKET_PATH": path, "HERDR_PANE_ID": pane_id}

    world.herdr.missing = {"pane.process_info"}
    world.processes.spawn(50, name="herdr")
    world.processes.spawn(300, parent=100, environment=variables("p"))  # A shell within it.
    world.processes.spawn(400, parent=50, environment=variables("q"))
    world.processes.spawn(500, parent=50, environment=variables("p", "/another.sock"))
    await world.open(parent=50, environment=variables("p"))
    assert (await world.shell()).pid == 100


async def test_the_portable_side_asks_herdr_for_the_group_and_the_disk_for_the_cwd(world, home):
    world.processes.portable = True
    (folder := home / "folder").mkdir()
    shell = await world.open(cwd=str(folder))
    assert await world.shell(after=1) == make_shell(str(folder))
    assert len(world.herdr.requests) == 1
    shell.foreground = world.herdr.groups["p"] = 101
    folder.rmdir()
    assert await world.shell() == make_shell(None, at_prompt=False)


async def test_a_shell_whose_sample_hangs_is_unavailable_and_delays_no_other(
    rig, world, mock_clock, home
):
    async def run_until(condition):  # `advance` would wait for the thread that hangs.
        for _ in range(PATIENCE * 500):
            await wait_all_tasks_blocked(0.002)
            if condition():
                return
            mock_clock.jump(HUNG_AFTER / 20)
        pytest.fail("it never held")

    shells, processes = rig.bus.shells, world.processes
    processes.portable = True
    await world.open("hung", 100, cwd="/")
    other = await world.open("other", 200, cwd="/")
    processes.hung.add(100)
    try:
        await run_until(lambda: shells.status_of("hung") is Status.UNAVAILABLE)
        other.cwd = str(home)
        await run_until(lambda: shells.get("other") == make_shell(str(home), pid=200))
    finally:
        processes.recovered.set()
    await run_until(lambda: shells.get("hung") == make_shell("/"))


async def test_after_crashes_it_publishes_all_anew(rig, world):
    shell = await world.open()
    await world.open("closing", 200)
    world.herdr.delay = 1  # So that these crashes come in the middle of a request.
    for _ in range(3):
        await rig.crash(world.mapper)
        await rig.restart(world.mapper)
    await rig.crash(world.mapper)
    assert rig.bus.shells.status_of("p") is Status.UNAVAILABLE
    assert world.processes.open_probes == set()
    await world.ticker.sample_now()  # Nobody is left waiting for it.

    shell.cwd = "/elsewhere"
    world.herdr.delay = 0
    del world.panes["closing"]
    await world.open("new", 300)
    await rig.restart(world.mapper)
    assert dict(rig.bus.shells.items()) == {
        "p": make_shell("/elsewhere"),
        "new": make_shell(pid=300),
    }
    assert rig.bus.shells.scopes().keys() == {"p", "new"}
