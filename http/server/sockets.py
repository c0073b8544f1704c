"""A WebSocket whose text frames are shapes."""

import contextlib
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, Literal, TypeVar

from quart import websocket

from crook.actors.support.shapes import OMITTED, Omittable, shape
from crook.http.server import codec
from crook.http.server.pushing import open_socket
from crook.http.server.services import Services

Sent = TypeVar("Sent")
Received = TypeVar("Received")


@shape
class Heartbeat:
    """Sent every 20 s. On /events it has the time, in Unix milliseconds."""

    type: Literal["heartbeat"] = "heartbeat"
    ts: Omittable[int] = OMITTED


class Socket(Generic[Sent, Received]):
    """The current WebSocket, typed by the frames that crook sends and those that it receives."""

    def __init__(self, services: Services, client_frames: Sequence[type[Received]]) -> None:
        self._services = services
        self._client_frames = client_frames
        self._socket = websocket._get_current_object()  # type: ignore[attr-defined]

    def open(
        self,
        *,
        heartbeat: Callable[[], Heartbeat] | None = Heartbeat,
        on_message: Callable[[str | bytes], Awaitable[None]] | None = None,
    ) -> contextlib.AbstractAsyncContextManager[object]:
        """Accept the socket, and close it at once if its device is revoked."""
        beat = (lambda: codec.encode(heartbeat()).decode()) if heartbeat else None
        return open_socket(self._services, heartbeat=beat, on_message=on_message)

    async def close(self, code: int, reason: str = "") -> None:
        await self._socket.close(code, reason)

    async def send(self, frame: Sent) -> None:
        await self._socket.send(codec.encode(frame).decode())

    def decode(self, message: str | bytes) -> Received | None:
        """A client's message as a frame, or None if it is not one that the route takes."""
        return codec.decode_frame(message, self._client_frames)
