"""PaneMapper where terminals can be heard: when it looks at a shell, and when it does not."""

import pytest

from crook.actors.observers.shells import audit
from crook.actors.observers.shells.cues import BURST, LOOKS_AFTER_SHELL, QUIET_AFTER
from crook.actors.observers.shells.mapper import BRIEF
from crook.bus import Subscription
from crook.bus.ticker import CALM, FAST, YOUNG_FOR
from tests.actors.test_mapper import TICK, world
from tests.support.actors import make_shell

__all__ = ["world"]

REST = YOUNG_FOR + 2 * QUIET_AFTER


@pytest.fixture
async def shell(rig, world, monkeypatch):
    """A resting shell, which no audit reads."""
    monkeypatch.setattr(audit, "AT_A_TIME", 0)
    world.terminals.is_heard = True
    process = await world.open()
    await rig.advance(REST)
    return process


async def samples_in(world, seconds, *, writing_every=None):
    before = world.processes.samples
    for _ in range(round(seconds / writing_every) if writing_every else 1):
        if writing_every:
            world.terminals.write(100)
        await world.rig.advance(writing_every or seconds)
    return world.processes.samples - before


async def start_job(world, shell, pid=101, **fields):
    shell.foreground = world.processes.spawn(pid, name="make", **fields).pid
    world.terminals.write(100)
    assert not (await world.shell(after=BRIEF * 1.01)).at_prompt


async def test_a_quiet_shell_is_not_read_and_one_that_speaks_is_at_once(world, shell):
    shell.cwd = "/elsewhere"
    world.outputs.clear()
    assert await samples_in(world, 60) == 0
    assert not world.outputs
    world.terminals.write(100)
    assert await world.shell(after=0) == make_shell("/elsewhere")
    assert world.outputs


@pytest.mark.parametrize("late_by", [0.001, 0.1, 2])
async def test_a_silent_job_that_takes_the_terminal_after_its_echo_is_seen(world, shell, late_by):
    world.terminals.write(100)
    await world.rig.advance(late_by)
    shell.foreground = world.processes.spawn(101, name="sleep").pid
    assert not (await world.shell(after=max(LOOKS_AFTER_SHELL) + BRIEF)).at_prompt


async def test_a_job_that_follows_another_without_a_word_is_seen(world, shell):
    await start_job(world, shell)
    await world.rig.advance(REST)
    world.processes.exit(101)
    shell.foreground = world.processes.spawn(102, name="sleep", cwd="/next").pid
    assert (await world.shell(after=BRIEF * 1.01)).cwd == "/next"


async def test_a_pipeline_that_has_lost_its_leader_is_sampled_until_it_ends(world, shell):
    await start_job(world, shell)
    world.processes.exit(101)
    await world.rig.advance(REST)
    shell.foreground = shell.pid
    assert (await world.shell(after=CALM)).at_prompt
    assert await samples_in(world, 60) == 0


async def test_jobs_are_followed_while_no_descriptor_is_free(rig, world, shell):
    world.processes.out_of_descriptors = True
    await start_job(world, shell)
    await rig.advance(REST)
    world.processes.exit(101)
    shell.foreground = shell.pid
    assert (await world.shell(after=CALM)).at_prompt
    assert rig.health(world.mapper).restarts == 0


async def test_a_new_jobs_first_line_has_the_ports_read_at_once(rig, world, shell):
    shell.foreground = world.processes.spawn(101, name="node").pid
    world.terminals.write(100)
    await rig.advance(BRIEF / 2)
    world.outputs.clear()
    world.terminals.write(100)
    await rig.settle()
    assert world.outputs


async def test_a_brief_job_changes_no_fact(rig, world, shell):
    with Subscription(rig.bus.shells) as changes:
        shell.foreground = world.processes.spawn(101, name="ls").pid
        world.terminals.write(100)
        await rig.advance(BRIEF / 2)
        shell.foreground = shell.pid
        await rig.advance(1)
        assert not changes.take()


