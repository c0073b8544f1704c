"""Which agents can be started, and whether a launch can work."""

import re
import shutil

import attrs

from crook.actors.adapters.herdr.client import HerdrClient, HerdrError
from crook.actors.adapters.herdr.kinds import EXECUTABLES, OLDER_KINDS
from crook.actors.services.control.input import checked
from crook.actors.support.errors import Conflict, Invalid
from crook.actors.support.shapes import shape
from crook.actors.support.threads import in_thread

NAME = re.compile(r"[a-z][a-z0-9_-]{0,31}")


@attrs.frozen(kw_only=True)
class Launch:
    """An agent to start. An empty name and a zero timeout mean the defaults."""

    kind: str
    name: str = ""
    prompt: str = ""
    timeout_ms: int = 0
    directory: str = ""  # Where it must run, wherever the pane's shell has gone.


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
    kinds = list(dict.fromkeys([*OLDER_KINDS, *reporting]))  # A newer Herdr may know more.
    paths = await in_thread(
        lambda: {kind: shutil.which(EXECUTABLES.get(kind, kind)) for kind in kinds}, key="PATH"
    )
    installed = [
        InstalledAgent(kind=kind, path=path, state_reporting=kind in reporting)
        for kind, path in paths.items()
        if path
    ]
    return AvailableAgents(agents=installed, known_kinds=kinds)


async def check_launch(client: HerdrClient, launch: Launch, own_pane: str = "") -> None:
    """Raise Invalid or Conflict for a launch that cannot work.

    Call it first, so that no pane is opened and no agent stopped in vain. `own_pane` is the
    local id of the pane that it is for, if that exists.
    """
    if launch.name and not NAME.fullmatch(launch.name):
        raise Invalid("A name is up to 32 of a-z, 0-9, - and _, and starts with a letter.")
    checked(launch.prompt)
    offer = await available(client)
    if launch.kind not in offer.known_kinds:
        raise Invalid(f"{launch.kind!r} is not a kind of agent that Herdr knows.")
    if all(agent.kind != launch.kind for agent in offer.agents):
        raise Conflict(f"{launch.kind} is not installed, or not on the daemon's PATH.")
    if launch.name:
        agents = (await client.call("agent.list")).get("agents", ())
        if any(one.get("name") == launch.name and one.get("pane_id") != own_pane for one in agents):
            raise Conflict(f"Another agent is already called {launch.name}.")
