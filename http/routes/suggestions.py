"""/suggestions: rows by request, by long poll and by WebSocket."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator

import trio
from quart import Blueprint, Response, request, websocket

from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import HerdrError
from crook.actors.projectors.suggestions.chips import Chip, Grants, Row
from crook.actors.projectors.suggestions.observation import observe
from crook.actors.projectors.suggestions.rules import row_of
from crook.actors.support.errors import UnknownPane
from crook.actors.support.json_objects import Json
from crook.bus import Bus, Status, Subscription
from crook.bus.facts.demand import Interest
from crook.http.server.pushing import Send, long_poll, open_socket
from crook.http.server.services import Services
from crook.http.server.wire import Failure, argument, caller_host, credential, dumps, reply

MAX_NAMED_PANES = 1000


def session_states(bus: Bus) -> dict[str, str]:
    statuses = {str(name): status for name, status in bus.sessions.scopes().items()}
    return {name: "live" if statuses[name] is Status.LIVE else "down" for name in sorted(statuses)}


def everything(rows: dict[str, str], sessions: dict[str, str]) -> str:
    """The members of the object that holds every row. Rows are already JSON."""
    panes = ",".join(f"{dumps(pane)}:{row}" for pane, row in rows.items())
    return f'"panes":{{{panes}}},"sessions":{dumps(sessions)}'


def grants_for(services: Services) -> Grants:
    return lambda relay_id: services.reaper.grant_path(relay_id, credential())


def blueprint(services: Services) -> Blueprint:
    routes = Blueprint("suggestions", __name__)
    bus, projector, grants = services.bus, services.projector, grants_for(services)

    @contextlib.contextmanager
    def following(
        pane_id: str | None, host: str | None
    ) -> Iterator[Callable[[], Awaitable[object]]]:
        with (
            services.demand.watching([Interest(pane_id, host)]),
            projector.pinned(host) as rows,
            Subscription(rows, bus.sessions) as changes,
        ):
            yield changes.next

    @routes.get("/suggestions")
    async def one_row() -> Response:
        spelled, host = argument(request, "pane"), caller_host(services, request)

        async def read() -> bytes:
            pane = await services.herdr.find_pane(spelled)
            await services.freshness.prepare([pane.id], host)
            row = projector.rows(host).get(pane.id) or Row()
            return f'{{"pane":{dumps(spelled)},"suggestions":{row.json(spelled, grants)}}}'.encode()

        return await long_poll(read, lambda: following(ids.canonical(spelled), host))

    @routes.get("/suggestions/all")
    async def all_rows() -> Response:
        host = caller_host(services, request)
        await services.freshness.prepare(None, host)

        async def read() -> bytes:
            rows = {pane: row.json(pane, grants) for pane, row in projector.rows(host).items()}
            return f"{{{everything(dict(sorted(rows.items())), session_states(bus))}}}".encode()

        return await long_poll(read, lambda: following(None, host))

    @routes.get("/suggestions/explain")
    async def explain() -> Response:
        spelled, host = argument(request, "pane"), caller_host(services, request)
        await services.freshness.prepare([(await services.herdr.find_pane(spelled)).id], host)
        verdicts = projector.judge(observe(bus, await services.herdr.find_pane(spelled), host))
        shown = row_of(verdicts).chips
        sources = [
            {"kind": kind, **_explained(verdict, shown, spelled, grants)}
            for kind, verdict in verdicts.items()
        ]
        return reply({"pane": spelled, "sources": sources})

    @routes.websocket("/suggestions/stream")
    async def stream() -> None:
        host = caller_host(services, websocket)
        named = {ids.canonical(name): name for name in websocket.args.getlist("pane") if name}
        if len(named) > MAX_NAMED_PANES:
            raise Failure(400, f"Name at most {MAX_NAMED_PANES} panes, or none for all of them.")
        for session in {ids.split(pane)[0] for pane in named if pane not in bus.panes}:
            with contextlib.suppress(UnknownPane, HerdrError):  # It may yet appear.
                await services.herdr.refresh(session)
        await services.freshness.prepare(named or None, host)
        async with open_socket(services) as send:
            await _push_rows(services, send, named, host)

    return routes


def _explained(verdict: list[Chip] | str, row: tuple[Chip, ...], pane: str, grants: Grants) -> Json:
    if isinstance(verdict, str):
        return {"fired": False, "shown": False, "reason": verdict}
    shown = any(chip in row for chip in verdict)
    crowded = {} if shown else {"reason": "It fired, but three chips of higher rank fill the row."}
    chips = [chip.wire(pane, grants) for chip in verdict]
    return {"fired": True, "shown": shown, **crowded, "suggestions": chips}


async def _push_rows(
    services: Services, send: Send, named: dict[str, str], host: str | None
) -> None:
    """Each row is read just before it is sent, so a slow subscriber skips to the latest."""
    bus, grants = services.bus, grants_for(services)
    interests = [Interest(pane, host) for pane in named] or [Interest(None, host)]
    with (
        services.demand.watching(interests),
        services.projector.pinned(host) as rows,
        Subscription(rows, bus.sessions) as subscription,
    ):

        def present(pane: str) -> tuple[str, str | None]:
            spelled, row = named.get(pane, pane), rows.get(pane)
            return spelled, None if row is None else row.json(spelled, grants)

        sent = {pane: row for pane, row in map(present, named or rows) if row is not None}
        sessions = session_states(bus)
        await send(f'{{"type":"snapshot",{everything(sent, sessions)}}}')
        while True:
            changes = await subscription.next()
            if bus.sessions in changes:
                sessions = await _push_sessions(send, sessions, session_states(bus))
            for pane in changes[rows] & named.keys() if named else changes[rows]:
                spelled, row = present(pane)
                if row == sent.get(spelled):
                    continue
                if row is None:
                    del sent[spelled]
                    await send(dumps({"type": "gone", "pane": spelled}))
                else:
                    sent[spelled] = row
                    await send(f'{{"type":"row","pane":{dumps(spelled)},"suggestions":{row}}}')
                    if pushed := rows.get(pane):
                        bus.push_timings.note(trio.current_time() - pushed.since)


async def _push_sessions(send: Send, told: dict[str, str], now: dict[str, str]) -> dict[str, str]:
    for name in told | now:
        if (status := now.get(name, "down")) != told.get(name, "down"):
            await send(dumps({"type": "session", "name": name, "status": status}))
    return now
