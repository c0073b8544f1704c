"""Starting and stopping agents."""

import contextlib
import re
import shutil

import attrs
import psutil

from crook.actors.adapters.herdr.client import HerdrClient, HerdrError, Refused
from crook.actors.adapters.herdr.kinds import EXECUTABLES, KINDS
from crook.actors.adapters.system.shells import is_shell, runs_a_script
from crook.actors.services.control.input import checked
from crook.actors.services.control.launching import run_agent
from crook.actors.services.control.layout import holds_within, reaches_prompt
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.prompting import send_prompt
from crook.actors.support.errors import Conflict, Invalid
from crook.actors.support.json_objects import Json
from crook.actors.support.shapes import shape
from crook.actors.support.threads import in_thread

NAME = re.compile(r"[a-z][a-z0-9_-]{0,31}")
DEFAULT_TIMEOUT_MS, MIN_TIMEOUT_MS, MAX_TIMEOUT_MS = 60_000, 5_000, 300_000
INTERRUPTS, INTERRUPT_GAP, STOP_WAIT = 4, 0.4, 12.0


@attrs.frozen(kw_only=True)
class Launch:
    """An agent to start. An empty name and a zero timeout mean the defaults."""

    kind: str
    name: str = ""
    prompt: str = ""
    timeout_ms: int = 0


@attrs.frozen(kw_only=True)
class Started:
    """How a launch ended. The agent runs, even if its first prompt could not be sent."""

    name: str
    prompt_sent: bool = False
    prompt_error: str | None = None


@shape
class InstalledAgent:
    """A kind of agent on the daemon's PATH. With `state_reporting`, Herdr can tell its status."""

    kind: str
    path: str
    state_reporting: bool


@shape
class AvailableAgents:
    """The agents that can be started, and every kind that could be if it were installed."""

    agents: list[InstalledAgent]
    known_kinds: list[str]
    discovery: str = "the kinds that Herdr knows, found on the daemon's PATH"


async def _reporting_kinds(client: HerdrClient) -> list[str]:
    """The kinds whose status Herdr can detect. Empty if it cannot say."""
    try:
        manifests = (await client.call("server.agent_manifests")).get("manifests", ())
    except HerdrError:
        return []
    return [manifest["agent"] for manifest in manifests if isinstance(manifest.get("agent"), str)]


async def available(client: HerdrClient) -> AvailableAgents:
    """Find the agents that Herdr knows on the daemon's PATH."""
    reporting = await _reporting_kinds(client)
    kinds = list(dict.fromkeys([*KINDS, *reporting]))  # A newer Herdr may know more.
    paths = await in_thread(
        lambda: {kind: shutil.which(EXECUTABLES.get(kind, kind)) for kind in kinds}, key="PATH"
    )
    installed = [
        InstalledAgent(kind=kind, path=path, state_reporting=kind in reporting)
        for kind, path in paths.items()
        if path
    ]
    return AvailableAgents(agents=installed, known_kinds=kinds)


async def check_launch(client: HerdrClient, launch: Launch) -> None:
    """Raise Invalid or Conflict for a launch that cannot work.

    Call it first, so that no pane is opened and no agent stopped in vain.
    """
    if launch.name and not NAME.fullmatch(launch.name):
        raise Invalid("A name is up to 32 of a-z, 0-9, - and _, and starts with a letter.")
    checked(launch.prompt)
    offer = await available(client)
    if launch.kind not in offer.known_kinds:
        raise Invalid(f"{launch.kind!r} is not a kind of agent that Herdr knows.")
    if all(agent.kind != launch.kind for agent in offer.agents):
        raise Conflict(f"{launch.kind} is not installed, or not on the daemon's PATH.")


async def start(
    panes: Panes, handle: PaneHandle, launch: Launch, *, wait_for_shell: bool
) -> Started:
    """Start an agent in the pane, and send it its first prompt.

    `wait_for_shell` is for a shell that is new, or whose last agent has only just left.
    """
    default_name = re.sub("[^a-z0-9_-]", "-", f"{launch.kind}-{handle.pane.local_id}".lower())[:32]
    name = launch.name or default_name
    timeout_ms = min(max(launch.timeout_ms or DEFAULT_TIMEOUT_MS, MIN_TIMEOUT_MS), MAX_TIMEOUT_MS)
    if wait_for_shell:
        await reaches_prompt(handle)
    await run_agent(panes, handle, launch.kind, name, timeout_ms, wait_if_busy=wait_for_shell)
    if not launch.prompt.strip():
        return Started(name=name)
    try:
        await send_prompt(panes, handle, launch.prompt)
    except (Conflict, Invalid, HerdrError) as error:
        return Started(name=name, prompt_error=str(error))
    return Started(name=name, prompt_sent=True)


async def restart(panes: Panes, handle: PaneHandle, launch: Launch) -> Started:
    """Stop the pane's agent and start another. Raises Conflict if that could not be done."""
    info = await handle.processes()
    if not await in_thread(lambda: _is_job_of_own_shell(info)):
        raise Conflict(
            "This agent was not started from the pane's own shell, so it could not be started "
            "again. Restart it in the terminal."
        )
    await stop(panes, handle)
    return await start(panes, handle, launch, wait_for_shell=True)


def _is_job_of_own_shell(info: Json) -> bool:
    """Whether the foreground job is a child of the pane's own shell. It blocks.

    No other agent can be restarted. After `exec claude` the pane would close, and in a nested shell
    Herdr would find it busy.
    """
    with contextlib.suppress(psutil.Error, KeyError, TypeError, ValueError):
        shell = psutil.Process(info["shell_pid"])
        if is_shell(shell.name()) and not runs_a_script(shell.cmdline()):
            job = psutil.Process(info["foreground_process_group_id"])
            return shell.pid in (job.pid, job.ppid())
    return False


async def stop(panes: Panes, handle: PaneHandle) -> None:
    """Press Ctrl-C until the agent leaves, as a person would: Herdr has no method for this."""
    for _ in range(INTERRUPTS):
        async with panes.turn(handle):
            if await _has_stopped(handle):
                return
            await handle.press("ctrl+c")
        if await holds_within(INTERRUPT_GAP, lambda: _has_stopped(handle)):
            return
    if not await holds_within(STOP_WAIT - INTERRUPTS * INTERRUPT_GAP, lambda: _has_stopped(handle)):
        raise Conflict("The agent did not stop. Quit it in the terminal, or close the pane.")


async def _has_stopped(handle: PaneHandle) -> bool:
    """Whether a shell is in the foreground again, or the pane is gone."""
    try:
        return await handle.has_shell_in_front()
    except Refused as error:
        if error.not_found:  # It was the pane's first process, and took the pane with it.
            return True
        raise
