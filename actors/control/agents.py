"""Starting and stopping agents."""

import re
import shutil

import attrs
import trio

from crook.actors.control.errors import Conflict, Invalid
from crook.actors.control.input import checked, send_prompt
from crook.actors.control.layout import POLL, PROMPT_WAIT, reaches_prompt
from crook.actors.control.panes import PaneHandle, Panes
from crook.actors.herdr.client import HerdrClient, HerdrDown, HerdrError, Json, Refused
from crook.actors.herdr.kinds import EXECUTABLES, KINDS

NAME = re.compile(r"[a-z][a-z0-9_-]{0,31}")
DEFAULT_TIMEOUT_MS, MIN_TIMEOUT_MS, MAX_TIMEOUT_MS = 60_000, 5_000, 300_000
INTERRUPTS, INTERRUPT_GAP, STOP_WAIT = 4, 0.4, 12.0
LAUNCH_POLL = 0.1
CLEAR_LINE = ("ctrl+e", "ctrl+u")


@attrs.frozen(kw_only=True)
class Launch:
    kind: str
    name: str = ""
    prompt: str = ""
    timeout_ms: int = 0


async def _reporting_kinds(client: HerdrClient) -> list[str]:
    try:
        manifests = (await client.call("server.agent_manifests")).get("manifests", ())
    except HerdrError:
        return []
    return [manifest["agent"] for manifest in manifests if isinstance(manifest.get("agent"), str)]


async def available(client: HerdrClient) -> Json:
    reporting = await _reporting_kinds(client)
    kinds = list(dict.fromkeys([*KINDS, *reporting]))  # A newer Herdr may know more.
    paths = await trio.to_thread.run_sync(
        lambda: {kind: shutil.which(EXECUTABLES.get(kind, kind)) for kind in kinds}
    )
    return {
        "agents": [
            {"kind": kind, "path": path, "state_reporting": kind in reporting}
            for kind, path in paths.items()
            if path
        ],
        "known_kinds": kinds,
        "discovery": "the kinds that Herdr knows, found on the daemon's PATH",
    }


async def check_launch(client: HerdrClient, launch: Launch) -> None:
    """Before any pane is opened or any agent stopped for it."""
    if launch.name and not NAME.fullmatch(launch.name):
        raise Invalid("A name is up to 32 of a-z, 0-9, - and _, and starts with a letter.")
    checked(launch.prompt)
    offer = await available(client)
    if launch.kind not in offer["known_kinds"]:
        raise Invalid(f"{launch.kind!r} is not a kind of agent that Herdr knows.")
    if all(agent["kind"] != launch.kind for agent in offer["agents"]):
        raise Conflict(f"{launch.kind} is not installed, or not on the daemon's PATH.")


async def start(panes: Panes, handle: PaneHandle, launch: Launch, *, wait_for_shell: bool) -> Json:
    default_name = re.sub("[^a-z0-9_-]", "-", f"{launch.kind}-{handle.pane.local_id}".lower())[:32]
    name = launch.name or default_name
    timeout_ms = min(max(launch.timeout_ms or DEFAULT_TIMEOUT_MS, MIN_TIMEOUT_MS), MAX_TIMEOUT_MS)
    if wait_for_shell:
        await reaches_prompt(handle)
    async with panes.turn(handle):
        await _type_command(handle, launch.kind, name, timeout_ms, patient=wait_for_shell)
    try:
        await _until_ready(handle, timeout_ms / 1000)
    except HerdrError as error:
        reason = str(error).rstrip(".")
        raise HerdrDown(
            f"{launch.kind} did not start in pane {handle.pane.id}: {reason}."
        ) from None
    outcome = {"kind": launch.kind, "name": name, "prompt_sent": False}
    if launch.prompt.strip():
        try:
            await send_prompt(panes, handle, launch.prompt)
            outcome["prompt_sent"] = True
        except (Conflict, Invalid, HerdrError) as error:
            outcome["prompt_error"] = str(error)
    return outcome


def _is_ready(agent: Json) -> bool:
    status = agent.get("agent_status") if agent.get("agent") else None
    return status == "blocked" or (status in ("idle", "done") and not agent.get("launch_pending"))


async def _until_ready(handle: PaneHandle, seconds: float) -> None:
    """No event marks the end of a launch, and `agent.wait` takes the last agent's `idle` for it."""
    give_up_at = trio.current_time() + seconds
    while True:
        # Judged before asking: Herdr frees the pane only when asked after its own timeout.
        is_late = trio.current_time() > give_up_at
        agent = await handle.agent_or_launch()
        if agent and _is_ready(agent):
            return
        if is_late or agent is None:
            in_time = trio.current_time() < give_up_at - LAUNCH_POLL
            raise HerdrDown("it exited" if in_time else f"it was not ready after {seconds:g} s")
        await trio.sleep(LAUNCH_POLL)


async def _type_command(
    handle: PaneHandle, kind: str, name: str, timeout_ms: int, *, patient: bool
) -> None:
    give_up_at = trio.current_time() + (PROMPT_WAIT if patient else 0)
    if not patient:
        if await handle.agent():
            raise Conflict("This pane already has an agent.")
        if not await handle.at_prompt():
            raise Conflict("This pane is busy: its shell is running a command.")
        # A half-typed command would run, with the agent's after it.
        await handle.press(*CLEAR_LINE)
    while True:
        try:
            await handle.call("agent.start", name=name, kind=kind, timeout_ms=timeout_ms)
            return
        except Refused as error:
            if error.code == "agent_name_taken":
                raise Conflict(f"Another agent is already called {name}.") from None
            if error.code != "agent_pane_busy":
                raise
            if trio.current_time() >= give_up_at:
                raise Conflict(f"Pane {handle.pane.id} is busy.") from None
        await trio.sleep(POLL)  # A refused start typed nothing, so asking again is safe.


async def stop(panes: Panes, handle: PaneHandle) -> None:
    """Herdr has no method for this, so do as a person would."""
    for _ in range(INTERRUPTS):
        async with panes.turn(handle):
            if await handle.at_prompt():
                return
            await handle.press("ctrl+c")
        if await reaches_prompt(handle, INTERRUPT_GAP):
            return
    if not await reaches_prompt(handle, STOP_WAIT - INTERRUPTS * INTERRUPT_GAP):
        raise Conflict("The agent did not stop. Quit it in the terminal, or close the pane.")
