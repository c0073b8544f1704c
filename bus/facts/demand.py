"""Owned by DemandTracker: what clients are watching or have lately read."""

from typing import NamedTuple

import attrs


class Interest(NamedTuple):
    """Something that a client wants kept current."""

    pane: str | None  # None means every pane.
    host: str | None  # The caller host. None when the caller has only a loopback name for us.
    diff: bool = False  # The pane's diff is on screen, so its files matter even with no agent.
    inbox: bool = False  # What agents say and shells run is on screen.


INBOX = Interest(None, None, inbox=True)


@attrs.frozen(kw_only=True)
class Demand:
    watched: bool  # A socket or long poll is open. Otherwise it was read a moment ago.
