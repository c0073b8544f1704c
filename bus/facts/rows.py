"""Owned by SuggestionProjector: each pane's row of chips."""

import enum
from collections.abc import Mapping
from typing import NamedTuple

import attrs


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


@attrs.frozen
class Row:
    """A pane's chips, and what they still wait for."""

    suggestions: tuple[Suggestion, ...] = ()  # At most three, the highest rank first.
    loading: frozenset[str] = frozenset()  # The inputs whose facts are expected in a moment.
