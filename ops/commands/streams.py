"""Following one of the daemon's WebSockets, across its restarts."""

import json
from collections.abc import Callable
from typing import Any, NoReturn

import trio
from trio_websocket import ConnectionClosed, HandshakeError, open_websocket_url

from crook.actors.support.backoff import backoff
from crook.ops.client import daemon_tls_context, running_daemon
from crook.ops.daemon.state import DaemonInfo, find_daemon
from crook.ops.folders import Folders

SILENCE_TIMEOUT = 50.0  # Two heartbeats, and some.
MAX_FRAME = 32 * 1024 * 1024

Frame = dict[str, Any]


async def follow(
    path: str, on_frame: Callable[[Frame], None], on_loss: Callable[[], None]
) -> NoReturn:
    """Call `on_frame` with each frame of the socket at `path`, and reconnect for ever.

    `on_loss` is called each time that the connection ends or fails.
    """
    daemon: DaemonInfo | None = running_daemon()
    delays = backoff(0.1, 2.0)
    while True:
        try:
            if daemon is not None:
                async with open_websocket_url(
                    daemon.url.replace("http", "ws", 1) + path,
                    daemon_tls_context() if daemon.url.startswith("https") else None,
                    extra_headers=[(b"Authorization", f"Bearer {daemon.token}".encode())],
                    max_message_size=MAX_FRAME,
                    connect_timeout=10,
                    disconnect_timeout=1,
                ) as socket:
                    delays = backoff(0.1, 2.0)
                    while True:
                        with trio.fail_after(SILENCE_TIMEOUT):
                            on_frame(json.loads(await socket.get_message()))
        except* (HandshakeError, ConnectionClosed, trio.TooSlowError):
            on_loss()
        await trio.sleep(next(delays))
        daemon = find_daemon(Folders.find())  # It may have come back on another port.
