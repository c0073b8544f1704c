"""Changing Claude Code's permission mode."""

import trio

from crook.actors.adapters.agents.screens import reading
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.support.errors import Conflict

MODE_READS, MODE_GAP = 6, 0.18


async def cycle_mode(panes: Panes, handle: PaneHandle) -> str | None:
    """Press Shift+Tab in Claude Code. Returns the new mode, if the screen shows a change."""
    async with panes.turn(handle):
        agent = await panes.running_agent(handle.pane.id)
        if agent.kind != "claude":
            raise Conflict("Only Claude Code has modes to cycle through.")
        if agent.status == "blocked":
            raise Conflict("The agent is waiting for an answer, and would take Shift+Tab as one.")
        if not (
            agent.process and reading.read_box(await handle.screen("visible", "ansi"), "claude")
        ):
            raise Conflict("The agent is not at its input box. Look at the terminal.")
        before = reading.permission_mode(await handle.screen("detection"))
        await handle.call("pane.send_text", text="\x1b[Z")
        for _ in range(MODE_READS):
            await trio.sleep(MODE_GAP)
            if (mode := reading.permission_mode(await handle.screen("detection"))) != before:
                return mode
    return None
