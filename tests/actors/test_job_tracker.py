"""JobTracker and its source, against a scripted process table and screen."""

import errno
from unittest.mock import Mock

import attrs
import psutil
import pytest
from structlog.testing import capture_logs

from crook.actors.adapters.system.psutil_calls import all_pids
from crook.actors.adapters.system.terminals import TerminalState
from crook.actors.observers.shells import follower, reruns
from crook.actors.observers.shells.tracker import JobTracker
from crook.actors.projectors.suggestions.rules import RuleSet
from crook.actors.projectors.suggestions.sources.jobs import run_again
from crook.actors.support.threads import DiskTimeout
from crook.bus.facts.servers import PaneServers, Server
from tests.support.actors import make_pane, make_shell
from tests.support.fake_system import FakeProcesses

SHELL = 100


class World:
    """It is its own Herdr, which answers reads of the screen."""

    def __init__(self, rig):
        self.rig, self.processes, self.pane = rig, FakeProcesses(), make_pane("p")
        self.processes.spawn(SHELL, arguments=("bash",))
        self.rows, self.reads, self.reaped = ["$"], 0, 0
        self.scrollback, self.environment = [], {"HOME": "/home"}
        self.tracker = rig.start(JobTracker, rig.bus, rig.writers.jobs, self.processes)
        rig.show_panes(self.pane)
        self.serve()

    async def call(self, method, params, within):
        self.reads += 1
        above = self.scrollback if params["source"] == "recent" else []
        return {"read": {"text": "\r\n".join(above + self.rows)}}

    def serve(self, *ports, pid=0):
        where = {"binds": ("::1",), "dial": "::1", "socket_id": 1, "pid": pid, "process": ""}
        servers = tuple(Server(port=port, **where) for port in ports)
        self.rig.writers.servers.put("p", PaneServers(servers=servers))

    async def sample(self, group=SHELL, cwd="/shop"):
        shell = attrs.evolve(make_shell(cwd, at_prompt=group == SHELL), foreground_group=group)
        self.rig.writers.shells.put("p", shell)
        self.tracker.note(follower.Sample(self.pane, shell, self.reaped))
        await self.rig.settle()

    async def start(self, line, pid=101, shown=None):
        self.rows[-1:] = [shown or f"$ {line}", "output"]
        self.processes.spawn(pid, parent=SHELL, name=line.split()[0], arguments=line.split())
        self.processes.running[pid].environment = self.environment
        await self.sample(pid)

    async def end(self, pid=101):
        self.processes.exit(pid)
        self.rows.append("$")
        self.reaped += 1
        await self.sample()

    async def run_unseen(self, line, output="output"):
        self.rows[-1:] = [f"$ {line}", output, "$"]
        self.reaped += 1
        await self.sample()

    def verdict(self):
        """The chip's label and command, or the reason."""
        rules = RuleSet([run_again], self.rig.metrics)
        found = rules.judge(rules.observe(self.rig.bus, self.pane, None))["run_again"]
        if isinstance(found, str):
            return found.removeprefix("Nothing to run again: ")
        return found[0].chip.label, found[0].chip.params["command"]


@pytest.fixture
async def world(rig, monkeypatch):
    world = World(rig)
    monkeypatch.setattr(follower, "HerdrClient", lambda path: world)
    monkeypatch.setattr(follower, "terminal_of", lambda pid: TerminalState(80, 24, True, False))
    await rig.settle()
    await world.sample()
    return world


async def test_a_shell_that_does_nothing_costs_nothing(rig, world):
    await rig.advance(60)
    assert (world.reads, world.verdict()) == (0, "crook has not seen a job end in this shell.")


async def test_a_test_run_is_offered_from_its_end_until_the_next_job(world):
    await world.start("vitest --watch")
    assert world.verdict() == "the shell is running a command."
    await world.end()
    assert world.verdict() == ("Run tests again", "vitest --watch")
    await world.run_unseen("", output="$")  # A prompt's own hook has run.
    assert world.verdict() == ("Run tests again", "vitest --watch")
    await world.run_unseen("ls")
    assert world.verdict() == reruns.NEITHER.reason


