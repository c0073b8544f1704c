"""Serves the app with hypercorn, guarded.

Stock hypercorn on trio runs every connection in one nursery, where one malformed frame ends them
all, and a client that stops reading holds a send that nothing can cancel. So crook accepts
connections itself, and hands each to hypercorn behind a stream that keeps the deadlines.
"""

import contextlib
import logging
import math
import os
import ssl
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, cast

import attrs
import trio
from hypercorn.config import Config
from hypercorn.events import Closed, Event, RawData
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from quart import Quart

from crook.http.server.cycles import ReleasingApp, release_connection
from crook.http.server.heap import HeapTrimmer
from crook.http.server.parser import RequestParser
from crook.http.server.send_lock import SendLock
from crook.http.server.to_https import redirect_if_plain
from crook.http.server.websocket import CONNECTION, AtomicWebsocket
from crook.relay.accepting import accept_forever, close_gracefully

CLOSE_FRAME = b"\x88"
GOING_AWAY = b"\x88\x02\x03\xe9"  # A Close frame with code 1001.
SHUTDOWN_SEND_DEADLINE = 0.2


@attrs.frozen(kw_only=True)
class Limits:
    """What one server allows its clients. Sizes are in bytes."""

    connections: int = 4096
    message_size: int = 1024 * 1024
    head_size: int = 64 * 1024
    # Each in seconds.
    idle: float = 30.0  # Until a request's head is complete.
    request: float = 360.0  # Starting an agent may take five minutes.
    send: float = 10.0  # For each 64 KB.
    ping_every: float = 25.0
    socket_silence: float = 80.0
    wind_down: float = 1.0


