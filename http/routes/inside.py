"""/metrics, /admin/status and /admin/facts: seeing inside the daemon."""

from typing import Any, Literal, Never

import attrs
from quart import Response

from crook import __version__
from crook.actors.reactors.alerts.audience import DeviceAlerts
from crook.actors.support.shapes import OMITTED, Omittable, shape
from crook.bus import Bus, Subscription, Table
from crook.bus.facts.health import ActorHealth
from crook.bus.facts.tailnet import HERE, Tailnet
from crook.http.server.routing import Resource, get, websocket_route
from crook.http.server.sockets import Socket

PRIVATE_TABLES = ("snapshots", "trees")  # Large, and /snapshot and /diff show them.


@shape
class SessionSummary:
    """A Herdr session. Its `version` is empty while it is down."""

    status: str
    version: str
    panes: int


@shape
class DaemonStatus:
    """How the daemon's actors and sessions are doing. The names in `counts` are private."""

    version: str
    address: str
    tailnet: Omittable[Tailnet] = OMITTED
    actors: dict[str, ActorHealth]
    sessions: dict[str, SessionSummary]
    relays: int
    counts: dict[str, int]
    alerts: list[DeviceAlerts]


@shape
class Fact:
    """One entry of one of the bus's tables. What the tables hold is private."""

    table: str
    owner: str
    key: Any
    status: str
    value: Any


@shape
class Facts:
    """Every fact on the bus."""

    facts: list[Fact]


@shape
class FactsFrame:
    """At first every fact, and then those that change."""

    type: Literal["facts"] = "facts"
    facts: list[Fact]


class InsideRoutes(Resource):
    """Views of the daemon itself, for whoever runs it."""

    @get("/metrics")
    async def metrics(self) -> Response:
        """Prometheus metrics, as text."""
        from crook.http.server.metrics import exposition

        content_type = "text/plain; version=0.0.4; charset=utf-8"
        return Response(exposition(self.services), content_type=content_type)

    @get("/admin/status", access="admin")
    async def status(self) -> DaemonStatus:
        """Actors, sessions, and each device's alerts."""
        bus = self.services.bus
        sessions = {
            name: SessionSummary(
                status=state,
                version=getattr(bus.sessions.get(name), "version", ""),
                panes=sum(pane.session == name for pane in bus.panes.values()),
            )
            for name, state in bus.session_states().items()
        }
        return DaemonStatus(
            version=__version__,
            address=self.services.identity.address,
            tailnet=bus.tailnet.get(HERE) or OMITTED,
            actors=dict(bus.health.items()),
            sessions=sessions,
            relays=len(bus.relays),
            counts=dict(self.services.metrics.counts),
            alerts=self.services.courier.audience.by_device(),
        )

    @get("/admin/facts", access="admin")
    async def facts(self) -> Facts:
        """The bus."""
        return Facts(facts=_facts(self.services.bus))

    @websocket_route("/admin/facts/stream", access="admin")
    async def follow_facts(self, socket: Socket[FactsFrame, Never]) -> None:
        """The bus as it changes."""
        bus = self.services.bus
        async with socket.open():
            with Subscription(*_tables(bus)) as subscription:
                batch = _facts(bus)
                while True:
                    await socket.send(FactsFrame(facts=batch))
                    changes = await subscription.next()
                    batch = [_fact(table, key) for table in _tables(bus) for key in changes[table]]


def _plain(value: object) -> Any:
    """A key or a fact with its fields named, and its class too if it is an attrs class."""
    if attrs.has(type(value)):
        return {"is": type(value).__name__, **attrs.asdict(value)}  # type: ignore[arg-type]
    return value._asdict() if hasattr(value, "_asdict") else value


def _tables(bus: Bus) -> list[Table[Any, Any]]:
    return [table for table in bus.tables() if table.name not in PRIVATE_TABLES]


def _fact(table: Table[Any, Any], key: object) -> Fact:
    return Fact(
        table=table.name,
        owner=table.owner,
        key=_plain(key),
        status=table.status_of(key) if key in table else "gone",
        value=_plain(table.get(key)),
    )


def _facts(bus: Bus) -> list[Fact]:
    return [_fact(table, key) for table in _tables(bus) for key in table]
