"""Each way in which a client can crash or hang stock hypercorn, against the guarded one."""

import contextlib
import socket
import struct

import psutil
import pytest
import trio

from crook.http.server import wire
from crook.http.server.guard import Limits
from tests.support.daemon import TOKEN
from tests.support.served import GET, Served, frame, until_closed, upgrade
from tests.support.waiting import eventually

LIMITS = Limits(
    connections=20,
    message_size=1000,
    idle=0.5,
    request=2,
    send=0.3,
    ping_every=0.1,
    socket_silence=0.6,
    wind_down=0.1,
)


@pytest.fixture
async def served(nursery, monkeypatch):
    monkeypatch.setattr(wire, "BODY_DEADLINE", 0.3)
    served = Served(LIMITS)
    nursery.start_soon(served.run)
    return served


@pytest.mark.parametrize(
    "data",
    [
        upgrade(extra="Sec-WebSocket-Protocol: é\r\n".encode()),
        upgrade() + frame(1, 5),
        b"\x16\x03\x01 not http\r\n\r\n",
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\nnonsense" * 3,
        b"GET / HTTP/1.1\r\nHost: a\r\nX-Slow: ",
        b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\na",
        b"",
    ],
    ids=["non-ascii", "early-frame", "tls", "h2", "drips-head", "drips-body", "idles"],
)
async def test_a_bad_client_is_dropped_alone(served, data):
    assert b"well" not in await until_closed(await served.open(data))
    assert await served.is_well_and_empty()


async def test_an_oversize_text_then_a_binary_message(served):
    stream = await served.open(upgrade())
    await stream.receive_some()
    await stream.send_all(frame(1, 2000))
    await stream.send_all(frame(2, 5))
    assert b"\x88\x02\x03\xf1" in await until_closed(stream)  # 1009
    assert await served.is_well_and_empty()


async def test_an_enormous_message_is_not_buffered(served):
    stream = await served.open(upgrade())
    await stream.receive_some()
    before = psutil.Process().memory_info().rss
    with contextlib.suppress(trio.BrokenResourceError):
        await stream.send_all(frame(2, 200_000_000, body=False))
        for _ in range(200):
            await stream.send_all(bytes(1_000_000))
    assert psutil.Process().memory_info().rss - before < 30_000_000
    await stream.aclose()
    assert await served.is_well_and_empty()


@pytest.mark.parametrize(
    "path",
    [b"/loud", b"/quiet"],
    ids=["never-reads", "ignores-pings"],
)
async def test_a_socket_that_stays_open_and_does_nothing_is_closed(served, path):
    async with await served.open(upgrade(path)):
        await eventually(lambda: served.handlers)
        assert await served.is_well_and_empty()


async def test_pipelined_requests_then_a_reset_leak_nothing(served):
    for _ in range(10):
        stream = await served.open(GET * 50)
        await stream.receive_some(1)
        stream.setsockopt(trio.socket.SOL_SOCKET, trio.socket.SO_LINGER, struct.pack("ii", 1, 0))
        await stream.aclose()
    assert await served.is_well_and_empty()


async def test_past_the_limit_a_connection_gets_a_quick_503(served):
    held = [await served.open(b"") for _ in range(LIMITS.connections)]
    assert (await until_closed(await served.open(GET))).endswith(b"too many connections.\n")
    for stream in held:
        await stream.aclose()
    await eventually(lambda: not served.connections())
    assert await served.is_well_and_empty()


async def test_shutdown_says_1001_and_waits_for_no_stuck_client(served):
    quiet, stuck = await served.open(upgrade()), await served.open(upgrade(b"/loud"))
    await eventually(lambda: served.handlers == 2)
    served.scope.cancel()
    assert (await until_closed(quiet)).endswith(b"\x88\x02\x03\xe9")
    await served.stopped.wait()
    await stuck.aclose()


def test_a_reply_that_beats_its_requests_body_says_that_the_connection_closes(start_daemon):
    daemon = start_daemon()
    head = f"POST /testpush?token={TOKEN} HTTP/1.1\r\nHost: box\r\nContent-Length: 2\r\n\r\n"
    with socket.create_connection(daemon.address, 12) as client:
        client.sendall(head.encode())
        reply = client.recv(4096).lower()
    assert (reply[:12], b"connection: close" in reply) == (b"http/1.1 200", True)
