"""Interrupting and stopping, against an agent that reacts as the test says."""

import pytest
import trio

from crook.actors.services.control.interrupting import DOUBLE_ESC, EFFECT_WAIT, Interrupts
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.stopping import Stopper
from crook.actors.support.errors import Conflict, UnknownPane
from crook.bus.facts.agents import ProcessId
from tests.support.actors import make_pane
from tests.support.fake_system import FakeProcesses
from tests.support.screens import RECORDED, claude_box, claude_dialog

AGENT, OTHER = 7, 8


class Desk(Panes):
    """Stands in for Herdr and the observer. `on` maps a count of keys to what then happens."""

    def __init__(self, rig):
        super().__init__(rig.bus, None)
        self.rig, self.handle = rig, PaneHandle(make_pane(status="working"), self)
        self.in_front, self.screen, self.seq = AGENT, "", 0
        self.pressed, self.announced, self.on = [], [], {}
        self.processes = FakeProcesses()
        self.processes.spawn(AGENT)
        self.interrupts = Interrupts(self, self.processes, self.announced.append)
        self.show("working")

    def show(self, status, draft="", **fields):
        self.seq, self.screen = self.seq + 1, claude_box(draft)
        fields = {"process": ProcessId(AGENT, 0), "status": status, "seq": self.seq} | fields
        self.rig.show_panes(self.handle.pane, **fields)

    def leave(self):
        self.processes.exit(AGENT)
        self.in_front = OTHER

    async def fresh_agent(self, pane_id):
        await trio.lowlevel.checkpoint()
        return self.bus.agent_of(self.handle.pane)

    async def call(self, method, params, within):
        await trio.lowlevel.checkpoint()
        if method == "pane.send_keys":
            self.pressed += params["keys"]
            self.on.get(len(self.pressed), lambda: None)()
        processes = {"foreground_process_group_id": self.in_front}
        return {"read": {"text": self.screen}, "process_info": processes}

    async def outcomes(self, *commands, seconds=60):
        """Run these at once, and give what each returned or the text of its refusal."""

        async def run(command):
            try:
                outcomes.append(await command())
            except (Conflict, UnknownPane) as error:
                outcomes.append(str(error))

        outcomes = []
        for command in commands:
            self.rig.nursery.start_soon(run, command)
        await self.rig.advance(seconds)
        return outcomes

    async def interrupt(self):
        return (await self.interrupts.interrupt(self.handle)).interrupted

    async def stop(self, *, discard_draft=False):
        agent = self.bus.agent_of(self.handle.pane)
        stopper = Stopper(self, self.processes, self.interrupts)
        await stopper.stop(self.handle, agent, discard_draft=discard_draft)
        return "stopped"


@pytest.fixture
async def desk(rig):
    return Desk(rig)


@pytest.mark.parametrize("then", ["idle", "working"], ids=["rests", "takes a queued prompt"])
async def test_a_double_tap_is_one_esc(desk, then):
    desk.on[1] = lambda: desk.show(then)
    first, second = await desk.outcomes(desk.interrupt, desk.interrupt)
    assert (first, type(second), desk.pressed, desk.announced) == (True, str, ["esc"], ["w1:p1"])


async def test_a_tap_soon_after_an_interrupt_presses_nothing(rig, desk):
    desk.on[1] = lambda: desk.show("working")
    assert await desk.outcomes(desk.interrupt, seconds=0.5) == [True]
    assert "a moment ago" in (await desk.outcomes(desk.interrupt, seconds=DOUBLE_ESC))[0]
    assert await desk.outcomes(desk.interrupt, seconds=EFFECT_WAIT + 1) == [False]
    assert desk.pressed == ["esc", "esc"]


@pytest.mark.parametrize(
    ("status", "fields", "reason"),
    [
        ("idle", {}, "not working"),
        ("blocked", {}, "asking"),
        ("working", {"kind": "opencode"}, "terminal"),
        ("working", {"process": None}, "which process"),
        ("working", {"process": ProcessId(OTHER, 0)}, "Another program"),
    ],
)
async def test_esc_is_pressed_only_at_a_working_agent(desk, status, fields, reason):
    desk.show(status, **fields)
    assert reason in (await desk.outcomes(desk.interrupt))[0]
    assert desk.pressed + desk.announced == []


