"""Whether a pane's agent is the one that got a review, and how far it is with it. No I/O."""

from crook.actors.reactors.reviews.archive import Pick
from crook.bus.facts.herdr import Pane
from crook.bus.facts.shells import Shell


def identity_of(shell: Shell | None) -> str:
    return f"{shell.pid}@{shell.started}" if shell else ""


def is_same_agent(pick: Pick, pane: Pane | None) -> bool:
    if pane is None or pane.agent is None or pane.agent.kind != pick.kind:
        return False
    if pick.session and pane.agent.session:  # This also outlives a Herdr restart.
        return pick.session == pane.agent.session
    return pick.terminal_id == pane.terminal_id


def is_free(pane: Pane) -> bool:
    return pane.agent is not None and pane.agent.status not in ("working", "blocked")


def has_finished_its_turn(pane: Pane) -> bool:
    """Unlike `is_free`, not while unknown, which a working agent is just after a handoff."""
    return pane.agent is not None and pane.agent.status in ("idle", "done")


def status_now(pick: Pick, pane: Pane | None) -> str:
    if not is_same_agent(pick, pane) or pane is None or pane.agent is None:
        return "lost"
    if pick.prompt or pane.agent.seq <= pick.agent_seq or pane.agent.status == "unknown":
        return pick.status
    return pane.agent.status if pane.agent.status in ("working", "blocked") else "done"
