"""DemandTracker, and the Ticker that it sets the pace of."""

import pytest

from crook.bus.demand import LATELY, MAX_HOSTS, DemandTracker
from crook.bus.facts.demand import Interest
from crook.bus.ticker import CALM, EXPECTANT, FAST, SLOW, YOUNG_FOR, Ticker

EVERYTHING = Interest(None, None)


@pytest.fixture
async def demand(rig):
    return rig.start(DemandTracker, rig.writers.demand)


@pytest.mark.parametrize("crashing", [None, "ticker", "demand"])
async def test_sampling_is_quick_only_while_there_is_demand_and_need(rig, demand, crashing):
    ticker, rounds = rig.start(Ticker, rig.bus), []

    async def sample():
        with ticker.join() as ticks:
            while True:
                await ticks.due.wait()
                with ticks.round():
                    rounds.append(1)

    async def ticks_in(seconds):
        await rig.settle()
        rounds.clear()
        await rig.advance(seconds)
        return len(rounds)

    rig.nursery.start_soon(sample)
    with ticker.hurried():
        assert await ticks_in(SLOW * 10.5) == 10
    with demand.watching([EVERYTHING]):
        if actor := {"ticker": ticker, "demand": demand}.get(crashing):
            await rig.crash(actor)
            await rig.restart(actor)
        assert await ticks_in(5) == pytest.approx(5 / CALM, abs=1)
        with ticker.hurried():
            assert await ticks_in(5) == pytest.approx(5 / FAST, abs=1)
        ticker.expect_server()
        assert await ticks_in(YOUNG_FOR) == pytest.approx(YOUNG_FOR / EXPECTANT, abs=1)
        assert await ticks_in(5) == pytest.approx(5 / CALM, abs=1)
        assert rig.bus.demand.get(EVERYTHING).watched
    await rig.advance(LATELY + 1)
    assert await ticks_in(SLOW * 10) == 10
    assert not ticker.is_fresh()


async def test_a_read_is_in_demand_until_ten_seconds_after_the_last(rig, demand):
    for _ in range(3):
        demand.note_read(EVERYTHING)
        await rig.advance(LATELY - 1)
        assert not rig.bus.demand.get(EVERYTHING).watched
    await rig.advance(2)
    assert len(rig.bus.demand) == 0


async def test_only_the_latest_hosts_that_were_read_stay_in_demand_and_any_that_is_watched(
    rig, demand
):
    with demand.watching([Interest(None, "watcher")]):
        demand.note_read(EVERYTHING)
        for number in range(100):
            demand.note_read(Interest("p", str(number)))
        hosts = {interest.host for interest in rig.bus.demand}
    assert hosts == {None, "watcher", *map(str, range(100 - MAX_HOSTS, 100))}
