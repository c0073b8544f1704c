"""What the row routes take and give."""

from typing import Literal

import attrs

from crook.actors.support.shapes import OMITTED, Omittable, shape
from crook.http.server.queries import HeldQuery, PaneQuery


@shape
class AllRowsQuery(HeldQuery):
    """`actions` names those that the client knows, with commas, or is "all".

    The default is gothalo's five.
    """

    actions: str = ""


@shape
class RowQuery(AllRowsQuery):
    """Names the pane whose row is wanted, and the actions that the client knows."""

    pane: str


@shape
class ExplainQuery(PaneQuery):
    """Names a pane, and the actions that the client knows."""

    actions: str = ""


@shape
class StreamQuery:
    """Names the panes to follow. With none, all are followed. `actions` is as for a row."""

    pane: list[str] = attrs.Factory(list)
    actions: str = ""


@shape
class Chip:
    """Something worth doing to a pane. Drop a chip whose `action` you do not know."""

    kind: str
    performer: Literal["app", "agent"]
    label: str
    detail: Omittable[str] = OMITTED
    action: str
    params: dict[str, str]
    rank: int


@shape
class Row:
    """A pane's chips: at most three, the highest rank first."""

    pane: str
    suggestions: list[Chip]


@shape
class AllRows:
    """Each pane's chips, and whether each session is "live" or "down"."""

    panes: dict[str, list[Chip]]
    sessions: dict[str, str]


@shape
class SourceVerdict:
    """What one source made of a pane. `reason` says why it is not in the row."""

    kind: str
    fired: bool
    shown: bool
    reason: Omittable[str] = OMITTED
    suggestions: Omittable[list[Chip]] = OMITTED


@shape
class Explanation:
    """Every source's verdict on a pane."""

    pane: str
    sources: list[SourceVerdict]


@shape
class AllRowsFrame:
    """The first frame: each pane's chips, and whether each session is "live" or "down"."""

    type: Literal["snapshot"] = "snapshot"
    panes: dict[str, list[Chip]]
    sessions: dict[str, str]


@shape
class RowFrame:
    """A pane has appeared, or its row has changed."""

    type: Literal["row"] = "row"
    pane: str
    suggestions: list[Chip]


@shape
class GoneFrame:
    """A pane has closed."""

    type: Literal["gone"] = "gone"
    pane: str


@shape
class SessionFrame:
    """A session is now "live" or "down". A down session's rows are emptied."""

    type: Literal["session"] = "session"
    name: str
    status: str
