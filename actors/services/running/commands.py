"""Typing a command that the person has confirmed, at an empty prompt and nowhere else."""

import contextlib
import unicodedata
from typing import NamedTuple

import attrs
import trio

from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.adapters.system.prompts import plain_rows
from crook.actors.adapters.system.terminals import TerminalState, terminal_of
from crook.actors.services.control import layout
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.quoting import MAX_LINE
from crook.actors.services.running import readiness
from crook.actors.support.errors import Conflict, Invalid
from crook.actors.support.threads import in_thread

ECHO_WAIT = 3.0
PROBE_WAIT = 1.0
LEAVE_WAIT = 1.0
UNKNOWN_PROMPT_WAIT = 2.0
READ_DEADLINE = 5.0
# In vi's command mode these take a paste as text. bash would take its letters as commands.
PASTE_IN_ANY_MODE = ("zsh", "fish")
PROBE = ")"  # No command in vi mode.
BUSY = "This pane is busy: its shell is running a command."
NOTHING_TYPED = "Nothing was typed."


class _Look(NamedTuple):
    """A shell that has its terminal, as it is at one moment."""

    shell: str
    directory: str | None
    terminal: TerminalState
    rows: list[str]

    @property
    def objection(self) -> str:
        return readiness.objection(self.rows, self.terminal, self.shell)


def checked_command(text: str) -> str:
    """The command without the space around it. Raises Invalid unless it is one visible line."""
    if not (command := text.strip(" \r\n")):
        raise Invalid("The command is empty.")
    if any(unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp") for char in command):
        raise Invalid("A command must be one line, with no tab or other control character.")
    if len(command.encode()) > MAX_LINE:
        raise Invalid("The command is too long to type.")
    return command


@attrs.frozen
class Commands:
    """Runs commands in panes. Each method raises Invalid, Conflict, UnknownPane or HerdrError."""

    _panes: Panes
    _processes: ProcessTable

    async def run(self, pane_id: str, command: str, *, directory: str, terminal_id: str) -> None:
        """Run it in the pane's own shell, if that is still this terminal and in this directory."""
        command = checked_command(command)
        handle = await self._panes.find(pane_id)
        async with self._panes.turn(handle):
            terminals = {handle.pane.terminal_id, (await self._panes.fresh(pane_id)).terminal_id}
            if terminals != {terminal_id}:
                raise Conflict(f"This pane now holds another terminal. {NOTHING_TYPED}")
            if await self._panes.fresh_agent(pane_id):
                raise Conflict(f"An agent runs in this pane. {NOTHING_TYPED}")
            look = await self._look(handle)
            if reason := look.objection or _elsewhere(look, directory):
                raise Conflict(f"{reason} {NOTHING_TYPED}")
            await _enter(handle, look, command)

    async def run_in_new_shell(self, beside: str, command: str, *, directory: str) -> str:
        """Run it in a new tab of that pane's workspace, and return the new pane's id."""
        command = checked_command(command)
        await layout.check_directory(directory)
        pane = await self._panes.herdr.find_pane(beside)
        new = layout.NewPane(workspace_id=pane.workspace, cwd=directory)
        handle = await layout.open_pane(self._panes.bus, self._panes, new)
        try:
            async with self._panes.turn(handle):
                look = await self._first_prompt(handle)
                if reason := _elsewhere(look, directory):
                    raise Conflict(f"{reason} {NOTHING_TYPED}")
                await _enter(handle, look, command)
        except Conflict as error:
            raise Conflict(f"A new shell is open in pane {handle.pane.id}. {error}") from None
        return handle.pane.id

    async def _first_prompt(self, handle: PaneHandle) -> _Look:
        """Wait for a new shell to read its start-up files.

        Nobody has typed in it, so a last row that stays and asks nothing is its prompt.
        """
        reason, rows, since = BUSY, list[str](), trio.current_time()
        with trio.move_on_after(layout.PROMPT_WAIT):
            while True:
                with contextlib.suppress(Conflict):
                    look = await self._look(handle)
                    if not (reason := look.objection):
                        return look
                    if look.rows != rows or reason == readiness.READING:
                        rows, since = look.rows, trio.current_time()
                    has_stayed = trio.current_time() - since > UNKNOWN_PROMPT_WAIT
                    if has_stayed and not readiness.may_be_asking(rows):
                        return look
                await trio.sleep(layout.POLL)
        raise Conflict(f"{reason} {NOTHING_TYPED}")

    async def _look(self, handle: PaneHandle) -> _Look:
        """Raises Conflict unless the pane's own shell has the terminal."""
        pid = (await handle.processes()).get("shell_pid") or 0
        rows = await _rows(handle)
        directory, terminal = await in_thread(
            lambda: (self._processes.cwd(pid), terminal_of(pid)), key=pid, within=READ_DEADLINE
        )
        if not await handle.at_prompt():
            raise Conflict(f"{BUSY} {NOTHING_TYPED}")
        if terminal is None or (shell := self._processes.describe(pid)) is None:
            raise Conflict(f"crook cannot see this pane's shell. {NOTHING_TYPED}")
        return _Look(shell.name.lstrip("-"), directory, terminal, rows)


def _elsewhere(look: _Look, directory: str) -> str:
    if look.directory is None:
        return "The shell's directory is gone."
    is_there = look.directory == directory
    return "" if is_there else f"The shell is now in {look.directory}, not in {directory}."


async def _rows(handle: PaneHandle) -> list[str]:
    return plain_rows(await handle.screen("visible", "ansi"))


async def _enter(handle: PaneHandle, look: _Look, command: str) -> None:
    """Type the command, and press Enter once the screen shows it at the prompt."""

    async def shows(text: str, within: float) -> bool:
        async def is_shown() -> bool:
            return readiness.shows_typed(look.rows, await _rows(handle), text)

        return await layout.holds_within(within, is_shown)

    async def has_left_prompt() -> bool:
        return await _rows(handle) != typed or not await handle.at_prompt()

    if look.terminal.is_raw and look.shell not in PASTE_IN_ANY_MODE:
        # Nothing outside the shell shows vi's command mode, so try one key that does nothing there.
        await handle.call("pane.send_text", text=PROBE)
        takes_text = await shows(PROBE, PROBE_WAIT)
        await handle.press("backspace")
        if not takes_text:
            raise Conflict(
                "The shell does not take text: it may be in vi's command mode. Nothing was run."
            )
    await handle.call("pane.send_input", text=command)
    if not await shows(command, ECHO_WAIT) or not await handle.at_prompt():
        raise Conflict("The command did not show at the prompt, so Enter was not pressed.")
    typed = await _rows(handle)
    await handle.press("enter")
    await layout.holds_within(LEAVE_WAIT, has_left_prompt)  # The next turn must see that it has.
