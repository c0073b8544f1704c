"""Follows one Herdr session.

Herdr reorders and loses events, and sends none for what a close takes with it. Up to 0.8 it
replays old ones, and from 0.9 none, not even those of a gap between two subscriptions. So an event
only says "look again", and every fact comes from a snapshot taken after subscribing.
"""

import contextlib
from typing import NamedTuple, NoReturn

import structlog
import trio

from crook.actors.adapters.herdr.client import (
    Connection,
    EventsLost,
    HerdrClient,
    HerdrError,
    Refused,
    Unsupported,
)
from crook.actors.adapters.herdr.dialect import EVENT_TYPES, STATUS_EVENT, Dialect
from crook.actors.adapters.herdr.ids import qualify_all
from crook.actors.adapters.herdr.snapshot import (
    announced,
    is_only_own_token,
    parse_panes,
    text,
    with_every_list,
)
from crook.actors.support.backoff import backoff
from crook.actors.support.json_objects import Json
from crook.actors.support.metrics import Metrics
from crook.bus import Flag, Rounds, Status, Writer
from crook.bus.errors import first_cause
from crook.bus.facts.herdr import Pane, Session

AUDIT_EVERY = 15.0
PANES_PER_AUDIT = 100  # A larger session is audited less often, so that it costs no more.
MIN_GAP = 0.01  # Between snapshots, so that a storm of events cannot flood Herdr.
UNANNOUNCED_EVERY = 1.0  # With a server that has no event for some change.
EVENT_LAG = 0.5  # An audit may see a change whose event is still on its way.
FIRST_RETRY = 0.05
LAST_RETRY = 3.0

log = structlog.get_logger()


def audit_period(panes: int) -> float:
    return AUDIT_EVERY * max(1, panes / PANES_PER_AUDIT)


class HerdrWriters(NamedTuple):
    """The tables that say what Herdr's snapshots hold. Each has one scope for each session."""

    sessions: Writer[str, Session]
    panes: Writer[str, Pane]
    snapshots: Writer[str, Json]


