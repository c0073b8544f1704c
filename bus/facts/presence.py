"""Joins of a pane with its agent, for readers that must tell "none" from "not known"."""

from crook.bus.facts.agents import Agent, agent_of
from crook.bus.facts.herdr import Pane
from crook.bus.table import Lookup, Status


def agent_knowledge(agents: Lookup[str, Agent], pane: Pane) -> Status:
    """Live if `agent_of` can be believed for this pane, even when it gives None.

    Herdr's list only says that a look is due, which may be before the observer has heard of it.
    """
    if agent_of(agents, pane) is not None or pane.listed is None:
        return Status.LIVE
    is_of_another_terminal = agents.get(pane.id) is not None
    return Status.LOADING if is_of_another_terminal else agents.status_of(pane.id)
