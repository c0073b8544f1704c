import pytest
import trio

from crook.bus import Bus, Rounds, Status, Subscription, Table, wait_until
from crook.bus.demand import LATELY, DemandTracker
from crook.bus.facts.demand import Interest
from crook.bus.feed import BACKLOG, Feed, FellBehind
from crook.bus.supervisor import MAX_BACKOFF, supervise
from crook.bus.ticker import FAST, SLOW, Ticker


def test_a_subscriber_learns_of_real_changes_only_and_once_per_key():
    table = Table("numbers", owner="test")
    table.replace("scope", {"a": 1, "b": 1, "c": 1})
    with Subscription(table) as changes:
        table.replace("scope", {"a": 1, "b": 1, "c": 1})
        assert not changes.take()
        for value in range(2, 1000):
            table.replace("scope", {"a": 1, "b": value})
        assert changes.take()[table] == {"b", "c"}
    assert dict(table.items()) == {"a": 1, "b": 999}


def test_unknown_is_neither_empty_nor_gone():
    table = Table("numbers", owner="test")
    assert table.status_of("a") is Status.LOADING
    table.put("a", 1)
    with Subscription(table) as changes:
        table.mark("a", Status.UNAVAILABLE)
        assert (table.get("a"), "a" in table, changes.take()[table]) == (None, True, {"a"})
        table.put("a", 1)
        assert (table.get("a"), changes.take()[table]) == (1, {"a"})


def test_a_request_during_a_round_waits_for_the_next():
    rounds = Rounds()
    early = rounds.request()
    with rounds.round():
        late = rounds.request()
    assert (early.is_set(), late.is_set(), rounds.due.is_set()) == (True, False, True)


async def test_a_crash_loop_backs_off_with_the_actors_facts_unavailable(autojump_clock, nursery):
    bus, starts = Bus(), []

    class GitObserver:
        async def run(self):
            starts.append(trio.current_time())
            bus.repos.put("/", "fact")
            if len(starts) < 12:
                raise ValueError("no")
            await trio.sleep_forever()

    nursery.start_soon(supervise, bus, GitObserver())
    await wait_until(lambda: starts, bus.health)
    assert bus.repos.status_of("/") is Status.UNAVAILABLE
    assert bus.health.get("GitObserver").last_error == "ValueError: no"
    await wait_until(lambda: bus.repos.get("/"), bus.repos)
    assert starts[1] - starts[0] < 0.1
    assert starts[-1] - starts[-2] == pytest.approx(MAX_BACKOFF)


async def test_a_feed_reader_that_falls_behind_is_told_after_what_it_can_still_have():
    feed = Feed()
    with feed.reading() as reader:
        for _ in range(BACKLOG + 1):
            feed.emit("x", {})
        assert [(await reader.next()).seq for _ in range(BACKLOG)] == list(range(1, BACKLOG + 1))
        with pytest.raises(FellBehind):
            await reader.next()


async def test_sampling_is_quick_only_while_there_is_demand(autojump_clock, nursery):
    bus = Bus()
    ticker, demand = Ticker(bus), DemandTracker(bus)
    nursery.start_soon(ticker.run)
    nursery.start_soon(demand.run)

    async def ticks_in(seconds):
        count = 0
        with ticker.join() as ticks, trio.move_on_after(seconds):
            while True:
                await ticks.due.wait()
                with ticks.round():
                    count += 1
        return count

    assert await ticks_in(SLOW * 10.5) == 10
    with demand.watching([Interest(None, None)]):
        assert await ticks_in(60) == pytest.approx(60 / FAST, abs=1)
    await trio.sleep(LATELY + 1)
    assert await ticks_in(SLOW * 10) == 10
    assert not ticker.is_fresh()
