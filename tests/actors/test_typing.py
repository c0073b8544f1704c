"""Turns at a pane's input, and a terminal's keyboard, against a Herdr that is slow or frozen."""

import math

import pytest
import trio

from crook.actors.adapters.herdr.client import HerdrDown
from crook.actors.services.control import panes as panes_module
from crook.actors.services.control.input import send_text
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.terminals import keyboard as keyboard_module
from crook.actors.services.terminals import keystrokes
from crook.actors.services.terminals.keyboard import Keyboard
from crook.bus import Bus
from tests.support.actors import make_agent, make_pane


class SlowHerdr:
    def __init__(self):
        self.delay, self.typed = 0.01, []

    async def call(self, method, params, within):
        await trio.sleep(self.delay)
        if method != "pane.read":
            self.typed.append(params.get("text") or list(params["keys"]))
        return {"read": {}}


class Desk:
    def __init__(self, nursery):
        bus, pane = Bus(), make_pane(status="idle")
        bus.agents.claim().put(pane.id, make_agent(pane))
        self.nursery, self.herdr, self.panes = nursery, SlowHerdr(), Panes(bus, None)
        self.handle = PaneHandle(pane, self.herdr)
        self.keyboard = Keyboard(self.panes, self.handle)
        self.daemon = trio.CancelScope()
        nursery.start_soon(self._run)

    async def _run(self):
        with self.daemon:
            await self.panes.run()

    async def send(self, text):
        await send_text(self.panes, self.handle, text)

    async def shut_down_during(self, work, *arguments):
        """Return how long the work went on after the shutdown."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(work, *arguments)
            await trio.sleep(0.05)
            stopped_at = trio.current_time()
            self.daemon.cancel()
            nursery.cancel_scope.cancel()
        return trio.current_time() - stopped_at


@pytest.fixture
async def desk(nursery):
    return Desk(nursery)


async def test_a_hang_up_between_text_and_enter_sends_both_however_slow_herdr_is(
    desk, autojump_clock
):
    desk.herdr.delay = 4
    with trio.move_on_after(4.1):
        await desk.send("hello\r")
    assert desk.herdr.typed == ["hello", ["enter"]]


async def test_a_shutdown_between_text_and_enter_sends_both(desk, autojump_clock):
    await desk.shut_down_during(desk.send, "hello\r")
    assert desk.herdr.typed == ["hello", ["enter"]]


async def test_a_shutdown_does_not_wait_for_a_frozen_herdr(desk, autojump_clock):
    desk.herdr.delay = math.inf
    waited = await desk.shut_down_during(desk.send, "hello\r")
    assert waited == pytest.approx(panes_module.SHUTDOWN_GRACE)
    with pytest.raises(HerdrDown):  # Nor does a turn that begins later earn more time.
        await desk.send("hello")
    assert trio.current_time() == pytest.approx(0.05 + waited)


async def test_a_turn_that_outlasts_its_deadline_fails_and_frees_the_pane(desk, autojump_clock):
    desk.herdr.delay = math.inf
    with pytest.raises(HerdrDown, match="too slow"):
        await desk.send("first")
    desk.herdr.delay = 0
    await desk.send("second")
    assert desk.herdr.typed == ["second"]


async def test_a_long_message_lets_others_type_and_stops_at_a_hang_up(desk, autojump_clock):
    with trio.move_on_after(1):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(desk.keyboard.type, b"a\x1b[D" * 6000)
            await trio.sleep(0.05)
            await desk.send("other")
    assert desk.herdr.typed.index("other") == keyboard_module.CALLS_PER_TURN
    assert len(desk.herdr.typed) == 2 * keyboard_module.CALLS_PER_TURN + 1


async def test_esc_waits_a_moment_for_the_rest_of_a_sequence(desk, autojump_clock):
    desk.nursery.start_soon(desk.keyboard.run)
    for message in (b"\x1b", b"[A", b"\x1b"):
        await desk.keyboard.type(message)
        await trio.sleep(0.03)
    await trio.sleep(0.04)
    assert desk.herdr.typed == [["up"], "\x1b"]


@pytest.mark.parametrize(("held", "typed"), [(b"\x1b", ["\x1b"]), (b"\x1b[200~rm\r", [])])
async def test_a_hang_up_types_a_held_key_and_drops_a_held_paste(desk, autojump_clock, held, typed):
    await desk.keyboard.type(held)
    with trio.move_on_after(0.01):
        await desk.keyboard.run()
    assert desk.herdr.typed == typed


async def test_a_paste_may_come_slowly_but_not_stop(desk, autojump_clock):
    async def paste():
        for message in (b"\x1b[200~a", b"b", b"c\x1b[201~\x1b[200~", b"rm\r"):
            await desk.keyboard.type(message)
            await trio.sleep(keystrokes.PASTE_WAIT - 1)

    desk.nursery.start_soon(paste)
    with pytest.raises(keystrokes.BadPaste):
        await desk.keyboard.run()
    assert desk.herdr.typed == ["abc"]
