"""The rests of one repo's reads, among the calls of other repos."""

from functools import partial

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from crook.actors.adapters.git.slots import MAX_RUNNING, Slots
from crook.actors.observers.git import shared_refs
from crook.actors.observers.git.pacing import Throttle


@pytest.mark.parametrize("queued_for", [0, 1.5])
@pytest.mark.parametrize("side_by_side", [1, 2, 3])
async def test_a_wait_for_a_turn_is_not_work(autojump_clock, nursery, queued_for, side_by_side):
    slots, throttle = Slots(), Throttle(share=0.5, burst=0)

    def call(directory, seconds):
        return slots.run(directory, partial(trio.sleep, seconds), slow=False)

    for other in range(MAX_RUNNING):
        nursery.start_soon(call, f"/other{other}", queued_for)
    await wait_all_tasks_blocked()
    with throttle.working():
        async with trio.open_nursery() as calls:
            for _ in range(side_by_side):
                calls.start_soon(call, "/own", 0.25)
        await trio.sleep(0.125)  # Parsing is work too.
    ended = trio.current_time()
    await throttle.rest()
    worked = ended - queued_for
    assert trio.current_time() - ended == pytest.approx(worked)


async def test_nor_is_a_wait_for_a_siblings_look_at_the_refs(autojump_clock, monkeypatch):
    slots, refs, rests = Slots(), shared_refs.SharedRefs(), []

    async def read_refs(git, names):
        await slots.run("/own", partial(trio.sleep, 0.25), slow=False)
        return {}

    async def look(throttle):
        refs.expect(throttle, {})
        with throttle.working():
            await refs.have_moved(throttle, None)
        ended = trio.current_time()
        await throttle.rest()
        rests.append(trio.current_time() - ended)

    monkeypatch.setattr(shared_refs, "read_refs", read_refs)
    async with trio.open_nursery() as trees:
        for _ in range(3):
            trees.start_soon(look, Throttle(share=0.5, burst=0))
    assert rests == pytest.approx([0, 0, 0.25])
