"""Whether a pane's agent is the one that got a review, and how far it is with it. No I/O."""

from crook.actors.reactors.reviews.pick import Pick
from crook.bus.facts.herdr import Pane
from crook.bus.facts.reviews import ReviewStatus
from crook.bus.facts.shells import Shell

WHILE_UNFINISHED: dict[str, ReviewStatus] = {"working": "working", "blocked": "blocked"}


def identity_of(shell: Shell | None) -> str:
    """A shell's process as pick.json names it."""
    return f"{shell.pid}@{shell.started}" if shell else ""


def is_same_agent(pick: Pick, pane: Pane | None) -> bool:
    """Whether the pane's agent is the one that this review was sent to."""
    if pane is None or pane.listed is None or pane.listed.kind != pick.kind:
        return False
    if pick.session and pane.listed.session:  # This also outlives a Herdr restart.
        return pick.session == pane.listed.session
    return pick.terminal_id == pane.terminal_id


def is_free(pane: Pane) -> bool:
    """Whether the pane has an agent that can be prompted now."""
    return pane.listed is not None and pane.listed.status not in ("working", "blocked")


def has_finished_its_turn(pane: Pane) -> bool:
    """Whether a held review may go. Not while "unknown", as a working agent is after a handoff."""
    return pane.listed is not None and pane.listed.status in ("idle", "done")


def status_now(pick: Pick, pane: Pane | None) -> ReviewStatus:
    """A review's status, going by what its agent has done since it was typed."""
    if not is_same_agent(pick, pane) or pane is None or pane.listed is None:
        return "lost"
    if pick.prompt or pane.listed.seq <= pick.agent_seq or pane.listed.status == "unknown":
        return pick.status
    return WHILE_UNFINISHED.get(pane.listed.status, "done")
