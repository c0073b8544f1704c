"""Frees a closed connection's memory at once, by breaking the reference cycles that hold it.

The garbage collector counts objects, not bytes, so it is in no hurry over a cycle of a few objects
that holds a 256 KB compressor or a 64 KB buffer. Thousands of those would pile up first.
"""

from collections.abc import Awaitable, Callable
from typing import Any

import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.protocol.ws_stream import WSStream
from hypercorn.trio.tcp_server import TCPServer
from quart import has_request_context, request, websocket


def _ungroup_cancellation(dispatch: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
    """Wrap `dispatch`, so that a route that is cancelled inside a nursery raises plain Cancelled.

    quart-trio keeps an exception group in a local variable while it raises it. The group's
    traceback then holds the group, and with it every frame of the route and the whole connection.
    """

    async def wrapper(*args: Any) -> Any:
        try:
            return await dispatch(*args)
        except BaseExceptionGroup as group:
            if group.split(trio.Cancelled)[1] is None:
                await trio.lowlevel.checkpoint_if_cancelled()
            raise

    return wrapper


async def _forget_routing_error(_: BaseException | None) -> None:
    """Drop the 404 or 405 that Quart keeps on a request, whose traceback holds the request."""
    (request if has_request_context() else websocket).routing_exception = None


class ReleasingApp(ASGIWrapper):
    """Runs a Quart app, and frees what a request or a WebSocket holds when its handler ends."""

    def __init__(self, app: Any) -> None:
        super().__init__(app)
        app.dispatch_request = _ungroup_cancellation(app.dispatch_request)
        app.dispatch_websocket = _ungroup_cancellation(app.dispatch_websocket)
        app.teardown_request(_forget_routing_error)
        app.teardown_websocket(_forget_routing_error)

    async def __call__(
        self, scope: Any, receive: Any, send: Any, sync_spawn: Any, call_soon: Any
    ) -> None:
        try:
            await super().__call__(scope, receive, send, sync_spawn, call_soon)
        finally:
            stream = send.__self__
            if isinstance(stream, WSStream) and hasattr(stream, "connection"):  # It was accepted.
                # wsproto's parser keeps a generator of its own, which refers back to the parser.
                parser: Any = stream.connection._proto
                parser._parse_more = iter(())


def release_connection(server: TCPServer) -> None:
    """Free what a finished connection holds: its unparsed input and its TLS state."""
    # The protocol refers back to the server, and to a stream that was never closed.
    if wrapper := vars(server).pop("protocol", None):
        vars(wrapper.protocol).clear()
