"""Following one of the daemon's WebSockets, across its restarts."""

import json
from collections.abc import Callable
from typing import Any, NoReturn

import trio
from trio_websocket import ConnectionClosed, HandshakeError, open_websocket_url

from crook.actors.support.backoff import backoff
from crook.ops.client import own_daemon_context, running_daemon
from crook.ops.daemon.state import Announcement, find_daemon
from crook.ops.folders import Folders

SILENCE = 50.0  # Two heartbeats, and some.
MAX_FRAME = 32 * 1024 * 1024

Frame = dict[str, Any]


async def follow(
    path: str, on_frame: Callable[[Frame], None], on_loss: Callable[[], None]
) -> NoReturn:
    daemon: Announcement | None = running_daemon()
    delays = backoff(0.1, 2.0)
    while True:
        try:
            if daemon is not None:
                async with open_websocket_url(
                    daemon.url.replace("http", "ws", 1) + path,
                    own_daemon_context() if daemon.url.startswith("https") else None,
                    extra_headers=[(b"Authorization", f"Bearer {daemon.token}".encode())],
                    max_message_size=MAX_FRAME,
                    connect_timeout=10,
                    disconnect_timeout=1,
                ) as socket:
                    delays = backoff(0.1, 2.0)
                    while True:
                        with trio.fail_after(SILENCE):
                            on_frame(json.loads(await socket.get_message()))
        except* (HandshakeError, ConnectionClosed, trio.TooSlowError):
            on_loss()
        await trio.sleep(next(delays))
        daemon = find_daemon(Folders.find())  # It may have come back on another port.
