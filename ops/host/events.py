"""Event subscriptions. Unlike Herdr's they have no replay and no delay."""

import contextlib
from collections.abc import Iterator

import attrs
import trio

from crook.actors.adapters.herdr.dialect import EVENT_TYPES
from crook.actors.support.json_objects import Json
from crook.ops.host.layout import Layout, Pane
from crook.ops.host.params import Params, invalid

STATUS = "pane.agent_status_changed"
BACKLOG = 4096


@attrs.define(eq=False)
class _Subscriber:
    """One subscription: the event types that it wants, and the panes whose status it follows."""

    types: set[str]
    statuses: list[tuple[Pane, str | None]]  # With the one status that is wanted, if any.
    channel: trio.MemorySendChannel[Json]


class Events:
    """Delivers the host's events to its subscribers."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._subscribers: set[_Subscriber] = set()

    @contextlib.contextmanager
    def subscribe(self, params: Params) -> Iterator[trio.MemoryReceiveChannel[Json]]:
        """Give the events that `params` asks for, during the block.

        A status that is asked for and already holds is delivered at once.
        """
        sender, receiver = trio.open_memory_channel[Json](BACKLOG)
        subscriber = _Subscriber(set(), [], sender)
        for record in params.required("subscriptions", list):
            if not isinstance(record, dict):
                raise invalid("a subscription must be an object")
            entry = Params(record)
            if (kind := entry.choice("type", STATUS, *EVENT_TYPES)) != STATUS:
                subscriber.types.add(kind)
                continue
            pane = self._layout.pane(entry.required("pane_id", str))
            subscriber.statuses.append((pane, entry.optional("agent_status", str)))
            if subscriber.statuses[-1][1] == pane.status:
                self._deliver(subscriber, _status_event(pane))
        self._subscribers.add(subscriber)
        try:
            yield receiver
        finally:
            self._subscribers.discard(subscriber)

    def emit(self, kind: str, **data: object) -> None:
        """Send an event to those who subscribed to its kind."""
        name = kind.replace(".", "_")
        for subscriber in self._subscribers:
            if kind in subscriber.types:
                self._deliver(subscriber, {"event": name, "data": {"type": name, **data}})

    def emit_status(self, pane: Pane) -> None:
        """Send the pane's status to those who follow it."""
        for subscriber in self._subscribers:
            if {(pane, None), (pane, pane.status)}.intersection(subscriber.statuses):
                self._deliver(subscriber, _status_event(pane))

    def _deliver(self, subscriber: _Subscriber, event: Json) -> None:
        """Queue an event, or end the stream of a subscriber that is BACKLOG behind."""
        try:
            subscriber.channel.send_nowait(event)
        except (trio.WouldBlock, trio.ClosedResourceError):
            subscriber.channel.close()  # Its stream ends, so it will know to look again.


def _status_event(pane: Pane) -> Json:
    data = {"pane_id": pane.id, "workspace_id": pane.tab.workspace.id, "agent_status": pane.status}
    return {"event": STATUS, "data": data | ({"agent": pane.agent} if pane.agent else {})}
