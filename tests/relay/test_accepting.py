import errno
import os
import socket
import sys
import types

import pytest
import trio
from structlog.testing import capture_logs

from crook.relay import accepting


class ExhaustedListener:
    """Fails while `exhausted` is set. Nobody ever connects."""

    socket = types.SimpleNamespace(getsockname=lambda: ("127.0.0.1", 8787))
    exhausted = False

    async def accept(self):
        while not self.exhausted:
            await trio.sleep(0.01)
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))


async def test_an_outage_is_logged_as_it_starts_and_ends_even_if_it_flaps(autojump_clock, nursery):
    listener = ExhaustedListener()
    nursery.start_soon(accepting.accept_forever, listener, None, nursery, 1)
    for _ in range(2):
        with capture_logs() as lines:
            for exhausted in (True, False) * 20:
                listener.exhausted = exhausted
                await trio.sleep(0.5)
            assert [(line["port"], line["reason"]) for line in lines] == [
                (8787, "Too many open files")
            ]
            await trio.sleep(60)
        assert [line["event"] for line in lines] == [
            "cannot accept connections",
            "accepting connections again",
        ]


@pytest.mark.parametrize("name", ["TCP_KEEPIDLE", "TCP_KEEPALIVE"])
async def test_each_connection_is_kept_alive(monkeypatch, name):
    """On macOS the idle time has another name, and a connection does not inherit it."""
    idle = socket.TCP_KEEPALIVE if sys.platform == "darwin" else socket.TCP_KEEPIDLE
    monkeypatch.delattr(socket, "TCP_KEEPIDLE", raising=False)
    monkeypatch.setattr(socket, name, idle, raising=False)

    async def report(stream):
        is_on = bool(stream.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE))
        await stream.send_all(bytes([is_on, stream.getsockopt(socket.IPPROTO_TCP, idle)]))

    async with accepting.listen("127.0.0.1", 0) as listener, trio.open_nursery() as serving:
        serving.start_soon(accepting.accept_forever, listener, report, serving, 1)
        async with await trio.open_tcp_stream(*listener.socket.getsockname()) as client:
            assert list(await client.receive_some()) == [True, 60]
        serving.cancel_scope.cancel()
