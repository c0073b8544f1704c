"""A route's WebSocket, whose text frames are shapes."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Generic, Literal, TypeVar

import trio
from quart import websocket

from crook.actors.support.shapes import OMITTED, Omittable, shape
from crook.http.server import codec
from crook.http.server.services import Services
from crook.http.server.wire import credential

HEARTBEAT_EVERY = 20.0
NORMAL, REVOKED, TOO_LARGE, FAILED = 1000, 1008, 1009, 1011  # Close codes.

Sent = TypeVar("Sent")
Received = TypeVar("Received")
Frame_co = TypeVar("Frame_co", covariant=True)
OnMessage = Callable[[str | bytes], Awaitable[None]]


@shape
class Heartbeat:
    """Sent every 20 s, or 2 s on /pulse. On /events it has the time, in Unix milliseconds."""

    type: Literal["heartbeat"] = "heartbeat"
    ts: Omittable[int] = OMITTED


class Encoded(Generic[Frame_co]):
    """A frame as the text that is sent."""

    def __init__(self, frame: Frame_co) -> None:
        self.text = codec.encode(frame).decode()


class Socket(Generic[Sent, Received]):
    """The current WebSocket, typed by the frames that crook sends and those that it receives.

    Each is a union of shapes, or Never. `bytes` among those sent stands for binary messages.
    """

    def __init__(self, services: Services, client_frames: Sequence[type[Received]]) -> None:
        self._services = services
        self._client_frames = client_frames
        self._socket = websocket._get_current_object()  # type: ignore[attr-defined]

    @contextlib.asynccontextmanager
    async def open(
        self,
        *,
        heartbeat: Callable[[], Heartbeat] | None = Heartbeat,
        on_message: OnMessage | None = None,
    ) -> AsyncIterator[None]:
        """Accept the WebSocket.

        During the block it sends heartbeats, and hands the client's messages to `on_message` one
        at a time. If the caller's device is revoked, the block is cancelled and the socket closed.
        """
        devices, counts = self._services.devices, self._services.metrics.counts
        await self._socket.accept()
        with devices.until_revoked(credential()) as scope, contextlib.ExitStack() as leaving:
            counts["subscribers"] += 1
            leaving.callback(counts.subtract, ["subscribers"])
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._receive, on_message)
                if heartbeat is not None:
                    nursery.start_soon(self._send_heartbeats, heartbeat)
                yield
                nursery.cancel_scope.cancel()
        if scope.cancelled_caught:
            await self.close(REVOKED)

    async def send(self, frame: Sent | Heartbeat) -> None:
        """Send a shape as a text message, or bytes as a binary one."""
        await self._socket.send(frame if isinstance(frame, bytes) else codec.encode(frame).decode())

    async def send_encoded(self, frame: Encoded[Sent]) -> None:
        """Send a frame that was encoded once for many sockets."""
        await self._socket.send(frame.text)

    def decode(self, message: str | bytes) -> Received | None:
        """A client's message as a frame, or None if it is not one that the route takes."""
        return codec.decode_frame(message, self._client_frames)

    async def close(self, code: int, reason: str = "") -> None:
        """Close the WebSocket, unless it is closed already."""
        with contextlib.suppress(RuntimeError):  # Quart's way to say that it is closed already.
            await self._socket.close(code, reason)

    async def _receive(self, on_message: OnMessage | None) -> None:
        # Even with no `on_message`: hypercorn queues what is not received, and never frees it.
        while True:
            message = await self._socket.receive()
            if on_message is not None and message is not None:
                await on_message(message)

    async def _send_heartbeats(self, heartbeat: Callable[[], Heartbeat]) -> None:
        while True:
            await trio.sleep(HEARTBEAT_EVERY)
            await self.send(heartbeat())
