"""Herdr's records with the table's agents in place of Herdr's word, and their events. No I/O."""

from collections.abc import Callable, Iterator

from crook.actors.adapters.herdr.snapshot import text
from crook.actors.projectors.events.differences import HerdrEvent, ids_of
from crook.actors.support.json_objects import Json
from crook.bus.facts.agents import Agent

# The first of these that a pane has is its tab's and its workspace's, as in Herdr.
URGENCY = ("blocked", "done", "working", "idle", "unknown")
OF_THE_AGENT = frozenset({"agent", "display_agent", "agent_session", "state_labels"})

# By pane id, its agent. None if it has none, or none that has been looked at yet.
Shown = Callable[[str], Agent | None]


def out_of_sight(kind: str, terminal_id: str) -> Agent:
    """Stands for an agent while its fact is unavailable, which must not look as if it had gone."""
    return Agent(kind=kind, terminal_id=terminal_id, status="unknown", seq=0)


def with_agents(snapshot: Json, shown: Shown) -> Json:
    """A snapshot whose panes, agents, tabs and workspaces all tell of these agents."""
    panes = [with_agent(record, shown) for record in snapshot["panes"]]
    agents = [
        with_agent(record, shown) | {"state_change_seq": agent.seq if agent else 0}
        for record in snapshot["agents"]
        # Herdr has a record with no kind for a pane that it is starting an agent in.
        if (agent := _agent_in(record, shown)) or not text(record, "agent")
    ]
    rollups = {f"{kind}s": _rolled_up(snapshot, kind, panes) for kind in ("tab", "workspace")}
    return snapshot | {"panes": panes, "agents": agents} | rollups


def _agent_in(record: Json, shown: Shown) -> Agent | None:
    agent = shown(text(record, "pane_id"))
    return agent if agent and agent.terminal_id == text(record, "terminal_id") else None


def with_agent(record: Json, shown: Shown) -> Json:
    """Herdr's record of a pane or of an agent, telling of the agent that is really there."""
    if (agent := _agent_in(record, shown)) is None:
        rest = {key: value for key, value in record.items() if key not in OF_THE_AGENT}
        return rest | {"agent_status": "unknown"}
    record = record | {"agent": agent.kind, "agent_status": agent.status}
    if agent.directory:
        record["foreground_cwd"] = agent.directory
    if isinstance(named := record.get("agent_session"), dict) and not (
        agent.conversation and agent.conversation in text(named, "value")
    ):
        del record["agent_session"]  # It may be an earlier conversation, or another pane's.
    return record


def _rolled_up(snapshot: Json, kind: str, panes: list[Json]) -> list[Json]:
    """The tabs or workspaces, each with the most urgent status of its panes."""
    key = f"{kind}_id"
    calmest_first = sorted(panes, key=lambda pane: -URGENCY.index(pane["agent_status"]))
    statuses = {text(pane, key): pane["agent_status"] for pane in calmest_first}
    return [
        record | {"agent_status": statuses.get(text(record, key), "unknown")}
        for record in snapshot[f"{kind}s"]
    ]


def agent_events(pane: Json, was: Agent | None, now: Agent | None) -> Iterator[HerdrEvent]:
    """The events of a pane's agent: that it came or went, and that its status changed.

    A new seq with the same status is a change too, such as one question after another.
    """
    ids, kind = ids_of(pane, "pane"), now.kind if now else ""
    if now and (was is None or was.kind != kind):
        yield "pane_agent_detected", ids | {"agent": kind}
    elif was and now is None:
        yield "pane_agent_detected", ids | {"agent": was.kind, "released": True}
    before, after = (one.status if one else "unknown" for one in (was, now))
    if before != after or (was and now and was.seq != now.seq):
        yield "pane_agent_status_changed", ids | {"agent": kind, "agent_status": after}
