"""The two ways to be told of a change: a WebSocket, and a request that is held."""

import contextlib
import hashlib
from collections.abc import AsyncIterator, Awaitable, Callable

import trio
from quart import Response, request, websocket

from crook.http.server.services import Services
from crook.http.server.wire import Failure, credential, number

HEARTBEAT_EVERY = 20.0
MAX_WAIT = 55.0  # Proxies commonly give up at 60 s.
REVOKED = 1008

Send = Callable[[str | bytes], Awaitable[None]]


def plain_heartbeat() -> str:
    """The heartbeat frame of every socket that has none of its own."""
    return '{"type":"heartbeat"}'


@contextlib.asynccontextmanager
async def open_socket(
    services: Services,
    *,
    heartbeat: Callable[[], str] | None = plain_heartbeat,
    on_message: Callable[[str | bytes], Awaitable[None]] | None = None,
) -> AsyncIterator[Send]:
    """Accept the WebSocket, and give the function that sends on it.

    During the block it sends heartbeats, and hands the client's messages to `on_message` one at a
    time. If the caller's device is revoked, the block is cancelled and the socket closed at once.
    """
    socket = websocket._get_current_object()  # type: ignore[attr-defined]

    async def receive() -> None:
        # Even with no `on_message`: hypercorn queues what is not received, and never frees it.
        while True:
            message = await socket.receive()
            if on_message is not None and message is not None:
                await on_message(message)

    async def send_heartbeats(frame: Callable[[], str]) -> None:
        while True:
            await trio.sleep(HEARTBEAT_EVERY)
            await socket.send(frame())

    await socket.accept()
    with services.devices.until_revoked(credential()) as scope, contextlib.ExitStack() as leaving:
        services.metrics.counts["subscribers"] += 1
        leaving.callback(services.metrics.counts.subtract, ["subscribers"])
        async with trio.open_nursery() as nursery:
            nursery.start_soon(receive)
            if heartbeat is not None:
                nursery.start_soon(send_heartbeats, heartbeat)
            yield socket.send
            nursery.cancel_scope.cancel()
    if scope.cancelled_caught:
        await close_socket(REVOKED)


async def close_socket(code: int, reason: str = "") -> None:
    """Close the current WebSocket, unless it is closed already."""
    with contextlib.suppress(RuntimeError):  # Quart's way to say that it is closed already.
        await websocket.close(code, reason)


def tag_of(body: bytes) -> str:
    """Return the ETag for a body."""
    return f'"{hashlib.blake2b(body, digest_size=12).hexdigest()}"'


def known_tags() -> list[str]:
    """Return the ETags in the request's If-None-Match."""
    header = request.headers.get("If-None-Match")
    return [tag.strip().removeprefix("W/") for tag in header.split(",")] if header else []


def wait_seconds() -> float:
    """Return how long the request may be held: its `wait`, up to MAX_WAIT."""
    if (seconds := number("wait", 0)) < 0:
        raise Failure(400, "wait must not be negative.")
    return min(seconds, MAX_WAIT)


def tagged(body: bytes, tag: str, known: list[str]) -> Response:
    """Reply with the JSON body and its ETag, or with 304 if the caller already has it."""
    if tag in known or "*" in known:
        return Response(b"", 304, {"ETag": tag})
    return Response(body, 200, {"ETag": tag}, content_type="application/json")


async def long_poll(
    read: Callable[[], Awaitable[bytes]],
    follow: Callable[[], contextlib.AbstractContextManager[Callable[[], Awaitable[object]]]],
) -> Response:
    """Answer with `read`, once that differs from what the caller has or its `wait` is over.

    `follow` gives a function that returns when `read` may have a new answer.
    """
    known, seconds = known_tags(), wait_seconds()
    if not known or not seconds:
        body = await read()
        return tagged(body, tag_of(body), known)
    deadline = trio.current_time() + seconds
    with follow() as changed:
        while (tag := tag_of(body := await read())) in known:
            with trio.move_on_at(deadline) as waiting:
                await changed()
            if waiting.cancelled_caught:
                break
    return tagged(body, tag, known)
