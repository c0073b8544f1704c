"""Owned by SuggestionProjector: each pane's row of chips."""

import enum
from collections.abc import Mapping, Set
from typing import NamedTuple

import attrs

MAX_CHIPS = 3


class RowKey(NamedTuple):
    pane: str
    host: str | None = None  # The caller host. None also stands for any that has no row of its own.


class Action(enum.StrEnum):
    """What a client does when a chip is tapped."""

    OPEN_URL = "open_url"
    OPEN_DIFF = "open_diff"
    SHOW_NOTE = "show_note"
    START_AGENT = "start_agent"
    PROMPT_AGENT = "prompt_agent"
    OPEN_BRANCH_DIFF = "open_branch_diff"
    RUN_COMMAND = "run_command"
    CLEAN_UP = "clean_up"


ALL_ACTIONS = frozenset(Action)
# gothalo's, which are all that a client knows unless it names more.
CONTRACT_ACTIONS = ALL_ACTIONS - {Action.OPEN_BRANCH_DIFF, Action.RUN_COMMAND, Action.CLEAN_UP}


@attrs.frozen
class Chip:
    """What a rule offers."""

    label: str
    detail: str
    action: Action
    params: Mapping[str, str] = attrs.Factory(dict)
    relay_id: str | None = None  # If set, `params["url"]` still lacks the caller's grant.


@attrs.frozen
class Suggestion:
    """A chip, with the kind and the rank of the source that offered it."""

    kind: str
    rank: int
    chip: Chip
    yields_to: frozenset[str] = frozenset()  # The kinds that take its place.


@attrs.frozen
class Row:
    """Every chip that a pane's sources offer, and what they still wait for."""

    offered: tuple[Suggestion, ...] = ()  # The highest rank first.
    loading: frozenset[str] = frozenset()  # The inputs whose facts are expected in a moment.

    def shown(self, actions: Set[Action]) -> tuple[Suggestion, ...]:
        """The row of a client that knows these actions. A chip that it would drop takes no slot."""
        known = [one for one in self.offered if one.chip.action in actions]
        kinds = {one.kind for one in known}
        return tuple([one for one in known if kinds.isdisjoint(one.yields_to)][:MAX_CHIPS])
