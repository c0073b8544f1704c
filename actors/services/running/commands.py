"""Typing a command that the person has confirmed, at an empty prompt and nowhere else."""

import contextlib
import unicodedata
from collections.abc import Iterator

import attrs
import trio

from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.adapters.system.terminals import terminal_of
from crook.actors.services.control import layout
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.quoting import MAX_LINE
from crook.actors.services.running import readiness
from crook.actors.services.running.entering import enter, visible_rows
from crook.actors.services.running.readiness import Look
from crook.actors.support.errors import Conflict, Invalid
from crook.actors.support.threads import in_thread

UNKNOWN_PROMPT_WAIT = 2.0
READ_DEADLINE = 5.0
BUSY = "This pane is busy: its shell is running a command."
NOTHING_TYPED = "Nothing was typed."


class PromptInUse(Conflict):
    """The shell is the right one, but its prompt may not be empty. Ctrl-C would give a new one."""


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

    async def check(self, pane_id: str, *, directory: str, terminal_id: str) -> None:
        """Raise what `run` would raise at this moment, and type nothing."""
        handle = await self._panes.find(pane_id)
        look = await self._look_if_same(handle, directory, terminal_id)
        if look.objection:
            may_interrupt = await self._may_interrupt(handle, look)
            raise (PromptInUse if may_interrupt else Conflict)(look.objection)

    async def run(
        self, pane_id: str, command: str, *, directory: str, terminal_id: str, interrupt: bool
    ) -> None:
        """Run it in the pane's own shell, if that is still this terminal and in this directory.

        With `interrupt`, press Ctrl-C first, which has the shell drop its line and prompt again.
        """
        command = checked_command(command)
        handle = await self._panes.find(pane_id)
        async with self._panes.turn(handle):
            with _nothing_typed():
                look = await self._look_if_same(handle, directory, terminal_id)
                if interrupt:
                    if not await self._may_interrupt(handle, look):
                        raise Conflict(BUSY)
                    await handle.press("ctrl+c")
                    look = await self._new_prompt(handle, directory, before=look.rows)
                elif look.objection:
                    raise Conflict(look.objection)
            await enter(handle, look, command)

    async def run_in_new_shell(self, beside: str, command: str, *, directory: str) -> str:
        """Run it in a new tab of that pane's workspace, and return the new pane's id."""
        command = checked_command(command)
        await layout.check_directory(directory)
        pane = await self._panes.herdr.find_pane(beside)
        new = layout.NewPane(workspace_id=pane.workspace, cwd=directory)
        handle = await layout.open_pane(self._panes.bus, self._panes, new)
        try:
            async with self._panes.turn(handle):
                with _nothing_typed():
                    look = await self._new_prompt(handle, directory)
                await enter(handle, look, command)
        except Conflict as error:
            raise Conflict(f"A new shell is open in pane {handle.pane.id}. {error}") from None
        return handle.pane.id

    async def _look_if_same(self, handle: PaneHandle, directory: str, terminal_id: str) -> Look:
        """Raises Conflict unless this terminal's shell has the pane, and is in this directory."""
        fresh = await self._panes.fresh(handle.pane.id)
        if {handle.pane.terminal_id, fresh.terminal_id} != {terminal_id}:
            raise Conflict("This pane now holds another terminal.")
        if await self._panes.fresh_agent(handle.pane.id):
            raise Conflict("An agent runs in this pane.")
        return _if_in(directory, await self._look(handle))

    async def _may_interrupt(self, handle: PaneHandle, look: Look) -> bool:
        """Whether Ctrl-C would end no work.

        A shell also has its terminal between a loop's jobs, and runs `$(...)` in its own group.
        """

        def is_alone() -> bool:
            others = (self._processes.describe(pid) for pid in self._processes.pids())
            return not any(one and one.group == look.pid != one.pid for one in others)

        return (
            readiness.is_waiting(look.terminal, look.shell)
            and await in_thread(is_alone, key=look.pid, within=READ_DEADLINE)
            and await handle.at_prompt()
        )

    async def _new_prompt(
        self, handle: PaneHandle, directory: str, before: list[str] | None = None
    ) -> Look:
        """Wait for the prompt of a new shell, or of one that showed `before` as it got Ctrl-C.

        Nothing is typed at it, so a last row that stays and asks nothing is the prompt.
        """
        reason, rows, since = BUSY, list[str](), trio.current_time()
        with trio.move_on_after(layout.PROMPT_WAIT):
            while True:
                with contextlib.suppress(Conflict):
                    look = await self._look(handle)
                    reason = look.objection
                    if look.rows != rows or reason == readiness.READING:
                        rows, since = look.rows, trio.current_time()
                    has_stayed = trio.current_time() - since > UNKNOWN_PROMPT_WAIT
                    is_new = rows != before
                    if not reason and (is_new or has_stayed):
                        break
                    # At an empty line, fish draws nothing for Ctrl-C.
                    is_settled = has_stayed and (is_new or look.shell == "fish")
                    if is_settled and not readiness.may_be_asking(rows):
                        reason = ""
                        break
                await trio.sleep(layout.POLL)
        if reason:
            raise Conflict(reason)
        return _if_in(directory, look)

    async def _look(self, handle: PaneHandle) -> Look:
        """Raises Conflict unless the pane's own shell has the terminal."""
        pid = (await handle.processes()).get("shell_pid") or 0
        rows = await visible_rows(handle)
        directory, terminal = await in_thread(
            lambda: (self._processes.cwd(pid), terminal_of(pid)), key=pid, within=READ_DEADLINE
        )
        if not await handle.at_prompt():
            raise Conflict(BUSY)
        if terminal is None or (shell := self._processes.describe(pid)) is None:
            raise Conflict("crook cannot see this pane's shell.")
        return Look(pid, shell.name.lstrip("-"), directory, terminal, rows)


@contextlib.contextmanager
def _nothing_typed() -> Iterator[None]:
    try:
        yield
    except Conflict as error:
        raise Conflict(f"{error} {NOTHING_TYPED}") from None


def _if_in(directory: str, look: Look) -> Look:
    if look.directory is None:
        raise Conflict("The shell's directory is gone.")
    if look.directory != directory:
        raise Conflict(f"The shell is now in {look.directory}, not in {directory}.")
    return look
