"""Ending an agent's turn, and leaving the agent running."""

import math
from collections.abc import Callable

import attrs
import trio

from crook.actors.adapters.agents.screens.reading import read_box
from crook.actors.adapters.agents.screens.shown import InputBox
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.services.control.foreground import is_in_front, process_of
from crook.actors.services.control.layout import holds_within
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.prompting import POLL, REPAINT_WAIT
from crook.actors.support.errors import Conflict, UnknownPane
from crook.actors.support.shapes import shape
from crook.bus import wait_until
from crook.bus.facts.agents import Agent, ProcessId

ESC_INTERRUPTS = ("claude", "codex")
DOUBLE_ESC = 1.5  # Two within about a second open a menu that rewinds the conversation.
EFFECT_WAIT = 5.0
REDRAW = 0.15  # An agent may say that it is idle before it has drawn its input box.


@shape
class Interruption:
    """Esc was pressed. `interrupted` says that the turn was seen to end, and `detail` the rest."""

    interrupted: bool
    detail: str = ""


@attrs.define
class _Press:
    """The latest Esc at one agent."""

    at: float
    returned: str = ""  # The prompt that the agent then put back in its input box.


async def _box_of(handle: PaneHandle, kind: str) -> InputBox | None:
    return read_box(await handle.screen("visible", "ansi"), kind)


async def _drawn_box(handle: PaneHandle, kind: str) -> InputBox | None:
    """As `_box_of`, but with a short wait: a turn can go on before its dialog is off the screen."""
    give_up_at = trio.current_time() + REPAINT_WAIT
    while (box := await _box_of(handle, kind)) is None:
        if trio.current_time() >= give_up_at:
            break
        await trio.sleep(POLL)
    return box


async def _leave_insert_mode(handle: PaneHandle, kind: str) -> None:
    """Press the Esc that vim mode takes for itself. Raises Conflict unless it is seen to."""
    await handle.press("esc")

    async def has_left() -> bool:
        return (box := await _box_of(handle, kind)) is not None and not box.is_inserting

    if not await holds_within(EFFECT_WAIT, has_left):
        raise Conflict("Esc was pressed, but the agent was not seen to leave vim's insert mode.")


class Interrupts:
    """Presses Esc at agents that work, and never twice in quick succession."""

    def __init__(
        self, panes: Panes, processes: ProcessTable, announce: Callable[[str], None]
    ) -> None:
        """`announce` is given the pane's id just before each Esc."""
        self._panes = panes
        self._processes = processes
        self._announce = announce
        self._latest: dict[ProcessId, _Press] = {}

    def returned_prompt(self, process: ProcessId) -> str:
        """The draft that the latest interrupt left in this agent's box, which nobody typed."""
        return press.returned if (press := self._latest.get(process)) else ""

    def next_allowed(self, process: ProcessId) -> float:
        """From when, by trio's clock, an Esc at this agent would not be a double."""
        return press.at + DOUBLE_ESC if (press := self._latest.get(process)) else -math.inf

    async def interrupt(self, handle: PaneHandle) -> Interruption:
        """End the turn that runs now. Raises Conflict, which says if anything was pressed."""
        meant = await self._panes.running_agent(handle.pane.id)
        _check_working(meant)
        process = process_of(meant)
        async with self._panes.turn(handle):
            box = await _drawn_box(handle, meant.kind)
            agent = await self._check_same_turn(handle, meant, "Nothing was pressed.")
            if not await is_in_front(self._processes, handle, process):
                raise Conflict("Another program has the terminal. Nothing was pressed.")
            if box is None:  # An editor, a menu or a viewer would take the Esc.
                raise Conflict("The agent is not at its input box. Nothing was pressed.")
            press = self._note_press(process)
            if box.is_inserting:
                await _leave_insert_mode(handle, agent.kind)
                await self._check_same_turn(handle, meant, "Only vim's insert mode was left.")
            self._announce(handle.pane.id)
            await handle.press("esc")
            if not await self._turn_ends(handle, agent):
                detail = "Esc was pressed, but the turn was not seen to end. Look at the terminal."
                return Interruption(interrupted=False, detail=detail)
            await trio.sleep(REDRAW)
            if not box.draft and (after := await _box_of(handle, agent.kind)):
                press.returned = after.draft
        detail = "The agent put the prompt back in its input box." if press.returned else ""
        return Interruption(interrupted=True, detail=detail)

    async def _check_same_turn(self, handle: PaneHandle, meant: Agent, so_far: str) -> Agent:
        """The agent as it is now. Raises Conflict unless it still works on the turn meant."""
        try:
            agent = await self._panes.running_agent(handle.pane.id)
            _check_working(agent)
            if (agent.process, agent.seq) != (meant.process, meant.seq):
                raise Conflict("That turn has ended, and another has begun.")
        except (Conflict, UnknownPane) as error:
            raise type(error)(f"{error} {so_far}") from None
        return agent

    def _note_press(self, process: ProcessId) -> _Press:
        """Record an Esc that is about to be pressed. Raises Conflict if it would be a double."""
        now = trio.current_time()
        if now < self.next_allowed(process):
            raise Conflict("The agent was interrupted a moment ago. Nothing more was pressed.")
        self._latest = {
            other: press
            for other, press in self._latest.items()
            if self._processes.is_running(other.pid, other.started)
        }
        self._latest[process] = _Press(now)
        return self._latest[process]

    async def _turn_ends(self, handle: PaneHandle, before: Agent) -> bool:
        """Wait for the table to show it. The agent may go straight on to a queued prompt."""
        bus = self._panes.bus

        def has_ended() -> bool:
            now = bus.agent_of(handle.pane)
            if now is None or now.process != before.process or now.seq == before.seq:
                return False
            return now.status in ("idle", "done", "working")

        with trio.move_on_after(EFFECT_WAIT):
            await wait_until(has_ended, bus.agents)
        return has_ended()


def _check_working(agent: Agent) -> None:
    """Raise Conflict unless Esc would end this agent's turn."""
    if agent.kind not in ESC_INTERRUPTS:
        raise Conflict(f"crook does not know how to interrupt {agent.kind}. Use the terminal.")
    if agent.status == "blocked":
        raise Conflict("The agent is asking a question, and would take Esc as the answer.")
    if agent.status != "working":
        raise Conflict("The agent is not working, so there is nothing to interrupt.")
