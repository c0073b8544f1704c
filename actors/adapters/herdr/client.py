"""Herdr's socket API: one line of JSON each way, and one request to a connection."""

import contextlib
import json
import math
import os
import socket
from collections.abc import AsyncIterator, Mapping, Sequence

import trio

from crook.actors.support.json_objects import Json, decoded
from crook.actors.support.lines import LineReader, LineTooLong
from crook.actors.support.threads import in_thread

# Closing a pane whose processes linger freezes Herdr for most of a second.
REPLY_DEADLINE = 5.0
MAX_REPLY = 32 * 1024 * 1024
BACKLOG_RETRY = 0.01
# Herdr itself says invalid_request. These are for other servers that speak its API.
NO_SUCH_METHOD = ("method_not_found", "unknown_method", "unsupported_method", "not_implemented")


class HerdrError(Exception):
    """A call to Herdr failed. Its text is one sentence for the user."""


class HerdrDown(HerdrError):
    """Herdr is absent or silent, or what it said makes no sense."""


class Refused(HerdrError):
    """Herdr answered with an error."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message or code)
        self.code = code

    @property
    def not_found(self) -> bool:
        return self.code.endswith("_not_found")


class Unsupported(HerdrError):
    """This server has no such method."""


class EventsLost(HerdrError):
    """A subscription fell too far behind, and Herdr has ended it."""


class LineRefused(HerdrError):
    """Herdr typed none of some input, because the terminal would have cut a line of it short."""

    def __init__(self) -> None:
        super().__init__(
            "A line is too long for the program in this pane, so it was not typed. "
            "Send shorter lines."
        )


def _error_from(code: str, message: str) -> HerdrError:
    if code == "events_lost":
        return EventsLost("Herdr's events came faster than they were read.")
    return Refused(code, message)


def _is_about_a_long_line(method: str, refusal: Refused) -> bool:
    """Herdr documents its words and no code. Other errors may quote those words from a client."""
    is_typing = method.startswith("pane.send_") and refusal.code != "invalid_key"
    return is_typing and "canonical mode" in str(refusal)


def parse_message(line: bytes) -> Json:
    """Parse a reply or an event. Raises HerdrError for an error, which may also come mid-stream."""
    if (message := decoded(line)) is None:
        raise HerdrDown("Herdr sent something that is not a JSON object.")
    if (error := message.get("error")) is not None:
        error = error if isinstance(error, dict) else {}
        raise _error_from(str(error.get("code", "unknown")), str(error.get("message", "")))
    return message


def parse_reply(line: bytes) -> Json:
    """The result in a reply. Raises HerdrError."""
    return part(parse_message(line), "result")


def part(message: Json, key: str) -> Json:
    """The object under `key`, which Herdr's schema promises. Raises HerdrDown if it is missing."""
    value = message.get(key)
    if not isinstance(value, dict):
        raise HerdrDown(f"Herdr's reply has no {key}.")
    return value


class Connection:
    """The lines that Herdr sends on one connection."""

    def __init__(self, stream: trio.SocketStream) -> None:
        self._lines = LineReader(stream, MAX_REPLY)

    async def line(self) -> bytes:
        """The next line. Raises HerdrDown at the end of the stream."""
        try:
            line = await self._lines.read()
        except LineTooLong:
            raise HerdrDown("Herdr sent a line that is too long.") from None
        except trio.BrokenResourceError:
            line = None
        if line is None:
            raise HerdrDown("Herdr closed the connection.")
        return line

    async def next_event(self) -> Json:
        return parse_message(await self.line())


class HerdrClient:
    """Calls one session's server. Every method raises HerdrError."""

    def __init__(self, socket_path: str) -> None:
        self.socket_path = socket_path

    async def call(
        self, method: str, params: Json | None = None, *, within: float = REPLY_DEADLINE
    ) -> Json:
        """Send one request and return its result, within the deadline."""
        async with self._request(method, params or {}, within) as (result, _):
            return result

    @contextlib.asynccontextmanager
    async def subscribe(self, entries: Sequence[Mapping[str, str]]) -> AsyncIterator[Connection]:
        """Subscribe to events for the block. Only the first reply has a deadline."""
        params = {"subscriptions": entries}
        async with self._request("events.subscribe", params, REPLY_DEADLINE) as (_, events):
            yield events

    @contextlib.asynccontextmanager
    async def _request(
        self, method: str, params: Json, within: float
    ) -> AsyncIterator[tuple[Json, Connection]]:
        """Send a request, and give its result and the connection, which lasts for the block."""
        request = {"id": f"crook:{method}", "method": method, "params": params}
        with contextlib.ExitStack() as cleanup:
            try:
                with trio.fail_after(within):
                    stream, unsent = await self._connect(json.dumps(request).encode() + b"\n")
                    cleanup.callback(stream.socket.close)
                    if unsent:
                        await stream.send_all(unsent)
                    connection = Connection(stream)
                    result = parse_reply(await connection.line())
            except Refused as refusal:
                if refusal.code in NO_SUCH_METHOD or f"unknown variant `{method}`" in str(refusal):
                    raise Unsupported(f"This Herdr has no method {method}.") from None
                if _is_about_a_long_line(method, refusal):
                    raise LineRefused from None
                raise
            except trio.TooSlowError:
                raise HerdrDown(f"Herdr did not answer {method} within {within:g} s.") from None
            except (FileNotFoundError, ConnectionRefusedError):
                raise HerdrDown("Herdr is not running.") from None
            except (OSError, trio.BrokenResourceError) as error:
                raise HerdrDown(f"Herdr cannot be reached: {error}.") from None
            yield result, connection

    async def _connect(self, request: bytes) -> tuple[trio.SocketStream, bytes]:
        """Connect and send with no checkpoint between. Returns the stream and the unsent bytes.

        If the request is not there at Herdr's first read, Herdr sleeps 100 ms before the next.
        """
        # `connect` looks up the path on the event loop, so a thread first shows that it answers.
        # Connecting in the thread would leave a gap before the send, while it waits for the GIL.
        await in_thread(lambda: os.stat(self.socket_path), key=self.socket_path, within=math.inf)
        while True:
            with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM) as raw:
                raw.setblocking(False)
                with contextlib.suppress(BlockingIOError):  # Herdr's backlog is full.
                    raw.connect(self.socket_path)
                    unsent = request[raw.send(request) :]
                    return trio.SocketStream(trio.socket.socket(fileno=raw.detach())), unsent
            await trio.sleep(BACKLOG_RETRY)
