"""Queries that several routes take."""

from crook.actors.support.shapes import shape


@shape
class PaneQuery:
    """Names one pane."""

    pane: str


@shape
class HeldQuery:
    """With If-None-Match, `wait` holds the request for that many seconds or until there is news."""

    wait: float = 0
