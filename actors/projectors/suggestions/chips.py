"""Chips, rows of them, and their shape on the wire."""

import enum
import json
from collections.abc import Callable, Iterable
from typing import Any

import attrs

MAX_CHIPS = 3

Grants = Callable[[str], str]  # From a relay's id to the end of its URL for this caller.


class Kind(enum.StrEnum):
    GIT_CONFLICT = "git_conflict"
    DEV_SERVER = "dev_server"
    GIT_DIRTY = "git_dirty"
    CREATE_PR = "create_pr"
    DEV_SERVER_LOCAL = "dev_server_local"
    SHELL_IDLE = "shell_idle"


# What blocks work comes first, then what there is to look at, then what could be done next.
RANKS = {
    Kind.GIT_CONFLICT: 30,
    Kind.DEV_SERVER: 25,
    Kind.GIT_DIRTY: 20,
    Kind.CREATE_PR: 18,
    Kind.DEV_SERVER_LOCAL: 15,
    Kind.SHELL_IDLE: 10,
}


class Action(enum.StrEnum):
    OPEN_URL = "open_url"
    OPEN_DIFF = "open_diff"
    SHOW_NOTE = "show_note"
    START_AGENT = "start_agent"
    PROMPT_AGENT = "prompt_agent"


@attrs.frozen
class Chip:
    kind: Kind
    label: str
    detail: str
    action: Action
    params: dict[str, str] = attrs.Factory(dict)
    relay_id: str | None = None  # Its `url` still lacks the caller's grant.

    def wire(self, pane: str, grants: Grants) -> dict[str, Any]:
        """`pane` is spelled as the caller spelled it."""
        params = {"pane": pane, **self.params}
        if self.relay_id:
            params["url"] += grants(self.relay_id)
        return {
            "kind": self.kind,
            "performer": "agent" if self.action is Action.PROMPT_AGENT else "app",
            "label": self.label,
            **({"detail": self.detail} if self.detail else {}),
            "action": self.action,
            "params": params,
            "rank": RANKS[self.kind],
        }


@attrs.define
class Row:
    chips: tuple[Chip, ...] = ()
    # When the change behind it was first signalled. For the latency metric only.
    since: float = attrs.field(default=0.0, eq=False)
    _cached: tuple[str, str] | None = attrs.field(default=None, eq=False, init=False, repr=False)

    @classmethod
    def of(cls, chips: Iterable[Chip]) -> "Row":
        return cls(tuple(sorted(chips, key=lambda chip: -RANKS[chip.kind])[:MAX_CHIPS]))

    def json(self, pane: str, grants: Grants) -> str:
        """Written once for all callers, unless it holds a grant."""
        if self._cached and self._cached[0] == pane:
            return self._cached[1]
        text = json.dumps([chip.wire(pane, grants) for chip in self.chips], separators=(",", ":"))
        if not any(chip.relay_id for chip in self.chips):
            self._cached = pane, text
        return text
