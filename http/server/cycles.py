"""Frees a closed connection's memory at once, by breaking the reference cycles that hold it.

The garbage collector counts objects, not bytes, so it is in no hurry over a cycle of a few objects
that holds a 256 KB compressor or a 64 KB buffer. Thousands of those would pile up first.
"""

from typing import Any

from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.protocol.ws_stream import WSStream
from hypercorn.trio.tcp_server import TCPServer


class ReleasingApp(ASGIWrapper):
    """Runs the app, and frees a WebSocket's compressors and buffers when its handler ends."""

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
