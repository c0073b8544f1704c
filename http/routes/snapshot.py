"""/snapshot and /events."""

import secrets

import trio
from quart import Blueprint, Response, websocket

from crook.actors.services.snapshot import merged_snapshot
from crook.actors.support.json_objects import Json
from crook.bus.feed import FellBehind, now_ms
from crook.http.server.pushing import known_tags, open_socket, tagged, wait_seconds
from crook.http.server.services import Services
from crook.http.server.wire import ANY_METHOD, Failure, credential, dumps

FELL_BEHIND, NO_SNAPSHOT = 4000, 1011
NO_HERDR = "No Herdr session is answering."


def blueprint(services: Services) -> Blueprint:
    routes = Blueprint("snapshot", __name__)
    bus = services.bus
    run_id = secrets.token_hex(4)

    async def look_again() -> dict[str, Json]:
        """Herdr sends no event for some fields, such as cwd and a pane's label."""
        await services.freshness.ensure(new_snapshot=True)
        activity = await services.transcripts.activity()
        await bus.projected()  # So that the feed has the events of all that the body shows.
        return activity

    def body(activity: dict[str, Json]) -> Json | None:
        snapshot = merged_snapshot(bus, activity)
        return snapshot and {"id": "gothalo:snapshot", "result": {"snapshot": snapshot}}

    def tag() -> str:
        """Parts of the body change with every line of output. This changes with each event."""
        return f'"{run_id}-{bus.feed.seq}"'

    @routes.route("/snapshot", methods=ANY_METHOD)
    async def snapshot() -> Response:
        known, seconds = known_tags(), wait_seconds()
        if tag() in known:
            with (
                services.devices.until_revoked(credential()) as scope,
                bus.feed.reading() as events,
            ):
                with trio.move_on_after(seconds):
                    await events.next()
            if scope.cancelled_caught:
                raise Failure(401, "unauthorized")
        activity = await look_again()
        if (merged := body(activity)) is None:
            raise Failure(502, NO_HERDR)
        return tagged(dumps(merged).encode(), tag(), known)

    @routes.websocket("/events")
    async def events() -> None:
        activity = await look_again()
        async with open_socket(
            services, heartbeat=lambda: dumps({"type": "heartbeat", "ts": now_ms()})
        ) as send:
            # No await lies between reading the state and joining the feed, so nothing is lost.
            with bus.feed.reading() as feed:
                if (merged := body(activity)) is None:
                    return await websocket.close(NO_SNAPSHOT, NO_HERDR)
                head = {
                    "type": "snapshot",
                    "source": "gothalo",
                    "seq": bus.feed.seq,
                    "ts": now_ms(),
                }
                await send(dumps({**head, "snapshot": merged}))
                try:
                    while True:
                        await send(dumps((await feed.next())._asdict()))
                except FellBehind:
                    await websocket.close(FELL_BEHIND, "too far behind")
        return None

    return routes
