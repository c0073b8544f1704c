"""/snapshot and /events."""

import secrets
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Never

import trio

from crook.actors.projectors.suggestions.inputs import AGENT, REPO
from crook.actors.services.snapshot import MergedSnapshot, merged_snapshot
from crook.actors.services.transcripts.library import Activity
from crook.actors.support.json_objects import Json
from crook.actors.support.shapes import MORE_KEYS, shape
from crook.bus.feed import Event, FellBehind, Payload, now_ms
from crook.http.server.polling import Tagged, known_tags, tagged, wait_seconds
from crook.http.server.queries import HeldQuery
from crook.http.server.routing import Resource, get, websocket_route
from crook.http.server.services import Services
from crook.http.server.sockets import FAILED, Heartbeat, Socket
from crook.http.server.wire import Failure, credential

FELL_BEHIND = 4000
NO_HERDR = "No Herdr session is answering."


@shape
class SnapshotResult:
    """Holds the snapshot, as Herdr's own result does."""

    snapshot: Annotated[MergedSnapshot, MORE_KEYS]


@shape
class SnapshotReply:
    """Every session's layout, in the form of Herdr's own reply."""

    id: str = "gothalo:snapshot"
    result: SnapshotResult


@shape
class SnapshotFrame:
    """The first frame. Each event after it has a `seq` one higher than the last."""

    type: Literal["snapshot"] = "snapshot"
    source: Literal["gothalo"] = "gothalo"
    seq: int
    ts: int
    snapshot: SnapshotReply


@shape
class HerdrEvent:
    """A change of layout, with Herdr's `type` and `payload`. `ts` is in Unix milliseconds."""

    source: Literal["herdr"] = "herdr"
    type: str
    seq: int
    ts: int
    payload: Json


@shape
class OwnEvent:
    """One of crook's own events. The wire calls them "gothalo"."""

    source: Literal["gothalo"] = "gothalo"
    type: str
    seq: int
    ts: int
    payload: Payload

    @classmethod
    def variants(cls) -> Iterator[Any]:
        """A shape for each kind of payload, so that the document pairs it with its `type`."""
        for payload in Payload.__subclasses__():
            fields = {"type": Literal[payload.type], "payload": payload}
            body = {"__annotations__": fields, "__doc__": payload.__doc__}
            yield shape(type(f"{payload.__name__}Event", (cls,), body))


class SnapshotRoutes(Resource):
    """Herdr's layout, whole and as it changes."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._run_id = secrets.token_hex(4)

    @get("/snapshot", any_method=True)
    async def snapshot(self, query: HeldQuery) -> Tagged[SnapshotReply]:
        """Every session's layout."""
        known, seconds = known_tags(), wait_seconds(query.wait)
        if self._tag() in known:
            with (
                self.services.devices.until_revoked(credential()) as scope,
                self.services.bus.feed.reading() as events,
            ):
                with trio.move_on_after(seconds):
                    await events.next()
            if scope.cancelled_caught:
                raise Failure(401, "unauthorized")
        if (merged := self._merge(await self._refresh())) is None:
            raise Failure(502, NO_HERDR)
        return tagged(merged, self._tag(), known)

    @websocket_route("/events")
    async def events(self, socket: Socket[SnapshotFrame | HerdrEvent | OwnEvent, Never]) -> None:
        """The layout, and then its changes.

        It closes with 4000 for a client that is 256 events behind, and with 1011 if no session
        is live.
        """
        feed = self.services.bus.feed
        activity = await self._refresh()
        async with socket.open(heartbeat=lambda: Heartbeat(ts=now_ms())):
            # No await lies between reading the state and joining the feed, so nothing is lost.
            with feed.reading() as events:
                if (merged := self._merge(activity)) is None:
                    await socket.close(FAILED, NO_HERDR)
                    return
                await socket.send(SnapshotFrame(seq=feed.seq, ts=now_ms(), snapshot=merged))
                try:
                    while True:
                        await socket.send(_frame(await events.next()))
                except FellBehind:
                    await socket.close(FELL_BEHIND, "too far behind")

    async def _refresh(self) -> dict[str, Activity]:
        """Take new snapshots, and return each agent's activity.

        Herdr sends no event for some fields, such as cwd and a pane's label.
        """
        await self.services.freshness.ensure(needs=[AGENT, REPO], new_snapshot=True)
        activity = await self.services.transcripts.activity()
        await self.services.bus.projected()  # So that the feed has the events of all that is shown.
        return activity

    def _merge(self, activity: dict[str, Activity]) -> SnapshotReply | None:
        merged = merged_snapshot(self.services.bus, activity)
        return SnapshotReply(result=SnapshotResult(snapshot=merged)) if merged else None

    def _tag(self) -> str:
        """An ETag that changes with each event. The body changes with every line of output."""
        return f'"{self._run_id}-{self.services.bus.feed.seq}"'


def _frame(event: Event) -> HerdrEvent | OwnEvent:
    type_, seq, ts, payload = event
    if isinstance(payload, Payload):
        return OwnEvent(type=type_, seq=seq, ts=ts, payload=payload)
    return HerdrEvent(type=type_, seq=seq, ts=ts, payload=payload)
