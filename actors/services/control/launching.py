"""Running an agent's command in a pane's shell, and waiting until the agent is up.

crook types the command itself. After Herdr's `agent.start`, a pane whose agent fails to start
stays busy until that launch times out.
"""

import contextlib
from collections.abc import AsyncIterator, Sequence

import trio

from crook.actors.adapters.herdr.client import HerdrDown, HerdrError, LineRefused, part
from crook.actors.adapters.herdr.snapshot import text
from crook.actors.services.control.agents import Launch
from crook.actors.services.control.layout import PROMPT_WAIT, holds_within, reaches_prompt
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.quoting import KNOWN_SHELLS, command_line
from crook.actors.support.errors import Conflict
from crook.bus.facts.agents import Agent

LAUNCH_POLL = 0.1  # No event says that a command has ended.
RUN_WAIT = 3.0  # An idle shell that is still at its prompt after this has run the command already.
UNLISTING_WAIT = 2.0
# Before this protocol, Herdr calls a new agent idle for 3 s, whatever its screen shows.
HONEST_PROTOCOL, FALSELY_IDLE = 20, 3.3
CLEAR_LINE = ("ctrl+e", "ctrl+u")
BUSY = "This pane is busy: its shell is running a command."


async def run_agent(
    panes: Panes, handle: PaneHandle, launch: Launch, command: str, seconds: float, *, is_new: bool
) -> Agent:
    """Type an agent's command, and wait until its status is known. Raises Conflict or HerdrError.

    `is_new` is for a shell that may still be reading its start-up files.
    """
    async with _free_shell(panes, handle, is_new=is_new):
        if launch.directory:
            command = await _in_directory(handle, launch.directory, command)
        await _enter(handle, command, is_new=is_new)
    try:
        return await _until_up(panes, handle, seconds, PROMPT_WAIT if is_new else RUN_WAIT)
    except HerdrError as error:
        reason = str(error).rstrip(".")
        raise HerdrDown(
            f"{launch.kind} did not start in pane {handle.pane.id}: {reason}."
        ) from None


async def type_command(
    panes: Panes, handle: PaneHandle, words: Sequence[str], *, is_new: bool
) -> None:
    """Run a program in a pane that is free. Raises Conflict, Invalid or HerdrError."""
    async with _free_shell(panes, handle, is_new=is_new):
        await _enter(handle, command_line(words, await _shell_name(handle)), is_new=is_new)


@contextlib.asynccontextmanager
async def _free_shell(panes: Panes, handle: PaneHandle, *, is_new: bool) -> AsyncIterator[None]:
    """Hold the turn of a pane whose shell is at its prompt."""
    if is_new:
        await reaches_prompt(handle)
    async with panes.turn(handle):
        await _check_free(panes, handle, PROMPT_WAIT if is_new else 0)
        yield


async def _enter(handle: PaneHandle, line: str, *, is_new: bool) -> None:
    """Type a line and Enter. A new shell can take a long one only once its line editor is up."""
    if not is_new:  # A half-typed command would run, with this one after it.
        await handle.press(*CLEAR_LINE)
    give_up_at = trio.current_time() + (PROMPT_WAIT if is_new else 0)
    while True:
        try:
            await handle.call("pane.send_input", text=line, keys=["enter"])
            return
        except LineRefused:
            await trio.sleep(LAUNCH_POLL)
            patience = give_up_at - trio.current_time()
            if patience <= 0 or not await holds_within(patience, handle.at_prompt):
                raise


async def _shell_name(handle: PaneHandle) -> str:
    """The name of the pane's shell. Raises Conflict if it does not come to the front."""
    with trio.move_on_after(PROMPT_WAIT):
        while True:  # Its start-up files may have begun another job since it was last in front.
            info = await handle.processes()
            if "foreground_processes" not in info and await handle.at_prompt():
                return ""
            for process in info.get("foreground_processes", ()):
                if process.get("pid") == info.get("shell_pid"):
                    return text(process, "name").lstrip("-")
            await trio.sleep(LAUNCH_POLL)
    raise Conflict(BUSY)


async def _in_directory(handle: PaneHandle, directory: str, command: str) -> str:
    """A line that runs the command in this directory or not at all.

    A look at where the shell is would not do: its start-up files may be about to move it.
    """
    if (shell := await _shell_name(handle)) in KNOWN_SHELLS:
        return f"{command_line(['cd', directory], shell)} && {command}"
    if text(part(await handle.call("pane.get"), "pane"), "cwd") != directory:
        raise Conflict(f"The pane's shell is not in {directory}.")
    return command


async def name_agent(handle: PaneHandle, name: str) -> str:
    """Name the pane's agent. Returns "" if Herdr would not: its pane's id still reaches it."""
    with contextlib.suppress(HerdrError):
        await handle.call("agent.rename", name=name)
        return name
    return ""


async def _check_free(panes: Panes, handle: PaneHandle, patience: float) -> None:
    """Raise Conflict unless the pane has no agent, and its own shell is at its prompt."""

    async def is_unlisted() -> bool:
        return not await handle.listing()

    if await panes.fresh_agent(handle.pane.id):
        raise Conflict("This pane already has an agent.")
    if await handle.at_prompt():
        # If Herdr never saw the last agent go, it would give the new one its status and session.
        await holds_within(UNLISTING_WAIT, is_unlisted)
    if not (await handle.at_prompt() or await holds_within(patience, handle.at_prompt)):
        raise Conflict(BUSY)


async def _until_up(panes: Panes, handle: PaneHandle, seconds: float, run_within: float) -> Agent:
    """Wait for the new agent to have a status. Raises HerdrDown if it exits or takes too long."""
    session = panes.bus.sessions.get(handle.pane.session)
    doubt = FALSELY_IDLE if session and session.protocol < HONEST_PROTOCOL else 0
    typed_at = trio.current_time()
    seen_at: float | None = None
    while (now := trio.current_time()) < typed_at + seconds:
        agent = panes.bus.agent_of(handle.pane)
        if await handle.at_prompt():
            if seen_at is not None or now > typed_at + run_within:
                raise HerdrDown("it exited, and the terminal may show why")
        elif agent is not None:
            seen_at = now if seen_at is None else seen_at
            is_sure = agent.speaks or agent.status == "blocked" or now >= seen_at + doubt
            if agent.status != "unknown" and is_sure:
                return agent
        await trio.sleep(LAUNCH_POLL)
    raise HerdrDown(f"it was not ready after {seconds:g} s")
