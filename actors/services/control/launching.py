"""Running an agent's command in a pane's shell, and waiting until the agent is up."""

import contextlib
import shlex

import trio

from crook.actors.adapters.herdr.client import HerdrDown, HerdrError, Refused, Unsupported
from crook.actors.adapters.herdr.kinds import EXECUTABLES
from crook.actors.services.control.layout import POLL, PROMPT_WAIT
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.support.errors import Conflict
from crook.actors.support.json_objects import Json

LAUNCH_POLL = 0.1
FORK_WAIT = 1.0
RUN_WAIT = 3.0  # An idle shell that is still at its prompt after this has run the command already.
FALSELY_IDLE = 3.3  # An older Herdr calls a new agent idle for 3 s, whatever its screen shows.
CLEAR_LINE = ("ctrl+e", "ctrl+u")


async def run_agent(
    panes: Panes, handle: PaneHandle, kind: str, name: str, timeout_ms: int, *, wait_if_busy: bool
) -> None:
    """Run an agent's command, and wait until it is ready. Raises Conflict or HerdrError.

    `wait_if_busy` is for a shell that is new, or whose last agent has only just left.
    """
    async with panes.turn(handle):
        if not wait_if_busy:
            await _clear_prompt(handle)
        give_up_at = trio.current_time() + (PROMPT_WAIT if wait_if_busy else 0)
        while await _is_occupied(handle):  # Until then, Herdr holds the last agent's name.
            await _wait_or_give_up(handle, give_up_at)
        herdr_typed = await _ask_herdr(handle, kind, name, timeout_ms, give_up_at)
        if not herdr_typed:
            await _type_command(handle, kind, give_up_at)
    try:
        await _until_ready(
            handle,
            timeout_ms / 1000,
            trust_after=0 if herdr_typed else FALSELY_IDLE,
            run_within=PROMPT_WAIT if wait_if_busy else RUN_WAIT,
        )
    except HerdrError as error:
        reason = str(error).rstrip(".")
        raise HerdrDown(f"{kind} did not start in pane {handle.pane.id}: {reason}.") from None
    if not herdr_typed:
        with contextlib.suppress(HerdrError):  # It runs, and its pane's id reaches it.
            await handle.call("agent.rename", name=name)


async def _clear_prompt(handle: PaneHandle) -> None:
    """Empty the shell's command line. Raises Conflict if it is not at its prompt."""
    if await handle.agent():
        raise Conflict("This pane already has an agent.")
    if not await handle.at_prompt():
        raise Conflict("This pane is busy: its shell is running a command.")
    await handle.press(*CLEAR_LINE)  # A half-typed command would run, with the agent's after it.


async def _is_occupied(handle: PaneHandle) -> bool:
    """Whether the pane has an agent or a launch.

    A record alone does not tell: an older Herdr keeps that of a named agent after it has left.
    """
    record = await handle.agent_or_launch() or {}
    return bool(record.get("agent") or record.get("launch_pending"))


async def _wait_or_give_up(handle: PaneHandle, give_up_at: float) -> None:
    """Pause before the next try, or raise Conflict once it is too late for one."""
    if trio.current_time() >= give_up_at:
        raise Conflict(f"Pane {handle.pane.id} is busy.")
    await trio.sleep(POLL)


async def _ask_herdr(
    handle: PaneHandle, kind: str, name: str, timeout_ms: int, give_up_at: float
) -> bool:
    """Have Herdr type the command. Returns False if this Herdr cannot.

    Before 0.7.5, `agent.start` took other fields.
    """
    while True:
        try:
            await handle.call("agent.start", name=name, kind=kind, timeout_ms=timeout_ms)
            return True
        except Unsupported:
            return False
        except Refused as error:
            if error.code == "invalid_request":
                return False
            if error.code == "agent_name_taken":
                raise Conflict(f"Another agent is already called {name}.") from None
            if error.code != "agent_pane_busy":
                raise
        # A refused start typed nothing, so asking again is safe.
        await _wait_or_give_up(handle, give_up_at)


async def _type_command(handle: PaneHandle, kind: str, give_up_at: float) -> None:
    """Type the agent's command at the prompt, for a Herdr that cannot."""
    while not await handle.at_prompt():
        await _wait_or_give_up(handle, give_up_at)
    command = shlex.quote(EXECUTABLES.get(kind, kind))
    await handle.call("pane.send_input", text=command, keys=["enter"])
    # Wait for the job, so that a second start cannot find the shell idle and type into this agent.
    with trio.move_on_after(FORK_WAIT):
        while await handle.at_prompt():  # noqa: ASYNC110
            await trio.sleep(POLL)


def _is_ready(agent: Json) -> bool:
    """Whether an agent has finished starting, and waits for a prompt or an answer."""
    status = agent.get("agent_status")
    return status == "blocked" or (status in ("idle", "done") and not agent.get("launch_pending"))


async def _until_ready(
    handle: PaneHandle, seconds: float, *, trust_after: float, run_within: float
) -> None:
    """Poll until the agent is ready. Raises HerdrDown if it exits or takes too long.

    No event marks the end of a launch, and `agent.wait` takes the last agent's `idle` for it.
    """
    typed_at = trio.current_time()
    seen_at: float | None = None
    while True:
        # Taken before asking: Herdr frees the pane only when asked after its own timeout.
        now = trio.current_time()
        record = await handle.agent_or_launch() or {}
        if record.get("agent"):
            seen_at = now if seen_at is None else seen_at
            if now >= seen_at + trust_after and _is_ready(record):
                return
        elif now > typed_at + run_within and await handle.at_prompt():
            raise HerdrDown("it exited, and the terminal may show why")
        if now > typed_at + seconds:
            raise HerdrDown(f"it was not ready after {seconds:g} s")
        await trio.sleep(LAUNCH_POLL)
