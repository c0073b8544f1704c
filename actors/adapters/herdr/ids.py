"""Session-qualified ids: "w1:p1" in the default session, "lab/w1:p1" in the session "lab"."""

from collections.abc import Callable
from typing import Any

DEFAULT_SESSION = "default"
ID_KEYS = frozenset(
    {"pane_id", "tab_id", "workspace_id", "active_tab_id", "split_from", "target_pane_id"}
    | {"focused_pane_id", "focused_tab_id", "focused_workspace_id"}
    | {"source_workspace_id", "open_workspace_id"}
)


def qualify(session: str, local_id: str) -> str:
    return local_id if session == DEFAULT_SESSION else f"{session}/{local_id}"


def split(qualified: str) -> tuple[str, str]:
    """The session and the local id in a qualified id."""
    session, slash, local_id = qualified.partition("/")
    return (session, local_id) if slash else (DEFAULT_SESSION, qualified)


def canonical(qualified: str) -> str:
    """The usual spelling of an id. Clients may write "default/w1:p1" for "w1:p1"."""
    return qualify(*split(qualified))


def map_ids(value: Any, change: Callable[[str], str], keys: frozenset[str] = ID_KEYS) -> Any:
    """A copy of a JSON value, with each id at any depth changed."""
    if isinstance(value, list):
        return [map_ids(item, change, keys) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: change(item) if key in keys and isinstance(item, str) else map_ids(item, change, keys)
        for key, item in value.items()
    }


def qualify_all(session: str, value: dict[str, Any]) -> dict[str, Any]:
    """One of Herdr's objects, with every id in it qualified by the session."""
    if session == DEFAULT_SESSION:
        return value
    return dict(map_ids(value, lambda local_id: qualify(session, local_id)))
