"""JSON-RPC over a WebSocket on the app-server's unix socket."""

import contextlib
import itertools
import os
from collections.abc import AsyncIterator, Callable, Iterator
from typing import NoReturn, TypeVar

import msgspec
import trio
from trio_websocket import ConnectionClosed, HandshakeError, WebSocketConnection, wrap_client_stream

from crook.actors.adapters.agents.codex import protocol
from crook.actors.adapters.agents.codex.protocol import Message, Record, RequestId
from crook.actors.support.json_objects import Json
from crook.actors.support.threads import in_thread

R = TypeVar("R", bound=Record)

DEADLINE = 10.0
MAX_MESSAGE = 64 << 20
RECEIVE_BUFFER = 64 << 10


class Disconnected(Exception):
    """The server cannot be reached, has gone, or has stopped answering."""


class Refused(Exception):
    """The server refused a call, or answered in a shape that crook does not know."""


class Connection:
    """An open connection. Its methods raise Disconnected."""

    def __init__(self, socket: WebSocketConnection) -> None:
        self._socket = socket
        self._ids = itertools.count(1)
        self._callers: dict[RequestId, trio.MemorySendChannel[Message]] = {}

    async def call(self, method: str, reply: type[R], **params: object) -> R:
        """Call a method, and decode its result. Raises Refused."""
        call_id = next(self._ids)
        self._callers[call_id], replies = trio.open_memory_channel[Message](1)
        try:
            with _deadline():
                await self.send({"id": call_id, "method": method, "params": params})
                message = await replies.receive()
        finally:
            self._callers.pop(call_id, None)
        if message.error:
            raise Refused(f"{method}: {message.error.message}")
        try:
            return msgspec.json.decode(message.result, type=reply)
        except (msgspec.DecodeError, RecursionError) as error:
            raise Refused(f"{method}: {error}") from None

    async def send(self, message: Json) -> None:
        """Send one message."""
        with _deadline():
            await self._socket.send_message(msgspec.json.encode(message).decode())

    async def receive(self, hear: Callable[[Message], None]) -> NoReturn:
        """Give each reply to its caller, and every other message to `hear`."""
        try:
            while True:
                try:
                    message = msgspec.json.decode(await self._socket.get_message(), type=Message)
                except (msgspec.DecodeError, RecursionError):
                    continue
                if message.method:
                    hear(message)
                elif message.id is not None and (caller := self._callers.pop(message.id, None)):
                    caller.send_nowait(message)
        finally:
            for caller in self._callers.values():
                caller.close()


@contextlib.contextmanager
def _deadline() -> Iterator[None]:
    try:
        with trio.fail_after(DEADLINE):
            yield
    except (trio.TooSlowError, trio.EndOfChannel, ConnectionClosed) as error:
        raise Disconnected(type(error).__name__) from None


@contextlib.asynccontextmanager
async def connect(path: str, hear: Callable[[Message], None]) -> AsyncIterator[Connection]:
    """Connect and introduce crook. The block ends with Disconnected if the server goes."""
    try:
        # The path is a link to a shorter one, and may itself be too long for a socket's address.
        real_path = await in_thread(lambda: os.path.realpath(path), key=path, within=DEADLINE)
        with _deadline():
            stream = await trio.open_unix_socket(real_path)
        async with stream, trio.open_nursery() as nursery:
            with _deadline():
                socket = await wrap_client_stream(
                    nursery,
                    stream,
                    "localhost",
                    "/",
                    max_message_size=MAX_MESSAGE,
                    receive_buffer_size=RECEIVE_BUFFER,
                )
            connection = Connection(socket)
            nursery.start_soon(connection.receive, hear)
            await _introduce(connection)
            yield connection
            nursery.cancel_scope.cancel()
    except* (OSError, ConnectionClosed, HandshakeError, Disconnected, Refused) as errors:
        raise Disconnected(repr(errors.exceptions[0])) from None


async def _introduce(connection: Connection) -> None:
    await connection.call(
        "initialize",
        Record,
        clientInfo={"name": "crook", "version": "1"},
        capabilities={
            "experimentalApi": True,  # Without it, a request leaves out part of what it asks for.
            "optOutNotificationMethods": protocol.UNWANTED_NOTIFICATIONS,
        },
    )
    await connection.send({"method": "initialized"})
