"""Making an agent leave as a person would: Herdr has no method for this."""

import contextlib

import attrs
import trio

from crook.actors.adapters.agents.screens.reading import find_box, read_box
from crook.actors.adapters.herdr.client import Refused
from crook.actors.adapters.herdr.kinds import recognise
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.services.control.foreground import if_running, is_in_front, process_of
from crook.actors.services.control.interrupting import Interrupts
from crook.actors.services.control.layout import holds_within
from crook.actors.services.control.menus import dialog_on
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.support.errors import Conflict, UnknownPane
from crook.actors.support.text import one_line
from crook.actors.support.threads import in_thread
from crook.bus.facts.agents import Agent, ProcessId

# The pauses after each Ctrl-C, in rounds. Most agents leave at a second that comes soon after the
# first. One that may be leaving gets a long pause, lest the next key reach whatever runs after it.
SHORT, LONG = 0.4, 2.0
ROUNDS = [(SHORT, LONG)] * 3
LAST_WAIT = 5.0
# Codex leaves at the first that finds its box empty. It gives the terminal back at once, but may
# then wait on the network. Another Ctrl-C would kill it, and the rest of the shell's command line.
ROUNDS_OF = {"codex": [(LONG,)] * 5}
LINGERING = 20.0


async def _is_drawn(handle: PaneHandle, kind: str) -> bool:
    """Whether the agent shows its input box or a dialog."""
    try:
        box = read_box(await handle.screen("visible", "ansi"), kind)
        return box is not None or await dialog_on(handle, kind) is not None
    except Refused:  # The pane may just have closed with its agent.
        return False


@attrs.frozen
class Stopper:
    """Presses Ctrl-C at an agent's own process, and at no other."""

    _panes: Panes
    _processes: ProcessTable
    _interrupts: Interrupts

    async def stop(self, handle: PaneHandle, agent: Agent, *, discard_draft: bool) -> None:
        """Return once the agent's process has gone. Raises Conflict if it stays."""
        process = process_of(agent)
        if not discard_draft:
            await self._spare_draft(handle, agent.kind, process)
        launcher = await in_thread(lambda: self._launcher_of(agent.kind, process), key=process)
        await self._press_until_gone(handle, agent.kind, process)
        if launcher:
            await self._exits_within(LONG, launcher)

    def _launcher_of(self, kind: str, process: ProcessId) -> ProcessId | None:
        """The job's leader if it passes for the agent, as npm's does for Codex. It blocks."""
        running = if_running(self._processes, process)
        leader = self._processes.describe(running.group) if running else None
        if leader and recognise(leader.name, self._processes.arguments(leader.pid)) == kind:
            return ProcessId(leader.pid, leader.started)
        return None

    async def _press_until_gone(self, handle: PaneHandle, kind: str, process: ProcessId) -> None:
        patience = LAST_WAIT
        for pauses in ROUNDS_OF.get(kind, ROUNDS):
            await self._end_turn(handle, process)
            was_drawn = kind in ROUNDS_OF and await _is_drawn(handle, kind)
            for pause in pauses:
                await self._press(handle, process)
                if await self._exits_within(pause, process):
                    return
            if was_drawn and not await _is_drawn(handle, kind):
                patience = LINGERING
                break
        if not await self._exits_within(patience, process):
            raise Conflict("The agent did not stop. Quit it in the terminal, or close the pane.")

    async def _spare_draft(self, handle: PaneHandle, kind: str, process: ProcessId) -> None:
        """Raise Conflict if someone has typed in the input box, which Ctrl-C would empty."""
        if (box := find_box(await handle.screen("visible", "ansi"), kind)) is None:
            return
        if box.draft and box.draft != self._interrupts.returned_prompt(process):
            draft = f"a draft, {one_line(box.draft, 60)!r},"
        elif box.has_stash:
            draft = "a stashed draft,"
        else:
            return
        raise Conflict(
            f"The agent's input box holds {draft} which would be lost. Nothing was pressed. "
            "Send it or clear it in the terminal."
        )

    async def _end_turn(self, handle: PaneHandle, process: ProcessId) -> None:
        """Interrupt the agent if it works. Until then, Ctrl-C only toggles a menu in Codex."""
        with contextlib.suppress(Conflict, UnknownPane):
            agent = await self._panes.fresh_agent(handle.pane.id)
            is_working = agent and agent.process == process and agent.status == "working"
            if agent and is_working and not await dialog_on(handle, agent.kind):  # It takes Esc.
                await trio.sleep_until(self._interrupts.next_allowed(process))
                await self._interrupts.interrupt(handle)

    async def _press(self, handle: PaneHandle, process: ProcessId) -> None:
        """Press Ctrl-C, unless the process has gone. Raises Conflict if another would get it."""
        try:
            async with self._panes.turn(handle):
                if await is_in_front(self._processes, handle, process):
                    await handle.press("ctrl+c")
                    return
        except Refused as error:
            if not error.not_found:  # Else it was the pane's first process, and took the pane.
                raise
        if not await self._exits_within(SHORT, process):
            raise Conflict("The agent no longer has its pane's terminal. Quit it there.")

    async def _exits_within(self, seconds: float, process: ProcessId) -> bool:
        async def has_exited() -> bool:
            await trio.lowlevel.checkpoint()
            return not self._processes.is_running(process.pid, process.started)

        return await holds_within(seconds, has_exited)
