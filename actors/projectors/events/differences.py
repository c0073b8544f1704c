"""The events that lead from one snapshot to the next, under Herdr's names. No I/O."""

from collections.abc import Iterator

from crook.actors.adapters.herdr.snapshot import text
from crook.actors.support.json_objects import Json

HerdrEvent = tuple[str, Json]  # Its type and its payload.

# These change with every line of output or turn of a spinner, or have an event of their own.
NOT_AN_UPDATE = frozenset(
    {"scroll", "revision", "terminal_title", "cwd", "foreground_cwd", "focused", "agent"}
    | {"agent_status", "pane_count", "tab_count", "active_tab_id", "number"}
)


def differences(old: Json, new: Json) -> Iterator[HerdrEvent]:
    """Yield each event's type and payload: what opened or changed, what closed, then focus.

    Agents' events are not among them: those come from the table of agents.
    """
    yield from _containers(old, new, "workspace")
    yield from _containers(old, new, "tab")
    yield from _panes(old, new)
    yield from _closed(old, new, "tab")
    yield from _closed(old, new, "workspace")
    for kind in ("workspace", "tab", "pane"):
        focused = text(new, f"focused_{kind}_id")
        if focused != text(old, f"focused_{kind}_id") and (
            record := _by_id(new, kind).get(focused)
        ):
            yield f"{kind}_focused", ids_of(record, kind)
    layouts = {text(layout, "tab_id"): layout for layout in old["layouts"]}
    for layout in new["layouts"]:
        if layouts.get(text(layout, "tab_id")) != layout:
            yield "layout_updated", {"layout": layout}


def _by_id(snapshot: Json, kind: str) -> dict[str, Json]:
    """A snapshot's records of one kind, by their ids."""
    return {text(record, f"{kind}_id"): record for record in snapshot[f"{kind}s"]}


def ids_of(record: Json, kind: str) -> Json:
    """The ids by which an event names a record."""
    return {key: text(record, key) for key in (f"{kind}_id", "workspace_id")}


def _stable_fields(record: Json) -> Json:
    """A record without the fields whose change is not an update."""
    return {key: value for key, value in record.items() if key not in NOT_AN_UPDATE}


def _is_updated(was: Json, now: Json) -> bool:
    return was != now and _stable_fields(was) != _stable_fields(now)  # The first test is quick.


def _containers(old: Json, new: Json, kind: str) -> Iterator[HerdrEvent]:
    """The events of workspaces or tabs that were created, changed or moved."""
    before, after = _by_id(old, kind), _by_id(new, kind)
    for id_, record in after.items():
        if id_ not in before:
            yield f"{kind}_created", {kind: record}
            if record.get("worktree"):
                yield "worktree_opened", {"workspace": record, "worktree": record["worktree"]}
        elif record.get("label") != before[id_].get("label"):
            yield f"{kind}_renamed", ids_of(record, kind) | {"label": record.get("label", "")}
        elif kind == "workspace" and _is_updated(before[id_], record):
            retokened = record.get("tokens") != before[id_].get("tokens")
            yield f"workspace_{'metadata_' if retokened else ''}updated", {kind: record}
    old_order = (id_ for id_ in before if id_ in after)
    for was, now in zip(old_order, (id_ for id_ in after if id_ in before), strict=True):
        if was != now:
            yield f"{kind}_moved", ids_of(after[now], kind) | {f"{kind}s": new[f"{kind}s"]}
            break


def _closed(old: Json, new: Json, kind: str) -> Iterator[HerdrEvent]:
    remaining = _by_id(new, kind)
    for id_, record in _by_id(old, kind).items():
        if id_ not in remaining:
            yield f"{kind}_closed", ids_of(record, kind)


def _panes(old: Json, new: Json) -> Iterator[HerdrEvent]:
    """The events of panes. One that moved has a new id, and is known by its terminal."""
    before, after = _by_id(old, "pane"), _by_id(new, "pane")
    vanished = {text(pane, "terminal_id"): pane for id_, pane in before.items() if id_ not in after}
    for id_, pane in after.items():
        was = before.get(id_) or vanished.pop(text(pane, "terminal_id"), None)
        if was is None:
            yield "pane_created", {"pane": pane}
        elif (was["pane_id"], was.get("tab_id")) != (id_, pane.get("tab_id")):
            keys = ("pane_id", "workspace_id", "tab_id")
            yield "pane_moved", {f"previous_{key}": text(was, key) for key in keys} | {"pane": pane}
        elif _is_updated(was, pane):
            yield "pane_updated", {"pane": pane}
    for pane in vanished.values():
        yield "pane_closed", ids_of(pane, "pane")