@pytest.mark.parametrize("in_job", [False, True])
async def test_a_chatty_pane_is_read_at_the_ticks_alone_until_it_is_quiet(world, shell, in_job):
    if in_job:
        await start_job(world, shell)
    assert await samples_in(world, 1, writing_every=0.004) < 2 * (BURST + 30)
    await samples_in(world, REST, writing_every=0.05)
    assert await samples_in(world, 5, writing_every=0.05) == pytest.approx(5 / FAST, abs=1)
    shell.cwd = world.processes.running[shell.foreground].cwd = "/elsewhere"
    assert (await world.shell(after=TICK)).cwd == "/elsewhere"
    await world.rig.advance(REST)
    assert await samples_in(world, 60) == 0


async def test_the_end_of_a_chatty_job_shows_at_once(world, shell):
    await start_job(world, shell)
    await samples_in(world, 8, writing_every=0.02)
    world.processes.exit(101)
    shell.foreground = shell.pid
    assert (await world.shell(after=0)).at_prompt


async def test_a_terminal_is_sampled_while_no_watch_can_be_had(world, shell):
    world.terminals.full = True
    world.terminals.write(100)
    await world.rig.advance(REST)
    shell.cwd = "/elsewhere"
    assert await world.shell() == make_shell("/elsewhere")
    world.terminals.full = False
    await world.rig.advance(REST)
    assert await samples_in(world, 60) == 0


@pytest.mark.parametrize("is_announced", [False, True])
async def test_an_audit_finds_a_silent_change_and_counts_it(rig, world, is_announced):
    world.terminals.is_heard = True
    shell = await world.open()
    await rig.advance(REST)
    shell.cwd = "/elsewhere"
    assert await world.shell(after=CALM) == make_shell("/elsewhere")
    if is_announced:  # The audit only came first.
        world.terminals.write(100)
    await rig.advance(REST)
    assert rig.metrics.counts["shell_drift"] == (not is_announced)


async def test_a_silent_change_that_a_request_finds_is_drift_too(rig, world, shell):
    shell.cwd = "/elsewhere"
    await world.ticker.sample_now()
    await rig.advance(REST)
    assert rig.metrics.counts["shell_drift"] == 1


async def test_a_change_whose_cue_a_crash_cuts_off_is_no_drift(rig, world, shell):
    shell.cwd = "/elsewhere"
    await world.ticker.sample_now()
    await rig.crash(world.mapper)
    await rig.advance(REST)
    assert rig.metrics.counts["shell_drift"] == 0


@pytest.mark.parametrize("found_first", [False, True])
async def test_a_directory_that_moves_is_a_cue_for_the_shells_under_it(
    rig, world, shell, found_first
):
    shell.cwd = "/moved"
    if found_first:
        await world.ticker.sample_now()
    world.mapper.note_moved("/other")
    assert await samples_in(world, 0) == 0
    world.mapper.note_moved("/shop")
    assert await world.shell(after=0) == make_shell("/moved")
    await rig.advance(REST)
    assert rig.metrics.counts["shell_drift"] == 0


async def test_a_directory_that_moves_twice_under_a_resting_job_is_followed(rig, world, shell):
    await start_job(world, shell)
    await rig.advance(REST)
    job = world.processes.running[101]
    left, job.cwd = job.cwd, "/on-the-way"
    world.mapper.note_moved(left)
    assert (await world.shell(after=0)).cwd == "/on-the-way"
    job.cwd = "/there"  # Before that directory is watched.
    assert (await world.shell(after=1)).cwd == "/there"


async def test_a_job_that_logs_now_and_then_costs_one_look_a_line(world, shell):
    await start_job(world, shell)
    await world.rig.advance(REST)
    world.outputs.clear()
    await samples_in(world, 60, writing_every=1)
    assert len(world.outputs) == 60


async def test_audits_cost_the_same_however_many_panes_rest(rig, world):
    world.terminals.is_heard = True
    shells = [await world.open(f"p{pid}", pid) for pid in range(100, 140)]
    await rig.advance(REST)
    for shell in shells:
        shell.cwd = "/elsewhere"
    rounds = len(shells) // audit.AT_A_TIME
    assert await samples_in(world, rounds * CALM) == len(shells)
    assert {fact.cwd for fact in rig.bus.shells.values()} == {"/elsewhere"}


async def test_a_closed_pane_is_no_longer_listened_to(rig, world, shell):
    rig.show_panes()
    await rig.settle()
    assert not world.terminals.armed