async def test_a_server_is_its_jobs_own_and_is_remembered_if_it_next_dies_at_once(rig, world):
    world.serve(9000, pid=world.processes.spawn(50, parent=SHELL).pid)
    await world.start("sleep 9")
    await world.end()
    assert world.verdict() == reruns.NEITHER.reason
    await world.start("serve")
    world.serve(5173, pid=world.processes.spawn(102, parent=101).pid)
    await rig.settle()
    await world.end()
    assert world.verdict() == "this pane still serves :5173."
    world.serve()
    assert world.verdict() == ("Restart :5173", "serve")
    await world.run_unseen("ls")
    await world.run_unseen("serve", output="SyntaxError")
    assert world.verdict() == ("Restart :5173", "serve")


async def test_a_job_that_starts_while_no_descriptor_is_free_is_read_later(rig, world):
    world.processes.out_of_descriptors = True
    await world.start("serve")
    world.processes.out_of_descriptors = False
    world.serve(5173, pid=101)
    await rig.advance(follower.UNREADABLE_RETRY + 0.1)
    await world.end()
    world.serve()
    assert world.verdict() == ("Restart :5173", "serve")


async def test_a_job_is_read_later_if_the_process_table_kept_growing(rig, world, monkeypatch):
    with monkeypatch.context() as growing:
        growing.setattr(psutil, "pids", Mock(side_effect=RuntimeError("retry limit exceeded")))
        growing.setattr(world.processes, "pids_in_group", lambda group: all_pids())
        await world.start("serve")
    world.serve(5173, pid=101)
    await rig.advance(follower.UNREADABLE_RETRY + 0.1)
    await world.end()
    world.serve()
    assert world.verdict() == ("Restart :5173", "serve")


@pytest.mark.parametrize("error", [DiskTimeout(), PermissionError(errno.EACCES, "Denied")])
async def test_a_job_that_stays_unreadable_is_logged_and_not_polled(rig, world, monkeypatch, error):
    read = Mock(side_effect=error)
    monkeypatch.setattr(follower, "inspect_job", read)
    with capture_logs() as logged:
        await world.start("serve")
        await rig.advance(10 * follower.UNREADABLE_RETRY)
    assert read.call_count == 1
    assert [entry["reason"] for entry in logged] == [str(error)]


async def test_a_job_whose_read_hangs_is_still_known_by_its_screen(world, monkeypatch):
    hung = set()

    async def in_thread(read, *, key, within):
        """The rig would wait for a real thread. Here one that hangs takes all of its key's."""
        if read.func is follower.inspect_job:
            hung.add(key)
        if key in hung:
            raise DiskTimeout
        return read()

    monkeypatch.setattr(follower, "in_thread", in_thread)
    await world.start("pytest -x")
    await world.end()
    assert hung
    assert world.verdict() == ("Run tests again", "pytest -x")


async def test_an_agents_server_is_not_offered(rig, world):
    await world.start("claude")
    world.serve(5173, pid=world.processes.spawn(102, parent=101).pid)
    await rig.settle()
    world.serve()
    await world.end()
    assert world.verdict() == "its last job was an agent."


async def test_a_stopped_job_is_offered_only_once_it_has_ended_in_front(world):
    await world.start("pytest -x")
    world.rows.append("$")
    await world.sample()
    assert world.verdict() == reruns.STOPPED.reason
    world.rows[-1:] = ["$ fg"]
    await world.sample(101)
    await world.end()
    assert world.verdict() == ("Run tests again", "pytest -x")


async def test_a_job_whose_variables_are_hidden_does_not_take_the_last_ones_line(world):
    world.environment = {}
    await world.start("pytest -x", shown="$ DB=live pytest -x")
    await world.end()
    assert world.verdict() == ("Run tests again", "DB=live pytest -x")
    await world.start("pytest -x", shown="^Cpytest -xq")
    await world.end()
    assert world.verdict() == reruns.UNKNOWN_LINE.reason


@pytest.mark.parametrize("environment", [{"HOME": "/home"}, {}])
async def test_an_alias_is_offered_as_it_was_typed(world, environment):
    world.environment = environment
    for _ in range(2):
        await world.start("pytest -x", shown="$ t")
        await world.end()
        assert world.verdict() == ("Run tests again", "t")


