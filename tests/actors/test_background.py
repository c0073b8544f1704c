"""BackgroundTasks."""

import pytest
import trio

from crook.actors.services.background import BackgroundTasks
from crook.actors.support.errors import Busy, Conflict


@pytest.fixture
async def background(rig):
    background = rig.start(BackgroundTasks)
    await rig.settle()
    return background


async def test_work_goes_on_after_its_caller_is_cancelled(rig, background):
    finished = trio.Event()

    async def work():
        await trio.sleep(60)
        finished.set()

    async with trio.open_nursery() as request:
        request.start_soon(background.run_detached, work)
        await rig.advance(1)
        request.cancel_scope.cancel()
    await rig.advance(60)
    assert finished.is_set()


async def test_a_failure_goes_to_the_caller_and_crashes_nothing(rig, background):
    async def work():
        raise Conflict("No.")

    with pytest.raises(Conflict):
        await background.run_detached(work)
    assert rig.health(background).running


async def test_a_crash_tells_those_who_wait_and_a_restart_takes_work_again(rig, background):
    rig.nursery.start_soon(rig.crash, background)
    with pytest.raises(Busy, match="interrupted"):
        await background.run_detached(trio.sleep_forever)
    await rig.settle()
    with pytest.raises(Busy, match="Try again"):
        await background.run_detached(trio.lowlevel.checkpoint)
    await rig.restart(background)
    assert await background.run_detached(trio.lowlevel.checkpoint) is None
