"""All sessions' snapshots as one, with the fields that crook adds.

The records are Herdr's, but for what they say of agents, and pass through as dicts. Only the added
fields are typed.
"""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, NotRequired, TypedDict, cast

from crook.actors.adapters.herdr.ids import DEFAULT_SESSION
from crook.actors.adapters.herdr.snapshot import ARRAYS, text
from crook.actors.projectors.events.agents import out_of_sight, with_agents
from crook.actors.services.transcripts.library import Activity, SubagentCounts
from crook.actors.support.json_objects import Json
from crook.actors.support.shapes import MORE_KEYS
from crook.bus import Bus, Status
from crook.bus.facts.agents import Agent

ATTENTION = {"blocked": 0, "done": 1, "working": 2, "idle": 3}


class HerdrRecord(TypedDict):
    """A record of Herdr's, with the name of its session."""

    session: str


class PaneRecord(HerdrRecord):
    """Herdr's record of a pane, with its git branch."""

    branch: str


class AgentRecord(PaneRecord):
    """Herdr's record of an agent, with its place in two orders. In each, 0 comes first."""

    last_activity_ts: NotRequired[int]
    subagents: NotRequired[SubagentCounts]
    attention_rank: int
    recency_rank: int


class MergedSnapshot(TypedDict):
    """Herdr's snapshot of the first session, with the records of them all."""

    sessions: list[str]
    workspaces: list[Annotated[HerdrRecord, MORE_KEYS]]
    tabs: list[Annotated[HerdrRecord, MORE_KEYS]]
    panes: list[Annotated[PaneRecord, MORE_KEYS]]
    layouts: list[Annotated[HerdrRecord, MORE_KEYS]]
    agents: list[Annotated[AgentRecord, MORE_KEYS]]


def merged_snapshot(bus: Bus, activity: Mapping[str, Activity]) -> MergedSnapshot | None:
    """Merge the live sessions, or return None if there is none. `activity` is by pane id."""
    shown = partial(shown_agent, bus)
    sessions = [(name, with_agents(snapshot, shown)) for name, snapshot in sessions_in_order(bus)]
    if not sessions:
        return None
    arrays = {
        array: [
            {**record, **HerdrRecord(session=name)}
            for name, snapshot in sessions
            for record in snapshot[array]
        ]
        for array in ARRAYS
    }
    merged = cast(MergedSnapshot, sessions[0][1] | arrays)
    merged["sessions"] = [name for name, _ in sessions]
    for record in (*merged["panes"], *merged["agents"]):
        record["branch"] = bus.branch_of(_herdr_text(record, "pane_id"))
    _rank(merged["agents"], activity)
    return merged


def sessions_in_order(bus: Bus) -> list[tuple[str, Json]]:
    """Each live session's name and snapshot: the default one, and then the rest by name."""
    return sorted(bus.snapshots.items(), key=lambda item: (item[0] != DEFAULT_SESSION, item[0]))


def shown_agent(bus: Bus, pane_id: str) -> Agent | None:
    """The pane's agent. While the observer is down, Herdr's list says only that there is one."""
    pane = bus.panes.get(pane_id)
    if pane and pane.listed and bus.agents.status_of(pane_id) is Status.UNAVAILABLE:
        return out_of_sight(pane.listed.kind, pane.terminal_id)
    return bus.agents.get(pane_id)


def _rank(agents: list[AgentRecord], activity: Mapping[str, Activity]) -> None:
    """Add each agent's activity and ranks, and put those that need attention first."""
    for agent in agents:
        seen = activity.get(_herdr_text(agent, "pane_id"), Activity())
        if seen.last_ms:
            agent["last_activity_ts"] = seen.last_ms
        if seen.subagents:
            agent["subagents"] = seen.subagents
        agent["attention_rank"] = ATTENTION.get(_herdr_text(agent, "agent_status"), len(ATTENTION))
    for rank, agent in enumerate(sorted(agents, key=_recency)):
        agent["recency_rank"] = rank
    agents.sort(key=lambda agent: (agent["attention_rank"], agent["recency_rank"]))


def _recency(agent: AgentRecord) -> tuple[int, int, str]:
    seq = agent.get("state_change_seq")
    return (
        -agent.get("last_activity_ts", 0),
        -seq if isinstance(seq, int) else 0,
        _herdr_text(agent, "pane_id"),
    )


def _herdr_text(record: HerdrRecord, key: str) -> str:
    return text(cast(Json, record), key)
