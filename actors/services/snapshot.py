"""All sessions' snapshots as one, with the fields that the bridge adds."""

from collections.abc import Mapping

from crook.actors.adapters.herdr.ids import DEFAULT_SESSION
from crook.actors.adapters.herdr.snapshot import ARRAYS, text
from crook.actors.support.json_objects import Json
from crook.bus import Bus

ATTENTION = {"blocked": 0, "done": 1, "working": 2, "idle": 3}


def merged_snapshot(bus: Bus, extras: Mapping[str, Json] = {}) -> Json | None:
    """None if no session is live. `extras` are further fields for agents, by pane id."""
    sessions = sorted(bus.snapshots.items(), key=lambda item: (item[0] != DEFAULT_SESSION, item[0]))
    if not sessions:
        return None
    merged = {**sessions[0][1], "sessions": [name for name, _ in sessions]}
    for array in ARRAYS:
        merged[array] = [
            {**record, "session": name} for name, snapshot in sessions for record in snapshot[array]
        ]
    for record in (*merged["panes"], *merged["agents"]):
        record["branch"] = bus.branch_of(text(record, "pane_id"))
    agents = merged["agents"]
    for agent in agents:
        agent.update(extras.get(text(agent, "pane_id"), {}))
        agent["attention_rank"] = ATTENTION.get(text(agent, "agent_status"), len(ATTENTION))
    for rank, agent in enumerate(sorted(agents, key=_recency)):
        agent["recency_rank"] = rank
    agents.sort(key=lambda agent: (agent["attention_rank"], agent["recency_rank"]))
    return merged


def _recency(agent: Json) -> tuple[int, int, str]:
    seq = agent.get("state_change_seq")
    return (
        -agent.get("last_activity_ts", 0),
        -seq if isinstance(seq, int) else 0,
        text(agent, "pane_id"),
    )
