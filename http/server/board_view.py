"""The board as one client has it, and the differences that bring it up to date."""

import contextlib
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import Literal, TypeVar

from crook.actors.services.board import BoardPane, Placement, board_pane, placements
from crook.actors.services.inbox.summary import PaneSummary
from crook.actors.services.tasks.task import Task
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape
from crook.actors.support.tasks import wait_for_any
from crook.bus import Changes, Flag, Subscription
from crook.bus.facts.demand import INBOX, Interest
from crook.bus.facts.rows import Suggestion
from crook.http.server.info import Info, info_of
from crook.http.server.row_shapes import Chip
from crook.http.server.rows import Actions, chips_of, suggestions_of
from crook.http.server.services import Services

T = TypeVar("T")


@shape
class Board:
    """The panes of the live sessions. `order` has their ids, in Herdr's order.

    `count` is the inbox's. `build` names the page that crook serves, and is empty if there is none.
    """

    type: Literal["board"] = "board"
    info: Info
    build: str
    order: list[str]
    panes: dict[str, BoardPane]
    summaries: dict[str, PaneSummary]
    rows: dict[str, list[Chip]]
    sessions: dict[str, str]
    count: int
    tasks: list[Task]


@shape
class BoardChanges:
    """What has changed. `panes`, `summaries` and `rows` have only the entries to replace.

    Each other field is whole. A pane that is not in a new `order` has gone, with its entries.
    """

    type: Literal["changes"] = "changes"
    order: Omittable[list[str]] = OMITTED
    panes: Omittable[dict[str, BoardPane]] = OMITTED
    summaries: Omittable[dict[str, PaneSummary]] = OMITTED
    rows: Omittable[dict[str, list[Chip]]] = OMITTED
    sessions: Omittable[dict[str, str]] = OMITTED
    count: Omittable[int] = OMITTED
    tasks: Omittable[list[Task]] = OMITTED


class BoardView:
    """Remembers what one client was given, and looks again only at the panes that changes name."""

    def __init__(self, services: Services, host: str | None, actions: Actions) -> None:
        self._services = services
        self._host = host
        self._actions = actions
        # Herdr names a workspace after its folder or branch, and does not announce a new name.
        self.labels_in_doubt = Flag()
        self._placements: dict[str, Placement] = {}
        self._touched: set[str] = set()
        self._order: list[str] | None = None  # Set while the client has another.
        self._panes: dict[str, BoardPane] = {}
        self._summaries: dict[str, PaneSummary] = {}
        self._rows: dict[str, tuple[Suggestion, ...]] = {}
        self._rest: dict[str, object] = {}

    def whole(self) -> Board:
        """Everything, as it is now."""
        services = self._services
        self._placements = placements(services.bus)
        self._touched = set(self._placements)
        for told in (self._panes, self._summaries, self._rows, self._rest):
            told.clear()
        first = self.changes()
        return Board(
            info=info_of(services),
            build=services.identity.page_build,
            order=list(self._placements),
            panes=first.panes or {},
            summaries=first.summaries or {},
            rows=first.rows or {},
            sessions=first.sessions or {},
            count=first.count or 0,
            tasks=first.tasks or [],
        )

    def changes(self) -> BoardChanges:
        """What the client lacks, of all that `following` has noted."""
        services, bus = self._services, self._services.bus
        touched = sorted(one for one in self._touched if one in self._placements)
        order, self._order, self._touched = self._order, None, set()
        summaries = [(one, services.inbox.summaries.get(one)) for one in touched]
        if any(_has_moved(self._summaries.get(one), summary) for one, summary in summaries):
            self.labels_in_doubt.set()
        panes = ((one, self._pane(one)) for one in touched)
        rows = ((one, suggestions_of(bus, one, self._host, self._actions)) for one in touched)
        chips = {one: chips_of(services, row, one) for one, row in _news(self._rows, rows).items()}
        return BoardChanges(
            order=OMITTED if order is None else order,
            panes=omit_empty(_news(self._panes, panes)),
            summaries=omit_empty(_news(self._summaries, summaries)),
            rows=omit_empty(chips),
            sessions=self._if_new("sessions", bus.session_states()),
            count=self._if_new("count", services.inbox.count),
            tasks=self._if_new("tasks", services.tasks.all()),
        )

    @contextlib.contextmanager
    def following(self) -> Iterator[Callable[[], Awaitable[None]]]:
        """Keep the board current. Gives a function that returns when it may have changed."""
        services, bus, inbox = self._services, self._services.bus, self._services.inbox
        tables = bus.sessions, bus.snapshots, bus.panes, bus.shells, bus.agents, bus.rows
        with (
            services.demand.watching([INBOX, Interest(None, self._host)]),
            Subscription(*tables, inbox.summaries, inbox.counted) as facts,
            services.tasks.following() as tasks_changed,
        ):

            async def changed() -> None:
                await wait_for_any(facts.wait, tasks_changed)
                await bus.projected()  # So that a pane, its summary and its row change together.
                self._note(facts.take())

            yield changed

    def _note(self, changes: Changes) -> None:
        bus, touched = self._services.bus, self._touched
        touched.update(changes[bus.panes], changes[bus.shells], changes[bus.agents])
        touched.update(changes[self._services.inbox.summaries])
        touched.update(key.pane for key in changes[bus.rows])
        if changes.status_changed(bus.agents):
            touched.update(pane.id for pane in bus.panes.values() if pane.listed)
        if bus.snapshots in changes:
            self._place(placements(bus))

    def _place(self, now: dict[str, Placement]) -> None:
        before, self._placements = self._placements, now
        self._touched.update(pane_id for pane_id, _ in now.items() - before.items())
        if list(now) != list(before):
            self._order = list(now)
            for gone in before.keys() - now.keys():
                for told in (self._panes, self._summaries, self._rows):
                    told.pop(gone, None)

    def _pane(self, pane_id: str) -> BoardPane | None:
        bus = self._services.bus
        pane = bus.panes.get(pane_id)
        return board_pane(bus, pane, self._placements[pane_id]) if pane else None

    def _if_new(self, name: str, value: T) -> Omittable[T]:
        return value if _news(self._rest, [(name, value)]) else OMITTED


def _news(told: dict[str, T], now: Iterable[tuple[str, T | None]]) -> dict[str, T]:
    """The entries that differ from what was `told`, which is brought up to date."""
    news = {key: value for key, value in now if value is not None and told.get(key) != value}
    told.update(news)
    return news


def _has_moved(before: PaneSummary | None, now: PaneSummary | None) -> bool:
    return bool(before and now and (before.directory, before.branch) != (now.directory, now.branch))