@pytest.mark.parametrize("garbled", ["^Cpytest -xq", "outpytest -x"])
async def test_a_line_that_bash_drew_over_is_never_taken_for_the_one_above(world, garbled):
    await world.run_unseen("rm -r build")
    await world.start("pytest -x", shown=garbled)
    await world.end()
    assert world.verdict() == reruns.UNKNOWN_LINE.reason
    await world.start("pytest -x", shown="$ make && pytest -x")
    await world.end()
    await world.start("pytest -x", shown=garbled)
    await world.end()
    assert world.verdict() == ("Run tests again", "make && pytest -x")


async def test_the_scrollback_counts_after_long_output_but_not_after_a_clear(world):
    world.scrollback, world.reaped = ["$ make test"], 1
    await world.sample()
    assert world.verdict() == "crook has not seen a job end in this shell."
    world.rows, world.reaped = ["output"] * 23 + ["$"], 2
    await world.sample()
    assert world.verdict() == ("Run tests again", "make test")


async def test_a_command_that_was_only_printed_is_not_offered(world):
    for _ in range(2):
        await world.run_unseen("cat README", output="$ make clean && make test")
        assert world.verdict() == reruns.NEITHER.reason
    await world.run_unseen("make test")
    assert world.verdict() == ("Run tests again", "make test")
    world.scrollback, world.rows = ["$ cat LONG"], ["text"] * 23 + ["$ make check", "$"]
    world.reaped += 1
    await world.sample()
    assert world.verdict() == reruns.NEITHER.reason
    await world.start("scaffold")
    world.rows.append("$ npm test")
    await world.end()
    assert world.verdict() == reruns.NEITHER.reason


async def test_a_loop_of_short_jobs_is_not_read_but_one_that_lasts_is(rig, world):
    world.rows = ["$ for n in $(seq 40); do date; done; pytest"]
    for pid in range(101, 141):
        world.processes.spawn(pid, parent=SHELL, name="date", arguments=["date"])
        await world.sample(pid)
        await rig.advance(0.125)
        world.processes.exit(pid)
    assert world.reads == follower.MAX_QUICK_JOBS
    world.processes.spawn(200, parent=SHELL, name="pytest", arguments=["pytest"])
    await world.sample(200)
    await rig.advance(2 * follower.LASTING)
    await world.end(200)
    assert world.verdict() == ("Run tests again", world.rows[0].removeprefix("$ "))


async def test_a_cd_takes_it_away_for_good(world):
    await world.run_unseen("make test")
    assert world.verdict() == ("Run tests again", "make test")
    for cwd in ("/elsewhere", "/shop"):
        await world.sample(cwd=cwd)
        assert world.verdict() == reruns.MOVED.reason


async def test_a_command_that_was_not_found_or_went_to_the_background_is_not_offered(world):
    await world.run_unseen("pytest", output="bash: pytest: command not found")
    assert world.verdict() == reruns.NEITHER.reason
    await world.run_unseen("pytest &")
    assert world.verdict() == reruns.STOPPED.reason


async def test_it_waits_for_a_prompt_that_is_slow_to_be_drawn(rig, world):
    world.rows, world.reaped = ["$ make test", "ok"], 1
    await world.sample()
    world.rows.append("$")
    await rig.advance(0.1)
    assert world.verdict() == ("Run tests again", "make test")


async def test_after_a_crash_it_knows_nothing_until_the_next_job(rig, world):
    await world.run_unseen("make test")
    await rig.crash(world.tracker)
    assert world.verdict() == "crook's job tracker is restarting."
    await rig.restart(world.tracker)
    assert world.verdict() == "crook has not seen a job end in this shell."
    await world.run_unseen("make check")
    assert world.verdict() == ("Run tests again", "make check")


async def test_a_job_is_kept_while_its_shell_is_looked_for_and_goes_with_its_pane(rig, world):
    await world.run_unseen("make test")
    rig.writers.shells.drop("p")
    await rig.settle()
    assert rig.bus.jobs.get("p").command == "make test"
    rig.show_panes()
    await rig.settle()
    assert "p" not in rig.bus.jobs


async def test_a_job_that_is_interrupted_as_the_screen_is_read_keeps_its_line(world):
    read = world.call

    async def read_late(*arguments, **options):
        world.call = read
        world.processes.exit(101)
        world.rows += ["^CTraceback (most recent call last):", "$"]
        return await read(*arguments, **options)

    world.call = read_late
    await world.start("pytest", shown="$ make && pytest")
    world.reaped += 1
    await world.sample()
    assert world.verdict() == ("Run tests again", "make && pytest")
