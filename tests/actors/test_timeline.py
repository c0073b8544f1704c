"""TimelineRecorder, over a real database."""

import threading

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from crook.actors.reactors.timeline.recorder import SAVE_RETRY, TimelineRecorder
from tests.support.actors import make_pane


@pytest.fixture
async def recorder(rig, database):
    rig.show_panes(make_pane())
    recorder = rig.start(TimelineRecorder, rig.bus, database)
    await rig.settle()
    return recorder


async def steps(recorder):
    entries = reversed(await recorder.entries(None, 100))
    return [(entry.from_ or None, entry.to, bool(entry.prev_ms)) for entry in entries]


def stored(database):
    return database.run_now(lambda db: db.execute("SELECT count(*) FROM timeline").fetchone()[0])


async def test_a_status_too_brief_for_any_task_to_run_is_recorded(rig, recorder):
    for status in ("working", "blocked", "working", None):
        rig.show_panes(make_pane(status=status))
    assert await steps(recorder) == [
        (None, "working", False),
        ("working", "blocked", True),
        ("blocked", "working", True),
        ("working", "gone", True),
    ]


async def test_nothing_is_made_up_for_the_time_that_herdr_was_down(rig, recorder):
    for status in ("working", "working", "done"):
        rig.show_panes(make_pane(status=status))
        rig.lose_herdr()
    assert await steps(recorder) == [(None, "working", False), (None, "done", False)]


async def test_a_restart_records_what_changed_meanwhile_and_repeats_nothing(rig, recorder):
    rig.show_panes(*(make_pane(name, "working") for name in ("same", "moves", "closes")))
    await rig.crash(recorder)
    rig.show_panes(make_pane("same", "working"), make_pane("moves", "done"))
    await rig.restart(recorder)
    entries = await recorder.entries(None, 100)
    assert len(entries) == 5
    assert {(entry.pane, entry.to) for entry in entries[:2]} == {
        ("moves", "done"),
        ("closes", "gone"),
    }


@pytest.mark.parametrize(("predates_crook", "entries"), [(True, 1), (False, 2)])
async def test_the_stored_status_is_recorded_again_only_for_a_new_agent(
    rig, recorder, database, predates_crook, entries
):
    rig.show_panes(make_pane(status="idle"))
    await steps(recorder)
    await rig.crash(recorder)
    rig.show_panes(make_pane(status="idle"), predates_crook=predates_crook)
    rig.nursery.start_soon((after_restart := TimelineRecorder(rig.bus, database)).run)
    await rig.settle()
    assert len(await steps(after_restart)) == entries


async def test_entries_that_could_not_be_saved_are_saved_later(rig, recorder, database):
    database.run_now(lambda db: db.execute("PRAGMA query_only = true"))
    rig.show_panes(make_pane(status="working"))
    await rig.advance(SAVE_RETRY * 2)
    assert stored(database) == 0
    database.run_now(lambda db: db.execute("PRAGMA query_only = false"))
    await rig.advance(SAVE_RETRY)
    assert stored(database) == 1


async def test_a_read_that_is_cancelled_loses_no_unsaved_entry(rig, recorder, database):
    database.run_now(lambda db: db.execute("PRAGMA query_only = true"))
    rig.show_panes(make_pane(status="working"))
    await rig.settle()
    database.run_now(lambda db: db.execute("PRAGMA query_only = false"))
    slow_query = threading.Event()
    rig.nursery.start_soon(database.run, lambda db: slow_query.wait())
    await wait_all_tasks_blocked()
    async with trio.open_nursery() as request:
        request.start_soon(recorder.entries, None, 1)
        await wait_all_tasks_blocked()
        request.cancel_scope.cancel()
    slow_query.set()
    assert await steps(recorder) == [(None, "working", False)]


async def test_a_damaged_entry_is_skipped(rig, recorder, database):
    for status in ("working", "done"):
        rig.show_panes(make_pane(status=status))
    await steps(recorder)
    await database.write("UPDATE timeline SET entry = '{\"to\": 1' WHERE id = 1")
    assert await steps(TimelineRecorder(rig.bus, database)) == [("working", "done", True)]


async def test_news_of_pull_requests_is_there_only_for_those_who_ask(rig, recorder, database):
    rig.show_panes(pane := make_pane(status="idle"), predates_crook=True)
    await rig.settle()
    recorder.note_pull(pane, "ci_failed", 12, "lint failed")
    await rig.settle()
    assert stored(database) == 2
    assert [entry.to for entry in await recorder.entries(None, 1)] == ["idle"]
    (news,) = await recorder.entries(pane.id, 1, pulls=True)
    assert (news.to, news.pull, news.detail) == ("ci_failed", 12, "lint failed")

    restarted = rig.start(TimelineRecorder, rig.bus, database)
    await rig.settle()
    assert await steps(restarted) == [(None, "idle", False)]
