"""Events that must not be skipped. Each reader has a bounded queue, and is told if it overflows."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import trio

BACKLOG = 256


class Payload:
    """The base of each of crook's own events."""

    type: ClassVar[str]


class Event(NamedTuple):
    """One of crook's own events, or with a dict as its payload, one under Herdr's names."""

    type: str
    seq: int  # Rises by one for each event, whoever reads it.
    ts: int  # Unix milliseconds.
    payload: Payload | dict[str, Any]


class FellBehind(Exception):
    """The reader's queue overflowed, so it has missed events."""


class FeedReader:
    """One reader's place in the feed."""

    def __init__(self, channel: trio.MemoryReceiveChannel[Event]) -> None:
        self._channel = channel

    async def next(self) -> Event:
        """Wait for the next event. Raises FellBehind once the queued ones have been read."""
        try:
            return await self._channel.receive()
        except trio.EndOfChannel:
            raise FellBehind from None


class Feed:
    """Numbers each event, and hands it to every reader without waiting for any."""

    def __init__(self) -> None:
        self.seq = 0
        self._queues: set[trio.MemorySendChannel[Event]] = set()

    def emit(self, payload: Payload) -> None:
        """Publish one of crook's own events."""
        self._publish(payload.type, payload)

    def emit_herdr(self, type_: str, payload: dict[str, Any]) -> None:
        """Publish an event in Herdr's form."""
        self._publish(type_, payload)

    def _publish(self, type_: str, payload: Payload | dict[str, Any]) -> None:
        self.seq += 1
        event = Event(type_, self.seq, now_ms(), payload)
        for queue in list(self._queues):
            try:
                queue.send_nowait(event)
            except trio.WouldBlock:
                self._queues.remove(queue)
                queue.close()

    @contextlib.contextmanager
    def reading(self, backlog: int = BACKLOG) -> Iterator[FeedReader]:
        """Receive the events that are emitted during the block."""
        queue, channel = trio.open_memory_channel[Event](backlog)
        self._queues.add(queue)
        try:
            yield FeedReader(channel)
        finally:
            self._queues.discard(queue)


def now_ms() -> int:
    """The time in Unix milliseconds."""
    return time.time_ns() // 1_000_000
