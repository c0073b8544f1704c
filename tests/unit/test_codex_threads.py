"""From the app-server's messages to a report."""

import msgspec
import pytest

from crook.actors.adapters.agents.codex.protocol import Item, Message, ThreadInfo, ThreadStatus
from crook.actors.adapters.agents.codex.questions import FILE_CHANGE
from crook.actors.adapters.agents.codex.threads import MAX_OPEN, Threads

COMMAND = "item/commandExecution/requestApproval"
WAITING = {"type": "active", "activeFlags": ["waitingOnApproval"]}


def load(threads, thread_id, **fields):
    info = ThreadInfo(thread_id, ThreadStatus("idle"), cwd="/shop", **fields)
    threads.note_loaded(thread_id).info = info


def hear(threads, method, request_id=None, *, thread="t", **params):
    raw = msgspec.Raw(msgspec.json.encode({"threadId": thread, **params}))
    return threads.hear(Message(id=request_id, method=method, params=raw))


@pytest.fixture
def threads():
    threads = Threads()
    load(threads, "t")
    return threads


def test_questions_come_oldest_first_and_each_once(threads):
    for request_id in (1, 2, 1):
        hear(threads, COMMAND, request_id, command="ls")
    first = threads.report("t").question
    hear(threads, "serverRequest/resolved", requestId=1)
    second = threads.report("t").question
    assert (first.body, second.body, first.id == second.id) == ("ls", "ls", False)
    hear(threads, "serverRequest/resolved", requestId=2)
    assert threads.report("t").question is None


def test_the_end_of_a_turn_ends_its_questions(threads):
    hear(threads, "thread/status/changed", status=WAITING)
    hear(threads, COMMAND, 1, command="ls")
    hear(threads, "thread/status/changed", status={"type": "systemError"})
    assert (threads.report("t").status, threads.report("t").question) == ("idle", None)
    hear(threads, "thread/status/changed", status={"type": "notLoaded"})
    assert threads.report("t") is None


def test_a_patch_is_no_question_until_its_changes_are_known(threads):
    hear(threads, FILE_CHANGE, 1, itemId="i")
    assert threads.report("t").question is None
    changes = [{"path": "/shop/a", "kind": {"type": "add"}, "diff": "x\n"}]
    hear(threads, "item/started", item={"type": "fileChange", "id": "i", "changes": changes})
    assert threads.report("t").question.body.endswith("+x\n")


def test_a_subagent_is_no_conversation_but_its_root_waits_with_it(threads):
    load(threads, "child", parent_thread_id="t")
    load(threads, "grandchild", parent_thread_id="child")
    load(threads, "naming", ephemeral=True)
    hear(threads, "thread/status/changed", thread="grandchild", status=WAITING)
    hear(threads, COMMAND, 1, thread="grandchild", command="ls")
    assert (threads.report("t").status, threads.report("t").question) == ("waiting", None)
    assert [candidate.id for candidate in threads.candidates()] == ["t"]


def test_a_listing_that_is_behind_does_not_take_back_a_receipt(threads):
    hear(threads, "item/completed", item={"type": "userMessage", "id": "new", "startedAtMs": 2})
    threads.by_id["t"].note_message(Item("userMessage", "old", started_at_ms=1))
    assert threads.report("t").receipt == "new"


def test_strange_messages_change_nothing_and_requests_are_bounded(threads):
    before = threads.report("t")
    assert not hear(threads, "thread/status/changed", status="on fire")
    assert not hear(threads, "item/completed", item=7)
    assert not hear(threads, COMMAND, 1, thread="unknown", command="ls")
    assert threads.report("t") == before
    for request_id in range(MAX_OPEN * 2):
        hear(threads, COMMAND, request_id, command="ls")
    assert len(threads.by_id["t"].requests) == MAX_OPEN
