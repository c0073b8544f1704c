"""An accept loop in which no client can harm another. The API and the relays both use it."""

import contextlib
import math
import socket
from collections.abc import Awaitable, Callable
from typing import NoReturn

import structlog
import trio

from crook.bus.errors import first_cause

BACKLOG = 1024
OUT_OF_DESCRIPTORS_PAUSE = 0.05
LINGER = 1.0
KEEPALIVE_IDLE, KEEPALIVE_INTERVAL = 60, 15
RECOVERED_AFTER = 2.0  # Seconds without an error. An outage that flaps faster is logged as one.
TOO_MANY_CONNECTIONS = (
    b"HTTP/1.1 503 Service Unavailable\r\nContent-Type: text/plain\r\nContent-Length: 32\r\n"
    b"Retry-After: 1\r\nConnection: close\r\n\r\ncrook has too many connections.\n"
)

log = structlog.get_logger()


def listen(address: str, port: int) -> trio.SocketListener:
    """Open a TCP listener. `address` is an IP literal. Raises OSError."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    both = address == "::" and socket.has_dualstack_ipv6()
    raw = socket.create_server((address, port), family=family, backlog=BACKLOG, dualstack_ipv6=both)
    return trio.SocketListener(trio.socket.from_stdlib_socket(raw))


def _keep_alive(stream: trio.SocketStream) -> None:
    """Have the kernel find a phone that left the network without closing.

    It is set on each connection, because on macOS none inherits the idle time from its listener.
    """
    idle_name = "TCP_KEEPIDLE" if hasattr(socket, "TCP_KEEPIDLE") else "TCP_KEEPALIVE"  # macOS's.
    idle_option = getattr(socket, idle_name)
    with contextlib.suppress(OSError):  # macOS refuses options once the peer has reset it.
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        stream.setsockopt(socket.IPPROTO_TCP, idle_option, KEEPALIVE_IDLE)
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, KEEPALIVE_INTERVAL)


class _Acceptor:
    """Accepts through errors, such as running out of descriptors, and logs each outage once."""

    def __init__(self, listener: trio.SocketListener) -> None:
        self._listener = listener
        self._port = listener.socket.getsockname()[1]
        self._failures = 0  # In the present outage.
        self._recovered_at = math.inf

    async def accept(self) -> trio.SocketStream:
        """Return the next connection, however many tries that takes."""
        while True:
            try:
                with trio.move_on_at(self._recovered_at):
                    return await self._listener.accept()
            except OSError as error:
                if not self._failures:
                    log.warning("cannot accept connections", port=self._port, reason=error.strerror)
                self._failures += 1
                await trio.sleep(OUT_OF_DESCRIPTORS_PAUSE)
                self._recovered_at = trio.current_time() + RECOVERED_AFTER
            else:
                log.info("accepting connections again", port=self._port, failures=self._failures)
                self._failures, self._recovered_at = 0, math.inf


async def accept_forever(
    listener: trio.SocketListener,
    handle: Callable[[trio.SocketStream], Awaitable[None]],
    nursery: trio.Nursery,
    limit: int,
) -> NoReturn:
    """Run `handle` for each connection, in a task and an error boundary of its own.

    Past `limit` connections, as many again are answered with 503, and the rest are just closed.
    """
    acceptor = _Acceptor(listener)
    served = refused = 0

    async def serve(stream: trio.SocketStream) -> None:
        nonlocal served
        try:
            await handle(stream)
        except* (OSError, trio.BrokenResourceError, trio.ClosedResourceError):
            pass
        except* Exception as errors:
            # Only the type: the message may quote what the client sent, and that may hold a token.
            log.warning("dropped a connection", error=type(first_cause(errors)).__name__)
        finally:
            served -= 1
            stream.socket.close()

    async def refuse(stream: trio.SocketStream) -> None:
        nonlocal refused
        with stream.socket:
            await close_gracefully(stream, TOO_MANY_CONNECTIONS)
        refused -= 1

    while True:
        stream = await acceptor.accept()
        if served < limit:
            served += 1
            _keep_alive(stream)
            nursery.start_soon(serve, stream)
        elif refused < limit:
            refused += 1
            nursery.start_soon(refuse, stream)
        else:
            stream.socket.close()


async def close_gracefully(stream: trio.abc.Stream, final_bytes: bytes = b"") -> None:
    """Send `final_bytes`, half-close, and read until the peer closes or LINGER is over.

    Closing with input unread would send a reset, which can wipe out what was sent before it.
    """
    with trio.move_on_after(LINGER), contextlib.suppress(OSError, trio.BrokenResourceError):
        if final_bytes:
            await stream.send_all(final_bytes)
        await stop_sending(stream)
        while await stream.receive_some():
            pass


async def stop_sending(stream: trio.abc.Stream) -> None:
    """Half-close the connection. TLS cannot do that, so there the socket beneath it does."""
    transport = stream.transport_stream if isinstance(stream, trio.SSLStream) else stream
    if isinstance(transport, trio.SocketStream):
        await transport.send_eof()
