"""The panes in a folder, and whether any of them is in the middle of something."""

import os

from crook.bus.facts.herdr import Pane
from crook.bus.tables import Bus


def panes_in(bus: Bus, root: str) -> list[Pane]:
    """The panes of every session that work in a folder, or whose foreground process is in it.

    An agent may be in one work tree and work in another. Neither can be removed under it.
    """

    def is_inside(pane: Pane) -> bool:
        shell = bus.shell_of(pane)
        places = bus.directory_of(pane), shell.cwd if shell else pane.reported_cwd
        return any(os.path.join(place, "").startswith(f"{root}/") for place in places if place)

    return sorted(filter(is_inside, bus.panes.values()), key=lambda pane: pane.id)


def why_busy(bus: Bus, pane: Pane) -> str:
    """What the pane's agent is in the middle of, as a sentence. Empty if it is idle, or absent."""
    agent, first_prompt = bus.agent_of(pane), bus.waiting_prompts.get(pane.id)
    if pane.launching or (first_prompt and first_prompt.state == "waiting"):
        return f"an agent is starting in pane {pane.id}."
    if not bus.is_agent_known(pane) or (agent and agent.status == "unknown"):
        return f"crook cannot tell what the agent in pane {pane.id} is doing."
    if agent and agent.status == "working":
        return f"{agent.kind} is working in pane {pane.id}."
    if agent and agent.status == "blocked":
        return f"{agent.kind} is waiting for an answer in pane {pane.id}."
    return ""
