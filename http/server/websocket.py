"""The app's WebSocket class, whose sends are safe to cancel."""

from typing import Any, Protocol

import trio
from quart_trio.wrappers import TrioWebsocket

from crook.http.server.send_lock import SendLock

CONNECTION = "crook.connection"  # The key in the ASGI scope's state.


class Connection(Protocol):
    """The transport under a WebSocket."""

    def message_shield(self, size: int) -> trio.CancelScope:
        """A bounded shield for the send of one message."""

    def abandon(self) -> None:
        """End the connection, because no later message could be inflated."""


class AtomicWebsocket(TrioWebsocket):
    """Sends each message whole or not at all.

    hypercorn compresses a message and then waits for its turn to write. A send that is cancelled
    in between has advanced the deflate window, so the client would inflate every later message to
    the wrong bytes. Here senders queue first, where cancelling is harmless, and are then shielded.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._connection: Connection = kwargs["scope"]["state"][CONNECTION]
        self._send_lock = SendLock()
        self._closed = False

    async def send(self, data: Any) -> None:
        """Send a message. It is dropped if the socket has closed."""
        async with self._send_lock:
            if not self._closed:
                with self._connection.message_shield(len(data)) as shield:
                    await super().send(data)
                if shield.cancelled_caught:
                    self._connection.abandon()

    async def close(self, code: int, reason: str = "") -> None:
        """Close after the messages that are already queued. Closing again does nothing."""
        async with self._send_lock:
            if not self._closed:
                self._closed = True
                with self._connection.message_shield(len(reason)) as shield:
                    await super().close(code, reason)
                if shield.cancelled_caught:
                    self._connection.abandon()
