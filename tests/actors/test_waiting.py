"""WaitingPrompts, with a way of sending that the test controls."""

import time

import attrs
import pytest
import trio

from crook.actors.services.control.panes import Panes
from crook.actors.services.control.prompting import Delivery, NotReady
from crook.actors.services.control.waiting import MAX_WAIT, REPLY_WAIT, WaitingPrompts
from crook.actors.support.errors import Conflict
from crook.bus.facts.agents import ProcessId
from tests.support.actors import make_pane
from tests.support.typing_herdr import TypingHerdr

FIRST = ProcessId(7, 1.0)


class Desk:
    def __init__(self, rig):
        self.rig, self.pane = rig, make_pane(status="idle")
        self.refusal, self.takes, self.tries, self.sent, self.reply = None, 0, 0, [], None
        panes = Panes(rig.bus, TypingHerdr(rig))
        self.prompts = rig.start(
            WaitingPrompts, rig.bus, rig.writers.waiting_prompts, panes, self._send
        )

    async def _send(self, panes, handle, text, check):
        self.tries += 1
        await trio.sleep(self.takes)
        check(self.rig.bus.agent_of(handle.pane))
        if self.refusal:
            raise self.refusal
        self.sent.append((handle.pane.id, text))
        return Delivery(acknowledged=True, detail="")

    async def show(self, status, **fields):
        self.rig.show_panes(
            self.pane, **{"process": FIRST, "status": status, "speaks": True} | fields
        )
        await self.rig.advance(2)

    async def submit(self, status, *, is_resumed=False, **fields):
        async def submit():
            agent = self.rig.bus.agent_of(self.pane)
            self.reply = await self.prompts.submit(self.pane, agent, "hello", is_resumed=is_resumed)

        await self.show(status, **fields)
        self.rig.nursery.start_soon(submit)
        await self.rig.advance(0.1)

    @property
    def held(self):
        return self.prompts.of(self.pane.id)


@pytest.fixture
async def desk(rig):
    return Desk(rig)


async def test_a_ready_agent_gets_it_at_once(desk):
    await desk.submit("idle")
    assert (desk.reply.acknowledged, desk.sent, desk.held) == (True, [("w1:p1", "hello")], None)


async def test_it_waits_out_a_question_an_outage_and_a_move_and_goes_once(rig, desk):
    await desk.submit("blocked")
    assert (desk.reply.state, desk.held.text) == ("waiting", "hello")
    rig.lose_herdr()
    await rig.advance(30)
    desk.pane = make_pane("w2:p1", "idle")
    await desk.show("blocked")
    await desk.show("working")  # As while it starts its MCP servers.
    assert (desk.tries, desk.held.state) == (0, "waiting")
    await desk.show("idle", conversation="new")
    await rig.advance(30)
    assert (desk.sent, desk.held) == ([("w2:p1", "hello")], None)


async def test_it_follows_a_launcher_to_the_agent_that_this_starts(desk):
    desk.refusal = NotReady("There is no box yet.")
    await desk.submit("idle", speaks=False)
    desk.refusal, child = None, {"process": ProcessId(8, 1.5), "parent_pid": FIRST.pid}
    await desk.show("working", speaks=False, **child)
    await desk.show("idle", **child)
    assert (desk.sent, desk.held) == ([("w1:p1", "hello")], None)


async def test_a_box_that_is_not_ready_is_tried_at_a_modest_pace(rig, desk):
    desk.refusal = NotReady("There is a draft.")
    await desk.submit("idle")
    await rig.advance(REPLY_WAIT)
    assert (desk.reply.state, desk.reply.detail) == ("waiting", "There is a draft.")
    assert desk.tries <= REPLY_WAIT + 1
    desk.refusal = None
    await rig.advance(1)
    assert len(desk.sent) == 1


@pytest.mark.parametrize(
    ("status", "change", "reason"),
    [
        ("idle", {"process": ProcessId(7, 2.0)}, "left"),
        ("idle", {"process": ProcessId(8, 2.0), "parent_pid": 6}, "left"),
        ("idle", {"receipt": "1"}, "began"),
        ("idle", {"conversation": "resumed"}, "began"),
        ("working", {}, "began"),
    ],
)
async def test_it_never_goes_to_another_agent_or_conversation(desk, status, change, reason):
    desk.refusal = NotReady("There is a draft.")
    await desk.submit("idle", conversation="first")
    desk.refusal = None
    await desk.show(status, **{"conversation": "first"} | change)
    await desk.show("idle", conversation="first")
    assert (desk.sent, desk.held.state, desk.held.text) == ([], "failed", "hello")
    assert reason in desk.held.detail


@pytest.mark.parametrize(
    ("is_resumed", "receipt", "sent"), [(False, "", 1), (False, "1", 0), (True, "1", 1)]
)
async def test_an_agent_may_speak_only_after_its_dialog(desk, is_resumed, receipt, sent):
    await desk.submit("blocked", is_resumed=is_resumed, speaks=False, conversation="Herdr's old")
    await desk.show("idle", receipt=receipt, conversation="its own")
    assert len(desk.sent) == sent


async def test_another_prompt_may_get_in_while_it_waits_for_its_turn(desk):
    desk.takes = 1
    await desk.submit("idle")
    await desk.show("idle", receipt="1")
    assert (desk.sent, desk.reply.state) == ([], "failed")


async def test_a_failed_one_outlasts_its_agent_and_goes_with_its_pane(rig, desk):
    await desk.submit("blocked")
    desk.pane = attrs.evolve(desk.pane, listed=None)
    await desk.show("idle")
    await rig.advance(MAX_WAIT)
    assert "left" in desk.held.detail
    rig.show_panes()
    await rig.settle()
    assert desk.held is None


async def test_what_was_partly_typed_is_not_typed_again(rig, desk):
    desk.refusal = Conflict("The text was typed, but Enter was not pressed.")
    await desk.submit("idle")
    await rig.advance(30)
    assert (desk.tries, desk.reply.state, desk.held.detail) == (1, "failed", str(desk.refusal))


@pytest.mark.parametrize("asleep", [False, True])
async def test_it_does_not_go_hours_later(rig, desk, monkeypatch, asleep):
    await desk.submit("blocked")
    if asleep:
        monkeypatch.setattr(time, "time", lambda now=time.time: now() + MAX_WAIT)
    else:
        await rig.advance(MAX_WAIT)
    await desk.show("idle")
    assert (desk.sent, desk.held.state) == ([], "failed")


async def test_withdrawing_says_whether_it_was_in_time(rig, desk):
    await desk.submit("blocked")
    assert await desk.prompts.withdraw("w1:p1")
    await desk.show("idle")
    assert (desk.sent, desk.held) == ([], None)

    async def withdraw():
        withdrawn.append(await desk.prompts.withdraw("w1:p1"))

    desk.takes, withdrawn = 1, []
    await desk.submit("idle")
    rig.nursery.start_soon(withdraw)
    await rig.advance(1)
    assert (withdrawn, len(desk.sent)) == ([False], 1)


async def test_a_crash_keeps_the_text_and_sends_nothing(rig, desk):
    await desk.submit("blocked")
    await rig.crash(desk.prompts)
    await rig.restart(desk.prompts)
    await desk.show("idle")
    assert (desk.sent, desk.held.state, desk.held.text) == ([], "failed", "hello")
