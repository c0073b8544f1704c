"""TimelineRecorder, over a real database."""

import threading

import attrs
import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from crook.actors.reactors.timeline.recorder import SAVE_RETRY, TimelineRecorder
from crook.actors.reactors.timeline.wording import quote_question
from crook.actors.support.markdown import MAX_QUOTED, plain_start
from crook.bus.facts.questions import Field
from tests.support.actors import QUESTION, make_pane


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


async def said(recorder, **options):
    entries = reversed(await recorder.entries(None, 100, **options))
    return [(entry.to, entry.said or "") for entry in entries]


async def test_an_entry_has_the_question_or_the_last_words_of_its_own_turn(rig, recorder):
    for seq, (status, message) in enumerate(
        [
            ("working", ""),
            ("blocked", "Let me build it."),
            ("done", "It is **built**."),
            ("idle", "It is **built**."),
            ("working", "It is **built**."),
            ("idle", "It is **built**."),
            ("working", ""),
            ("idle", "Seen at the desk."),
        ]
    ):
        rig.show_panes(make_pane(status=status, seq=seq), last_message=message)
    assert [step for step in await said(recorder) if step[1]] == [
        ("blocked", "Do you want to proceed? make"),
        ("done", "It is built."),
        ("idle", "Seen at the desk."),
    ]
    entries = await recorder.entries(None, 100)
    assert {(entry.project, entry.terminal_id) for entry in entries} == {("shop", "t")}


async def test_words_that_come_late_or_only_in_the_transcript_are_added(rig, database):
    async def recent_messages(pane):
        return ["Earlier.", "From the file."] if pane.id == "quiet" else []

    recorder = rig.start(TimelineRecorder, rig.bus, database, recent_messages)
    await rig.settle()
    rig.show_panes(make_pane("quiet", "done"))
    assert await said(recorder) == [("done", "From the file.")]
    for message in ("", "Late.", "Later still."):
        rig.show_panes(make_pane("quiet", "done"), make_pane("late", "done"), last_message=message)
        await rig.settle()
    assert await said(recorder) == [("done", "From the file."), ("done", "Late.")]


async def test_a_question_straight_after_another_is_there_for_those_who_ask(rig, recorder):
    second = attrs.evolve(QUESTION, title="Push?", body="")
    for seq, question in ((1, QUESTION), (1, None), (2, second)):
        rig.show_panes(make_pane(status="blocked", seq=seq), question=question)
    assert len(await said(recorder)) == 1
    assert (await said(recorder, repeats=True))[1:] == [("blocked", "Push?")]


async def test_a_move_is_told_from_leaving(rig, recorder):
    for panes in ([make_pane("w1:p1", "idle")], [make_pane("w2:p1", "idle")], []):
        rig.show_panes(*panes)
        await rig.settle()
    gone = [entry for entry in await recorder.entries(None, 100) if entry.to == "gone"]
    assert [(entry.pane, bool(entry.moved)) for entry in gone] == [
        ("w2:p1", False),
        ("w1:p1", True),
    ]


@pytest.mark.parametrize(
    ("fields", "quoted"),
    [
        ({"kind": "plan", "body": "# Cart\n\n1. Fix `tax`"}, "Go? Cart Fix tax"),
        ({"kind": "edit", "body": "--- a/x.js\n+++ b/x.js\n@@\n+1"}, "Go? x.js"),
        ({"kind": "form", "fields": (Field(question="Which?"),)}, "Which?"),
        ({"kind": "unreadable", "body": "─────"}, "Go?"),
        ({"body": "rm **/*.o\n`pwd`"}, "Go? rm **/*.o `pwd`"),
    ],
)
def test_a_question_is_quoted_with_its_subject(fields, quoted):
    assert quote_question(attrs.evolve(QUESTION, title="Go?", **fields)) == quoted


def test_what_is_quoted_is_bounded():
    for quoted in (
        plain_start("a" * 9999),
        quote_question(attrs.evolve(QUESTION, body="a" * 9999)),
    ):
        assert (len(quoted), quoted[-1]) == (MAX_QUOTED, "…")