class SessionFollower:
    """Publishes one session's facts for as long as it runs, and marks them when Herdr is down."""

    def __init__(
        self,
        name: str,
        client: HerdrClient,
        writers: HerdrWriters,
        metrics: Metrics,
    ) -> None:
        self._dialect = Dialect(client)
        self._writers = writers
        self._metrics = metrics
        self.name = name
        self.client = client
        self.snapshots = Rounds()
        self._reading = trio.Lock()
        self._snapshot: Json = {}  # As Herdr gave it, while it is published.
        self._panes: dict[str, Pane] = {}
        self._agent_panes: frozenset[str] = frozenset()
        self._agent_panes_changed = Flag()
        self._live: bool | None = None

    async def run(self) -> NoReturn:
        """Follow the session, and keep trying whenever Herdr is down."""
        delays = backoff(FIRST_RETRY, LAST_RETRY)
        try:
            while True:
                try:
                    await self._follow()
                except* HerdrError as errors:
                    if self._live:
                        delays = backoff(FIRST_RETRY, LAST_RETRY)
                    self._went_down(errors)
                self.snapshots.release()
                with trio.move_on_after(next(delays)):
                    await self.snapshots.due.wait()
                    # A socket file appears just before its server listens, so try again soon.
                    delays = backoff(FIRST_RETRY, LAST_RETRY)
        finally:
            self.snapshots.release()

    async def _follow(self) -> None:
        """Subscribe, then take a snapshot at each hint or audit, until Herdr fails."""
        self._dialect = Dialect(self.client)
        async with trio.open_nursery() as nursery:
            await nursery.start(self._follow_layout)
            nursery.start_soon(self._follow_statuses)
            await self._read_snapshot()
            while True:
                await trio.sleep(MIN_GAP)
                if not self._dialect.announces_everything:
                    await self._hinted_within(UNANNOUNCED_EVERY)
                    await self._read_snapshot()
                elif await self._hinted_within(audit_period(len(self._panes))):
                    await self._read_snapshot()
                else:
                    await self._audit()

    async def _follow_layout(
        self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
    ) -> None:
        """Take hints from the session's layout events.

        The subscription is renewed only after an overflow, because an older Herdr replays its
        history to each new one.
        """
        entries = [{"type": event_type} for event_type in EVENT_TYPES]
        while True:
            with contextlib.suppress(EventsLost):
                async with self._dialect.subscribe(entries) as events:
                    task_status.started()
                    task_status = trio.TASK_STATUS_IGNORED
                    await self._take_hints(events)
            await trio.sleep(FIRST_RETRY)

    async def _follow_statuses(self) -> None:
        """Keep a subscription to the statuses of the panes that have agents.

        Status has no wildcard, and each entry costs Herdr CPU, so other panes are left out.
        """
        while True:
            self._agent_panes_changed.clear()
            async with trio.open_nursery() as nursery:
                if self._agent_panes:
                    nursery.start_soon(self._follow_statuses_of, self._agent_panes)
                await self._agent_panes_changed.wait()
                nursery.cancel_scope.cancel()

    async def _follow_statuses_of(self, panes: frozenset[str]) -> None:
        entries = [{"type": STATUS_EVENT, "pane_id": pane} for pane in sorted(panes)]
        delays = backoff(FIRST_RETRY, LAST_RETRY)
        while True:
            try:
                async with self._dialect.subscribe(entries) as events:
                    await self._take_hints(events)
            except EventsLost:  # Herdr is busy, not failing, so this is no time to back off.
                delays = backoff(FIRST_RETRY, LAST_RETRY)
            except HerdrError:  # One pane that has just closed fails them all.
                pass
            self.snapshots.request()
            await trio.sleep(next(delays))

    async def _take_hints(self, events: Connection | None) -> NoReturn:
        """Ask for a snapshot at each event."""
        while True:
            self.snapshots.request()  # Also before any event: for the time with no subscription.
            if events is None:
                await trio.sleep_forever()
            while await self._is_echo(await events.next_event()):
                pass

    async def _is_echo(self, event: Json) -> bool:
        """Whether this is Herdr's answer to crook's own report, which is worth no snapshot."""
        if not is_only_own_token(event, self._snapshot):
            return False
        async with self._reading:  # One that is on its way may be older than the event.
            return is_only_own_token(event, self._snapshot)

    async def _hinted_within(self, seconds: float) -> bool:
        with trio.move_on_after(seconds):
            await self.snapshots.due.wait()
        return self.snapshots.due.is_set()

    async def _audit(self) -> None:
        """Take a snapshot unasked, and count any change that no event announced."""
        for pane in self._panes.values():
            if pane.launching:  # Herdr gives up on a failed launch only when asked about it.
                with contextlib.suppress(Refused, Unsupported):
                    await self.client.call("agent.get", {"target": pane.local_id})
        before = self._panes
        await self._read_snapshot()
        has_changed = self._panes is not before and announced(self._panes) != announced(before)
        if has_changed and not await self._hinted_within(EVENT_LAG):
            self._metrics.counts["herdr_drift"] += 1
            log.warning("an audit found a change that no event announced", session=self.name)

    async def _read_snapshot(self) -> None:
        """Take a snapshot and publish it, as one round."""
        with self.snapshots.round():
            self._metrics.counts["herdr_snapshots"] += 1
            try:
                async with self._reading:
                    snapshot = await self._dialect.snapshot()
                    await trio.lowlevel.checkpoint_if_cancelled()
                    if not (snapshot and snapshot == self._snapshot):
                        self._publish(snapshot)
            except HerdrError as error:
                self._went_down(error)  # Before those who wait for this round look.
                raise

    def _publish(self, snapshot: Json) -> None:
        self._panes = parse_panes(self.name, snapshot)
        whole = qualify_all(self.name, with_every_list(snapshot))
        protocol = snapshot.get("protocol")
        session = Session(
            name=self.name,
            socket_path=self.client.socket_path,
            version=text(snapshot, "version"),
            protocol=protocol if isinstance(protocol, int) else 0,
        )
        self._snapshot = snapshot
        self._writers.sessions.put(self.name, session)
        self._writers.panes.replace(self.name, self._panes)
        self._writers.snapshots.put(self.name, whole)
        agent_panes = frozenset(pane.local_id for pane in self._panes.values() if pane.listed)
        if agent_panes != self._agent_panes:
            self._agent_panes = agent_panes
            self._agent_panes_changed.set()
        if not self._live:
            self._live = True
            log.info("following Herdr", session=self.name, version=session.version)

    def _went_down(self, error: Exception) -> None:
        """Mark the session's facts unavailable, and log the start of the outage."""
        self._snapshot = {}
        for writer in self._writers:
            writer.mark(self.name, Status.UNAVAILABLE)
        if self._live is not False:
            self._live = False
            log.info("waiting for Herdr", session=self.name, reason=str(first_cause(error)))
