"""/suggestions: rows by request, by long poll and by WebSocket."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator
from typing import Never

from quart import request, websocket

from crook.actors.adapters.herdr import ids
from crook.actors.projectors.suggestions.rules import row_from
from crook.actors.support.shapes import OMITTED
from crook.bus import Subscription
from crook.bus.facts import rows
from crook.bus.facts.demand import Interest
from crook.bus.facts.rows import Suggestion
from crook.http.server.polling import Tagged, long_poll
from crook.http.server.routing import Resource, get, websocket_route
from crook.http.server.row_shapes import (
    AllRows,
    AllRowsFrame,
    AllRowsQuery,
    ExplainQuery,
    Explanation,
    GoneFrame,
    Row,
    RowFrame,
    RowQuery,
    SessionFrame,
    SourceVerdict,
    StreamQuery,
)
from crook.http.server.rows import Actions, chips_of, known_actions, suggestions_of
from crook.http.server.services import Services
from crook.http.server.sockets import Encoded, Socket
from crook.http.server.wire import Failure, caller_host

MAX_NAMED_PANES = 1000
MAX_SHARED_FRAMES = 1000
CROWDED_OUT = "It fired, but three chips of higher rank fill the row."


RowSocket = Socket[AllRowsFrame | RowFrame | GoneFrame | SessionFrame, Never]


class RowFrames:
    """Encodes a changed row once, however many subscribers follow it."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._latest: dict[str, tuple[tuple[Suggestion, ...], Encoded[RowFrame]]] = {}

    def encode(self, row: tuple[Suggestion, ...], pane: str) -> Encoded[RowFrame]:
        """The current caller's frame. One that holds a grant is never shared."""
        latest = self._latest.get(pane)
        if latest and latest[0] == row:
            return latest[1]
        frame = Encoded(RowFrame(pane=pane, suggestions=chips_of(self._services, row, pane)))
        if not any(suggestion.chip.relay_id for suggestion in row):
            if len(self._latest) >= MAX_SHARED_FRAMES:
                self._latest.clear()
            self._latest[pane] = row, frame
        return frame


class SuggestionRoutes(Resource):
    """Rows of chips, each as its caller's host and credential make it."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._frames = RowFrames(services)

    @get("/suggestions")
    async def one_row(self, query: RowQuery) -> Tagged[Row]:
        """One pane's row."""
        services, spelled = self.services, query.pane
        host, actions = caller_host(services, request), known_actions(query.actions)

        async def read() -> Row:
            pane = await services.herdr.find_pane(spelled)
            await services.freshness.ensure([pane.id], host)
            suggestions = suggestions_of(services.bus, pane.id, host, actions) or ()
            return Row(pane=spelled, suggestions=chips_of(services, suggestions, spelled))

        return await long_poll(
            read, lambda: _following(services, ids.canonical(spelled), host), query.wait
        )

    @get("/suggestions/all")
    async def all_rows(self, query: AllRowsQuery) -> Tagged[AllRows]:
        """Every row."""
        services, bus = self.services, self.services.bus
        host, actions = caller_host(services, request), known_actions(query.actions)
        await services.freshness.ensure(None, host)

        async def read() -> AllRows:
            await bus.projected()
            panes = {
                pane: chips_of(services, suggestions_of(bus, pane, host, actions) or (), pane)
                for pane in sorted(bus.panes)
            }
            return AllRows(panes=panes, sessions=bus.session_states())

        return await long_poll(read, lambda: _following(services, None, host), query.wait)

    @get("/suggestions/explain")
    async def explain(self, query: ExplainQuery) -> Explanation:
        """Why each source did or did not fire."""
        services, spelled = self.services, query.pane
        host = caller_host(services, request)
        await services.freshness.ensure([(await services.herdr.find_pane(spelled)).id], host)
        seen = services.rules.observe(services.bus, await services.herdr.find_pane(spelled), host)
        verdicts = services.rules.judge(seen)
        row, actions = row_from(verdicts), known_actions(query.actions)
        sources = [
            _explained(services, kind, verdict, row, actions, spelled)
            for kind, verdict in verdicts.items()
        ]
        return Explanation(pane=spelled, sources=sources)

    @websocket_route("/suggestions/stream")
    async def stream(self, query: StreamQuery, socket: RowSocket) -> None:
        """Rows as they change. A slow subscriber skips to the latest."""
        host = caller_host(self.services, websocket)
        named = {ids.canonical(name): name for name in query.pane}
        if len(named) > MAX_NAMED_PANES:
            raise Failure(400, f"Name at most {MAX_NAMED_PANES} panes, or none for all of them.")
        await self.services.freshness.ensure(named or None, host, will_follow=not named)
        async with socket.open():
            await _push_rows(
                self.services, self._frames, socket, named, host, known_actions(query.actions)
            )


