"""/metrics, /admin/status and /admin/facts: seeing inside the daemon."""

from collections.abc import Iterator
from typing import Any

import attrs
from quart import Blueprint, Response

from crook import __version__
from crook.actors.support.json_objects import Json
from crook.bus import Bus, Subscription, Table
from crook.http.server.access import admin_only
from crook.http.server.pushing import open_socket
from crook.http.server.services import Services
from crook.http.server.wire import dumps, reply

PRIVATE_TABLES = ("snapshots",)  # Large, and /snapshot shows it.


def _plain(value: object) -> Any:
    if attrs.has(type(value)):
        return {"is": type(value).__name__, **attrs.asdict(value)}  # type: ignore[arg-type]
    return value._asdict() if hasattr(value, "_asdict") else value


def _tables(bus: Bus) -> list[Table[Any, Any]]:
    return [table for table in bus.tables() if table.name not in PRIVATE_TABLES]


def _fact(table: Table[Any, Any], key: object) -> Json:
    return {
        "table": table.name,
        "owner": table.owner,
        "key": _plain(key),
        "status": table.status_of(key) if key in table else "gone",
        "value": _plain(table.get(key)),
    }


def _facts(bus: Bus) -> Iterator[Json]:
    return (_fact(table, key) for table in _tables(bus) for key in table)


def blueprint(services: Services) -> Blueprint:
    routes = Blueprint("inside", __name__)
    bus = services.bus

    @routes.get("/metrics")
    async def metrics() -> Response:
        from crook.http.server.metrics import exposition

        return Response(
            exposition(services), content_type="text/plain; version=0.0.4; charset=utf-8"
        )

    @routes.get("/admin/status")
    @admin_only
    async def status() -> Response:
        sessions = {
            name: {
                "status": state,
                "version": getattr(bus.sessions.get(name), "version", ""),
                "panes": sum(pane.session == name for pane in bus.panes.values()),
            }
            for name, state in bus.session_states().items()
        }
        return reply(
            {
                "version": __version__,
                "address": services.identity.address,
                "actors": {name: attrs.asdict(health) for name, health in bus.health.items()},
                "sessions": sessions,
                "relays": len(bus.relays),
                "counts": services.metrics.counts,
            }
        )

    @routes.get("/admin/facts")
    @admin_only
    async def facts() -> Response:
        return reply({"facts": list(_facts(bus))})

    @routes.websocket("/admin/facts/stream")
    @admin_only
    async def follow_facts() -> None:
        async with open_socket(services) as send:
            with Subscription(*_tables(bus)) as subscription:
                batch = list(_facts(bus))
                while True:
                    await send(dumps({"type": "facts", "facts": batch}))
                    changes = await subscription.next()
                    batch = [_fact(table, key) for table in _tables(bus) for key in changes[table]]

    return routes