async def test_nor_where_an_editor_or_a_viewer_would_take_it(desk):
    desk.screen = "~\n~\n-- INSERT --"
    assert ("input box" in (await desk.outcomes(desk.interrupt))[0], desk.pressed) == (True, [])


@pytest.mark.parametrize(
    ("then", "why"), [("working", "another has begun"), ("idle", "not working")]
)
async def test_no_second_esc_follows_if_the_turn_ends_as_insert_mode_is_left(desk, then, why):
    desk.screen = claude_box().replace("⏸", "-- INSERT -- ⏸")
    desk.on[1] = lambda: desk.show(then)
    (refusal,) = await desk.outcomes(desk.interrupt)
    assert why in refusal
    assert refusal.endswith("Only vim's insert mode was left.")
    assert (desk.pressed, desk.announced) == (["esc"], [])


async def test_nor_if_the_agent_leaves_and_the_refusal_tells_of_the_first(rig, desk):
    desk.screen = claude_box().replace("⏸", "-- INSERT -- ⏸")
    desk.on[1] = lambda: (desk.show("idle"), rig.writers.agents.drop("w1:p1"))
    assert await desk.outcomes(desk.interrupt) == [
        "Pane w1:p1 has no agent. Only vim's insert mode was left."
    ]


async def test_an_interrupt_waits_for_an_answered_dialog_to_leave_the_screen(rig, desk):
    async def redraw():
        await trio.sleep(0.5)
        assert desk.pressed == []
        desk.screen = claude_box()

    desk.screen, desk.on[1] = claude_dialog("make"), lambda: desk.show("idle")
    rig.nursery.start_soon(redraw)
    assert (await desk.outcomes(desk.interrupt), desk.pressed) == ([True], ["esc"])


@pytest.mark.parametrize(
    ("leader", "left"), [(("node", "/bin/claude"), []), (("sh", "./go.sh"), [OTHER])]
)
async def test_a_stop_waits_for_a_launcher_but_not_for_a_script(rig, desk, leader, left):
    async def stop():
        return await desk.stop(), list(desk.processes.running)

    async def follow():
        await trio.sleep(1)
        desk.processes.exit(OTHER)

    desk.show("idle")
    desk.processes.spawn(OTHER, name=leader[0], arguments=leader)
    desk.processes.spawn(AGENT, group=OTHER)
    desk.in_front = OTHER
    desk.on[1] = lambda: (desk.processes.exit(AGENT), rig.nursery.start_soon(follow))
    assert (await desk.outcomes(stop), desk.pressed) == ([("stopped", left)], ["ctrl+c"])


async def test_a_stop_ends_the_turn_first_and_presses_nothing_at_what_follows(desk):
    desk.on = {1: lambda: desk.show("idle", "the prompt"), 2: desk.leave}
    assert (await desk.outcomes(desk.stop), desk.pressed) == (["stopped"], ["esc", "ctrl+c"])


async def test_a_stop_gives_up_when_another_program_takes_the_terminal(desk):
    desk.show("idle")
    desk.on[1] = lambda: setattr(desk, "in_front", OTHER)
    assert "no longer has" in (await desk.outcomes(desk.stop))[0]
    assert desk.pressed == ["ctrl+c"]


async def test_a_stop_spares_a_draft_unless_told_not_to(desk):
    desk.show("idle", "half typed")
    assert ("half typed" in (await desk.outcomes(desk.stop))[0], desk.pressed) == (True, [])
    assert "did not stop" in (await desk.outcomes(lambda: desk.stop(discard_draft=True)))[0]


@pytest.mark.parametrize("name", ["claude-held-47x40", "claude-box-stashed-47x40"])
async def test_and_one_that_is_stashed_or_under_a_dialog(desk, name):
    desk.show("idle")
    desk.screen = RECORDED[name]
    assert ("would be lost" in (await desk.outcomes(desk.stop))[0], desk.pressed) == (True, [])


async def test_a_prompt_that_an_interrupt_gave_back_is_nobodys_draft(desk):
    desk.on = {1: lambda: desk.show("idle", "the prompt"), 3: desk.leave}
    assert await desk.outcomes(desk.interrupt) + await desk.outcomes(desk.stop) == [True, "stopped"]
