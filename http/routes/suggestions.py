"""/suggestions: rows by request, by long poll and by WebSocket."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator, Sequence

from quart import Blueprint, Response, request, websocket

from crook.actors.adapters.herdr import ids
from crook.actors.projectors.suggestions.rules import top_suggestions
from crook.actors.support.json_objects import Json
from crook.bus import Bus, Subscription
from crook.bus.facts.demand import Interest
from crook.bus.facts.rows import Action, Suggestion
from crook.http.server.pushing import Send, long_poll, open_socket
from crook.http.server.services import Services
from crook.http.server.wire import Failure, argument, caller_host, credential, dumps, reply

MAX_NAMED_PANES = 1000
CROWDED_OUT = "It fired, but three chips of higher rank fill the row."


def _chips(services: Services, suggestions: Sequence[Suggestion], pane: str) -> list[Json]:
    """The chips as this caller gets them: with its grants, and `pane` as it spelled that."""
    chips = []
    for suggestion in suggestions:
        chip = suggestion.chip
        params = {"pane": pane, **chip.params}
        if chip.relay_id:
            params["url"] += services.relays.grant_path(chip.relay_id, credential())
        chips.append(
            {
                "kind": suggestion.kind,
                "performer": "agent" if chip.action is Action.PROMPT_AGENT else "app",
                "label": chip.label,
                **({"detail": chip.detail} if chip.detail else {}),
                "action": chip.action,
                "params": params,
                "rank": suggestion.rank,
            }
        )
    return chips


def _suggestions(bus: Bus, pane_id: str, host: str | None) -> tuple[Suggestion, ...] | None:
    """What is in the pane's row. None if there is no such pane."""
    row = bus.row_of(pane_id, host)
    return None if row is None else row.suggestions


def blueprint(services: Services) -> Blueprint:
    routes = Blueprint("suggestions", __name__)
    bus = services.bus

    @contextlib.contextmanager
    def following(
        pane_id: str | None, host: str | None
    ) -> Iterator[Callable[[], Awaitable[object]]]:
        with (
            services.demand.watching([Interest(pane_id, host)]),
            Subscription(bus.rows, bus.sessions) as changes,
        ):
            yield changes.next

    @routes.get("/suggestions")
    async def one_row() -> Response:
        spelled, host = argument(request, "pane"), caller_host(services, request)

        async def read() -> bytes:
            pane = await services.herdr.find_pane(spelled)
            await services.freshness.ensure([pane.id], host)
            chips = _chips(services, _suggestions(bus, pane.id, host) or (), spelled)
            return dumps({"pane": spelled, "suggestions": chips}).encode()

        return await long_poll(read, lambda: following(ids.canonical(spelled), host))

    @routes.get("/suggestions/all")
    async def all_rows() -> Response:
        host = caller_host(services, request)
        await services.freshness.ensure(None, host)

        async def read() -> bytes:
            await bus.projected()
            panes = {
                pane: _chips(services, _suggestions(bus, pane, host) or (), pane)
                for pane in sorted(bus.panes)
            }
            return dumps({"panes": panes, "sessions": bus.session_states()}).encode()

        return await long_poll(read, lambda: following(None, host))

    @routes.get("/suggestions/explain")
    async def explain() -> Response:
        spelled, host = argument(request, "pane"), caller_host(services, request)
        await services.freshness.ensure([(await services.herdr.find_pane(spelled)).id], host)
        seen = services.rules.observe(bus, await services.herdr.find_pane(spelled), host)
        verdicts = services.rules.judge(seen)
        row = top_suggestions(verdicts)
        sources = [
            {"kind": kind, **_explained(services, verdict, row, spelled)}
            for kind, verdict in verdicts.items()
        ]
        return reply({"pane": spelled, "sources": sources})

    @routes.websocket("/suggestions/stream")
    async def stream() -> None:
        host = caller_host(services, websocket)
        named = {ids.canonical(name): name for name in websocket.args.getlist("pane") if name}
        if len(named) > MAX_NAMED_PANES:
            raise Failure(400, f"Name at most {MAX_NAMED_PANES} panes, or none for all of them.")
        await services.freshness.ensure(named or None, host)
        async with open_socket(services) as send:
            await _push_rows(services, send, named, host)

    return routes


def _explained(
    services: Services, verdict: list[Suggestion] | str, row: Sequence[Suggestion], pane: str
) -> Json:
    if isinstance(verdict, str):
        return {"fired": False, "shown": False, "reason": verdict}
    shown = any(suggestion in row for suggestion in verdict)
    crowded = {} if shown else {"reason": CROWDED_OUT}
    chips = _chips(services, verdict, pane)
    return {"fired": True, "shown": shown, **crowded, "suggestions": chips}


async def _push_rows(
    services: Services, send: Send, named: dict[str, str], host: str | None
) -> None:
    """Send the rows of the named panes, or of all, and then each one that changes.

    `named` maps each pane's id to the caller's spelling. A row is read just before it is sent, so
    a slow subscriber skips to the latest.
    """
    bus = services.bus
    interests = [Interest(pane, host) for pane in named] or [Interest(None, host)]
    with services.demand.watching(interests), Subscription(bus.rows, bus.sessions) as subscription:
        await bus.projected()
        present = ((pane, _suggestions(bus, pane, host)) for pane in named or bus.panes)
        sent = {pane: row for pane, row in present if row is not None}
        sessions = bus.session_states()
        spelled_rows = {named.get(pane, pane): row for pane, row in sent.items()}
        panes = {spelled: _chips(services, row, spelled) for spelled, row in spelled_rows.items()}
        await send(dumps({"type": "snapshot", "panes": panes, "sessions": sessions}))
        while True:
            changes = await subscription.next()
            if bus.sessions in changes:
                sessions = await _push_sessions(send, sessions, bus.session_states())
            for pane in {key.pane for key in changes[bus.rows] if not named or key.pane in named}:
                spelled, row = named.get(pane, pane), _suggestions(bus, pane, host)
                if row == sent.get(pane):
                    continue
                if row is None:
                    del sent[pane]
                    await send(dumps({"type": "gone", "pane": spelled}))
                else:
                    sent[pane] = row
                    chips = _chips(services, row, spelled)
                    await send(dumps({"type": "row", "pane": spelled, "suggestions": chips}))
                    services.metrics.note_push(pane)


async def _push_sessions(send: Send, told: dict[str, str], now: dict[str, str]) -> dict[str, str]:
    for name in told | now:
        if (status := now.get(name, "down")) != told.get(name, "down"):
            await send(dumps({"type": "session", "name": name, "status": status}))
    return now