@contextlib.contextmanager
def _following(
    services: Services, pane_id: str | None, host: str | None
) -> Iterator[Callable[[], Awaitable[object]]]:
    """Keep a pane's row current, or with None all rows. Gives a function that awaits a change."""
    with (
        services.demand.watching([Interest(pane_id, host)]),
        Subscription(services.bus.rows, services.bus.sessions) as changes,
    ):
        yield changes.next


def _explained(
    services: Services,
    kind: str,
    verdict: list[Suggestion] | str,
    row: rows.Row,
    actions: Actions,
    pane: str,
) -> SourceVerdict:
    if isinstance(verdict, str):
        return SourceVerdict(kind=kind, fired=False, shown=False, reason=verdict)
    shown = any(suggestion in row.shown(actions) for suggestion in verdict)
    return SourceVerdict(
        kind=kind,
        fired=True,
        shown=shown,
        reason=OMITTED if shown else _why_hidden(verdict[0], row, actions),
        suggestions=chips_of(services, verdict, pane),
    )


def _why_hidden(suggestion: Suggestion, row: rows.Row, actions: Actions) -> str:
    """Why a chip that was offered is not in this client's row."""
    if suggestion.chip.action not in actions:
        return f"It fired, but the request's `actions` does not name {suggestion.chip.action}."
    for other in row.offered:
        if other.kind in suggestion.yields_to and other.chip.action in actions:
            return f"It fired, but {other.chip.label} comes first."
    return CROWDED_OUT


async def _push_rows(
    services: Services,
    frames: RowFrames,
    socket: RowSocket,
    named: dict[str, str],
    host: str | None,
    actions: Actions,
) -> None:
    """Send the rows of the named panes, or of all, and then each one that changes.

    `named` maps each pane's id to the caller's spelling. A row is read just before it is sent, so
    a slow subscriber skips to the latest.
    """
    bus = services.bus
    interests = [Interest(pane, host) for pane in named] or [Interest(None, host)]
    with services.demand.watching(interests), Subscription(bus.rows, bus.sessions) as subscription:
        await bus.projected()
        present = ((pane, suggestions_of(bus, pane, host, actions)) for pane in named or bus.panes)
        sent = {pane: row for pane, row in present if row is not None}
        sessions = bus.session_states()
        spelled_rows = {named.get(pane, pane): row for pane, row in sent.items()}
        panes = {spelled: chips_of(services, row, spelled) for spelled, row in spelled_rows.items()}
        await socket.send(AllRowsFrame(panes=panes, sessions=sessions))
        while True:
            changes = await subscription.next()
            if bus.sessions in changes:
                sessions = await _push_sessions(socket, sessions, bus.session_states())
            for pane in {key.pane for key in changes[bus.rows] if not named or key.pane in named}:
                spelled, row = named.get(pane, pane), suggestions_of(bus, pane, host, actions)
                if row == sent.get(pane):
                    continue
                if row is None:
                    del sent[pane]
                    await socket.send(GoneFrame(pane=spelled))
                else:
                    sent[pane] = row
                    await socket.send_encoded(frames.encode(row, spelled))
                    services.metrics.note_push(pane)


async def _push_sessions(
    socket: RowSocket, told: dict[str, str], now: dict[str, str]
) -> dict[str, str]:
    """Send each session whose status is not as the client was `told`. Returns `now`."""
    for name in told | now:
        if (status := now.get(name, "down")) != told.get(name, "down"):
            await socket.send(SessionFrame(name=name, status=status))
    return now
