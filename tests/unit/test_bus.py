import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from crook.actors.support.tasks import KeyedTasks
from crook.bus import Rounds, Status, Subscription, Table
from crook.bus.feed import BACKLOG, Feed, FellBehind
from crook.bus.inbox import MAX_HISTORY


@pytest.fixture
def writer():
    return Table("numbers").claim()


def test_a_table_has_one_writer_and_no_way_to_publish_without_it(writer):
    with pytest.raises(RuntimeError, match="numbers already has a writer"):
        writer.table.claim()
    assert not {"put", "replace", "mark", "drop", "retain"} & set(dir(writer.table))


def test_a_subscriber_learns_of_real_changes_only_and_once_per_key(writer):
    table = writer.table
    writer.replace("scope", {"a": 1, "b": 1, "c": 1})
    with Subscription(table) as changes:
        writer.replace("scope", {"a": 1, "b": 1, "c": 1})
        assert not changes.take()
        for value in range(2, 1000):
            writer.replace("scope", {"a": 1, "b": value})
        assert changes.take()[table] == {"b", "c"}
    assert dict(table.items()) == {"a": 1, "b": 999}
    assert not table.inboxes


def test_unknown_is_neither_empty_nor_gone(writer):
    table = writer.table
    assert table.status_of("a") is Status.LOADING
    writer.put("a", 1)
    with Subscription(table) as changes:
        writer.mark("a", Status.UNAVAILABLE)
        assert (table.get("a"), "a" in table, changes.take()[table]) == (None, True, {"a"})
        writer.put("a", 1)
        assert (table.get("a"), changes.take()[table]) == (1, {"a"})


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (lambda writer: writer.mark("a", Status.UNAVAILABLE), Status.UNAVAILABLE),
        (lambda writer: writer.owner_stopped(), Status.UNAVAILABLE),
        (lambda writer: (writer.owner_stopped(), writer.owner_started()), Status.LOADING),
        (lambda writer: (writer.mark("a", Status.UNAVAILABLE), writer.drop("a")), Status.LOADING),
    ],
)
def test_a_key_that_never_had_a_fact_has_a_status_whose_change_is_announced(writer, change, status):
    writer.put("other", 1)
    with Subscription(writer.table) as changes:
        change(writer)
        assert writer.table.status_of("a") is status
        assert changes.take().status_changed(writer.table)


def test_a_history_starts_with_the_present_and_holds_every_brief_value(writer):
    writer.put("a", 1)
    with Subscription(history_of=[writer.table]) as changes:
        writer.put("a", 2)
        writer.mark("a", Status.UNAVAILABLE)
        writer.drop("a")
        told = changes.take().history(writer.table)
    assert told == [("a", 1, True), ("a", 2, True), ("a", None, True), ("a", None, False)]


def test_a_history_that_is_not_taken_stays_bounded_and_ends_on_every_keys_latest(writer):
    with Subscription(history_of=[writer.table]) as changes:
        writer.put("quiet", 1)
        for value in range(3 * MAX_HISTORY):
            writer.put("busy", value)
        told = changes.take().history(writer.table)
    assert len(told) <= MAX_HISTORY
    assert {key: fact for key, fact, _ in told} == dict(writer.table.items())


async def test_any_number_of_tasks_can_wait_for_a_subscriber_to_catch_up(writer):
    with Subscription(writer.table) as changes:
        await changes.caught_up()
        writer.put("a", 1)
        async with trio.open_nursery() as waiting:
            for _ in range(3):
                waiting.start_soon(changes.caught_up)
            await wait_all_tasks_blocked()
            assert len(waiting.child_tasks) == 3
            changes.take()


async def test_one_task_runs_for_a_key_and_one_replaced_before_it_began_never_does(nursery):
    tasks, log = KeyedTasks(nursery), []

    async def work(name):
        log.append(f"{name} began")
        try:
            await trio.sleep_forever()
        finally:
            log.append(f"{name} ended")

    for key, name in ((1, "never"), (1, "first"), (2, "other")):
        tasks.start(key, work, name)
    await wait_all_tasks_blocked()
    tasks.start(1, work, "second")
    await wait_all_tasks_blocked()
    assert sorted(log) == ["first began", "first ended", "other began", "second began"]
    tasks.retain({2})
    await wait_all_tasks_blocked()
    assert log[4:] == ["second ended"]


def test_a_request_during_a_round_waits_for_the_next():
    rounds = Rounds()
    early = rounds.request()
    with rounds.round():
        late = rounds.request()
    assert (early.is_set(), late.is_set(), rounds.due.is_set()) == (True, False, True)


async def test_a_feed_reader_that_falls_behind_is_told_after_what_it_can_still_have():
    feed = Feed()
    with feed.reading() as reader:
        for _ in range(BACKLOG + 1):
            feed.emit_herdr("x", {})
        assert [(await reader.next()).seq for _ in range(BACKLOG)] == list(range(1, BACKLOG + 1))
        with pytest.raises(FellBehind):
            await reader.next()
