"""From Herdr's `session.snapshot` to facts."""

from crook.actors.adapters.herdr.client import HerdrDown
from crook.actors.adapters.herdr.ids import qualify
from crook.actors.support.json_objects import Json
from crook.bus.facts.herdr import ListedAgent, Pane

ARRAYS = ("workspaces", "tabs", "panes", "layouts", "agents")
OWN_TOKEN = "chip"  # Of a pane's metadata, which Herdr's sidebar can show.


def text(record: Json, key: str) -> str:
    """A string field, or "" if it is missing: Herdr leaves an empty field out."""
    value = record.get(key)
    return value if isinstance(value, str) else ""


def records(snapshot: Json, key: str) -> list[Json]:
    """One of the snapshot's lists. Raises HerdrDown if it is not a list of objects."""
    found = snapshot.get(key)
    if not isinstance(found, list) or not all(isinstance(record, dict) for record in found):
        raise HerdrDown(f"Herdr's snapshot has no list of {key}.")
    return found


def _count(record: Json, key: str) -> int:
    value = record.get(key)
    return value if isinstance(value, int) else 0


def _agent(kind: str, status: str, record: Json) -> ListedAgent:
    conversation = record.get("agent_session")
    return ListedAgent(
        kind=kind,
        status=status,
        seq=_count(record, "state_change_seq"),
        completion=_count(record, "completion_seq"),
        session=text(conversation, "value") if isinstance(conversation, dict) else "",
    )


def parse_panes(session: str, snapshot: Json) -> dict[str, Pane]:
    """The snapshot's panes, by qualified id. Raises HerdrDown."""
    agents = {text(agent, "pane_id"): agent for agent in records(snapshot, "agents")}
    panes = {}
    for record in records(snapshot, "panes"):
        local_id = text(record, "pane_id")
        if not local_id:
            raise HerdrDown("Herdr's snapshot has a pane with no id.")
        kind = text(record, "agent")
        status = text(record, "agent_status") or "unknown"
        pane = Pane(
            id=qualify(session, local_id),
            session=session,
            local_id=local_id,
            terminal_id=text(record, "terminal_id"),
            reported_cwd=text(record, "foreground_cwd") or text(record, "cwd") or None,
            listed=_agent(kind, status, record | agents.get(local_id, {})) if kind else None,
            workspace=qualify(session, text(record, "workspace_id")),
            title=text(record, "terminal_title_stripped"),
            in_view=record.get("tab_id", "") == snapshot.get("focused_tab_id"),
            launching=not kind and bool(agents.get(local_id, {}).get("launch_pending")),
        )
        panes[pane.id] = pane
    return panes


def announced(panes: dict[str, Pane]) -> set[object]:
    """The part of the facts whose every change Herdr follows with an event."""
    return {
        (p.id, p.terminal_id, p.listed and (p.listed.kind, p.listed.status)) for p in panes.values()
    }


def is_only_own_token(event: Json, snapshot: Json) -> bool:
    """Whether an event adds nothing to the snapshot but what crook itself told the sidebar."""
    data = event.get("data")
    told = data.get("pane") if isinstance(data, dict) else None
    if event.get("event") != "pane_updated" or not isinstance(told, dict):
        return False
    known = (one for one in snapshot.get("panes", ()) if one["pane_id"] == told.get("pane_id"))
    return _without_own_token(told) == _without_own_token(next(known, {}))


def _without_own_token(record: Json) -> Json:
    tokens = record.get("tokens")
    others = {k: v for k, v in tokens.items() if k != OWN_TOKEN} if isinstance(tokens, dict) else {}
    return record | {"tokens": others, "revision": 0}


def with_every_list(snapshot: Json) -> Json:
    """The snapshot with an empty list for each one missing, so that readers need not check."""
    return snapshot | {key: records(snapshot, key) if key in snapshot else [] for key in ARRAYS}