class GuardedStream:
    """Wraps a connection to keep its deadlines. hypercorn takes it for a plain socket stream.

    Cancelling `scope` ends the connection's handler.
    """

    def __init__(self, stream: trio.abc.Stream, socket: trio.socket.SocketType, limits: Limits):
        self.socket = socket
        self.scope = trio.CancelScope()
        self._stream = stream
        self._limits = limits
        self._is_websocket = False
        self._close_sent = False
        self._ended = False
        self._broken = False
        self._receiving = trio.CancelScope()
        self._sends: set[trio.CancelScope] = set()
        self._message = trio.CancelScope()
        self._sends_end_by = math.inf

    async def receive_some(self, max_bytes: int) -> bytes:
        """Read from the client. A silent WebSocket, or an ended connection, reads as EOF."""
        silence = self._limits.socket_silence if self._is_websocket else math.inf
        data = b""
        if not self._ended:
            self._receiving = trio.move_on_after(silence)
            with self._receiving, contextlib.suppress(trio.BrokenResourceError):
                data = bytes(await self._stream.receive_some(max_bytes))
        if not data or self._ended:
            self._end()
            return b""
        return data

    async def send_all(self, data: bytes) -> None:
        """Write to the client, and end the connection if it does not read in time."""
        if self._broken:
            raise trio.BrokenResourceError
        if self._is_websocket and data.startswith(CLOSE_FRAME):
            self._close_sent = True
        elif data.startswith(b"HTTP/1.1 101") and b"sec-websocket-accept" in data:
            self._is_websocket = True
            self._receiving.deadline = trio.current_time() + self._limits.socket_silence
            self.set_idle(idle=False)
        self._broken = True  # Until the last byte is out.
        try:
            if unsent := self._send_now(data):
                with self._shielded_send(self._time_to_send(len(data))):
                    await self._stream.send_all(unsent)
                    self._broken = False
            else:
                self._broken = False
        finally:
            # After a Close frame hypercorn would go on buffering whatever the client sends.
            if self._broken or self._close_sent:
                self._end()
        if self._broken:
            raise trio.BrokenResourceError

    def message_shield(self, size: int) -> trio.CancelScope:
        """The shield for the send of one WebSocket message of `size` bytes or characters.

        Only one may be open at a time. It is a plain scope, since each subscriber pays for it.
        """
        # A ping may be ahead of it, and a character may take four bytes.
        seconds = self._limits.send + self._time_to_send(4 * size)
        deadline = min(trio.current_time() + seconds, self._sends_end_by)
        self._message = trio.CancelScope(deadline=deadline, shield=True)
        return self._message

    def abandon(self) -> None:
        """End the connection with nothing more written, as after a message that was cut short."""
        self._broken = True
        self._end()

    def _time_to_send(self, size: int) -> float:
        return self._limits.send * (1 + size // 65536)

    @contextlib.contextmanager
    def _shielded_send(self, seconds: float) -> Iterator[trio.CancelScope]:
        """A shield that lasts for `seconds`, or until shortly after `interrupt`."""
        deadline = min(trio.current_time() + seconds, self._sends_end_by)
        with trio.CancelScope(deadline=deadline, shield=True) as scope:
            self._sends.add(scope)
            try:
                yield scope
            finally:
                self._sends.remove(scope)

    def _send_now(self, data: bytes) -> bytes:
        """Write what the socket takes without waiting, and return the rest.

        Nearly every frame fits the socket's buffer, and so needs no deadline.
        """
        if isinstance(self._stream, trio.SocketStream):
            with contextlib.suppress(OSError):  # The full send will wait, or meet the error again.
                return data[os.write(self.socket.fileno(), data) :]
        return data

    async def aclose(self) -> None:
        """Begin to end the connection. `finish` does the closing."""
        self._end()
        await trio.lowlevel.cancel_shielded_checkpoint()

    def set_idle(self, *, idle: bool) -> None:
        """Start the deadline for the next request's head, or for the request that has begun."""
        if not self._ended:
            busy = math.inf if self._is_websocket else self._limits.request
            self.scope.relative_deadline = self._limits.idle if idle else busy

    def interrupt(self) -> None:
        """Cut sends short for a shutdown. They are shielded, so cancelling is not enough."""
        self._sends_end_by = trio.current_time() + SHUTDOWN_SEND_DEADLINE
        for scope in (*self._sends, self._message):
            scope.deadline = min(scope.deadline, self._sends_end_by)

    async def finish(self) -> None:
        """Close the connection, with a Close frame first for a WebSocket that has had none."""
        if self._broken:
            return
        if self._is_websocket and not self._close_sent:
            with trio.move_on_after(SHUTDOWN_SEND_DEADLINE, shield=True):
                await self._stream.send_all(GOING_AWAY)
        await close_gracefully(self._stream)

    def _end(self) -> None:
        """Stop reading, and give the handler `wind_down` to finish."""
        if not self._ended:
            self._ended = True
            self._receiving.cancel()
            self.scope.relative_deadline = self._limits.wind_down


@attrs.frozen
class IdleTimer:
    """Passes hypercorn's idle and busy signals to the stream.

    It replaces hypercorn's timer, whose restart is lost when Quart cancels a finished request.
    """

    stream: GuardedStream

    async def restart(self, *_: object) -> None:
        self.stream.set_idle(idle=True)

    async def stop(self) -> None:
        self.stream.set_idle(idle=False)


class Server(TCPServer):
    """hypercorn's handler for one connection, with crook's parser and a cheaper write."""

    async def protocol_send(self, event: Event) -> None:
        """Write with no shield of hypercorn's, since the stream has one when it must wait."""
        if not isinstance(event, RawData):
            await super().protocol_send(event)
            return
        async with self.send_lock:
            try:
                await self.stream.send_all(event.data)
            except (trio.BrokenResourceError, trio.ClosedResourceError):
                await self.protocol.handle(Closed())

    async def _read_data(self) -> None:
        # hypercorn makes its parser in `run`. This is the last step before the parser is used.
        http1: Any = self.protocol.protocol
        http1.connection = RequestParser(self.config.h11_max_incomplete_size)
        await super()._read_data()


def _config(limits: Limits) -> Config:
    config = Config()
    config.errorlog = logging.getLogger("hypercorn")
    config.include_server_header = False
    config.h11_max_incomplete_size = limits.head_size
    config.websocket_max_message_size = limits.message_size
    config.websocket_ping_interval = limits.ping_every
    return config


async def serve(
    app: Quart,
    listener: trio.SocketListener,
    limits: Limits = Limits(),
    tls: Callable[[], ssl.SSLContext] | None = None,
    https_origin: Callable[[], str] | None = None,
) -> NoReturn:
    """Serve `app` on `listener` until cancelled. `tls` gives the context for each connection.

    With `https_origin`, a client that does not speak TLS is redirected there.
    """
    app.websocket_class = AtomicWebsocket
    config, context, asgi = _config(limits), WorkerContext(None), ReleasingApp(app)
    open_streams: set[GuardedStream] = set()
    trimmer = HeapTrimmer()

    async def handle(connection: trio.SocketStream) -> None:
        if https_origin:
            with trio.move_on_after(limits.idle) as waiting:
                if await redirect_if_plain(connection, https_origin()):
                    return
            if waiting.cancelled_caught:
                return
        stream: trio.abc.Stream = connection
        if tls:
            stream = trio.SSLStream(connection, tls(), server_side=True, https_compatible=True)
        guarded = GuardedStream(stream, connection.socket, limits)
        server = Server(asgi, config, context, {CONNECTION: guarded}, cast(Any, guarded))
        server.idle_task = cast(Any, IdleTimer(guarded))
        server.send_lock = cast(Any, SendLock())
        open_streams.add(guarded)
        try:
            with guarded.scope:
                await server.run()
        finally:
            open_streams.remove(guarded)
            release_connection(server)
            trimmer.connection_closed(len(open_streams))
            with contextlib.suppress(trio.BrokenResourceError, trio.ClosedResourceError):
                await guarded.finish()

    with listener.socket:
        async with trio.open_nursery() as nursery:
            try:
                await accept_forever(listener, handle, nursery, limits.connections)
            finally:
                for guarded in open_streams:
                    guarded.interrupt()
    raise AssertionError("unreachable")
