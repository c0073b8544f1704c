"""Whether an agent is the one that got a review, and how far it is with it. No I/O."""

from typing import Literal

from crook.actors.reactors.reviews.pick import Pick
from crook.bus.facts.agents import Agent, ProcessId
from crook.bus.facts.reviews import ReviewStatus
from crook.bus.facts.shells import Shell

RecipientState = Literal["same", "unsure", "gone"]

WHILE_UNFINISHED: dict[str, ReviewStatus] = {"working": "working", "blocked": "blocked"}


def identity_of(process: Shell | ProcessId | None) -> str:
    """A process as pick.json names it."""
    return f"{process.pid}@{process.started}" if process else ""


def address_to(pick: Pick, agent: Agent) -> None:
    """Record that the review is this agent's, with as much as is known of it by now."""
    pick.terminal_id, pick.process = agent.terminal_id, identity_of(agent.process)
    pick.session = agent.conversation or pick.session


def is_same_agent(pick: Pick, agent: Agent) -> bool:
    """Whether it is in the review's conversation or, if that is not known, is the same run."""
    if agent.kind != pick.kind:
        return False
    if pick.session and agent.conversation:  # This also outlives a Herdr restart.
        if _names_the_same(pick.session, agent.conversation):
            return True
        # A record with no `process` has Herdr's word, which for Codex may be another pane's.
        if pick.process is not None or pick.kind != "codex":
            return False
    is_same_process = not pick.process or pick.process == identity_of(agent.process)
    return is_same_process and pick.terminal_id == agent.terminal_id


def _names_the_same(one: str, other: str) -> bool:
    """Whether two references are to one conversation. Each is its id, or its file's path."""
    short, long = sorted((one, other), key=len)
    return short == long or long.endswith((f"/{short}.jsonl", f"-{short}.jsonl"))


def has_lost_track(pick: Pick, agent: Agent) -> bool:
    """Whether the agent no longer says which conversation it is in, so that it may be another."""
    return pick.process is not None and bool(pick.session) and not agent.conversation


def recipient_state(pick: Pick, agent: Agent | None) -> RecipientState:
    """Whether a reply would reach the agent that got the review, if this one is in its pane."""
    if agent is None or not is_same_agent(pick, agent):
        return "gone"
    if has_lost_track(pick, agent):
        return "unsure"
    is_identified = pick.process or (pick.session and agent.conversation)
    if is_identified:
        return "same"
    # Only the terminal and the kind are known to match. If the first was seen to go, this is new.
    return "gone" if pick.status == "lost" else "unsure"


def is_free(agent: Agent) -> bool:
    """Whether it can be prompted now."""
    return agent.status not in WHILE_UNFINISHED


def has_finished_its_turn(agent: Agent) -> bool:
    """Whether a held review may go. Not while "unknown", as a working agent is after a handoff."""
    return agent.status in ("idle", "done")


def status_now(pick: Pick, agent: Agent) -> ReviewStatus:
    """A review's status, going by what its own agent has done since it was typed."""
    if pick.prompt or agent.seq <= pick.agent_seq or agent.status == "unknown":
        return pick.status
    # An agent gets a new seq when crook starts, or is looked at, without having done anything.
    shows_a_turn = agent.status != "idle" and not agent.predates_crook
    if pick.is_unconfirmed and is_free(agent) and not shows_a_turn:
        return pick.status
    return WHILE_UNFINISHED.get(agent.status, "done")
