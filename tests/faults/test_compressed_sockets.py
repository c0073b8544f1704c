"""WebSockets with permessage-deflate, behind the guard: cancelled sends, and memory."""

import contextlib
import gc
import socket
import struct
import zlib

import h11
import pytest
import trio
import wsproto
from hypercorn.trio.tcp_server import TCPServer
from quart import websocket
from quart.wrappers import BaseRequestWebsocket
from wsproto.events import AcceptConnection, CloseConnection, Message, Request
from wsproto.extensions import PerMessageDeflate

from crook.http.server.guard import Limits, Server
from crook.http.server.heap import HeapTrimmer
from tests.support.served import GET, Served, frame, until_closed, upgrade
from tests.support.waiting import eventually

DEFLATE = b"Sec-WebSocket-Extensions: permessage-deflate\r\n"


@pytest.fixture
async def served(nursery):
    served = Served(Limits(message_size=1000, idle=0.5, send=0.5, wind_down=0.1))
    nursery.start_soon(served.run)
    return served


async def messages_from(served, path):
    """Every message that a compressing client receives, until the connection ends."""
    client, messages, text = wsproto.WSConnection(wsproto.ConnectionType.CLIENT), [], ""
    hello = client.send(Request("a", path, extensions=[PerMessageDeflate()]))
    client.receive_data(await until_closed(await served.open(hello)))
    for event in client.events():
        if isinstance(event, AcceptConnection):
            assert event.extensions
        elif isinstance(event, CloseConnection):
            messages.append(int(event.code))
        elif isinstance(event, Message):
            text += event.data
            if event.message_finished:
                messages.append(text)
                text = ""
    return messages


def message(sender, number):
    return f"{sender} says {number} " * (number % 7 + 1)


async def test_cancelled_sends_among_several_senders_garble_nothing(served):
    sent = []

    async def send_some(sender):
        for number in range(60):
            async with trio.open_nursery() as nursery:
                nursery.start_soon(cancel_after, number % 6, nursery.cancel_scope)
                if number % 6 == 0:
                    nursery.cancel_scope.cancel()
                await websocket.send(message(sender, number))
                sent.append(message(sender, number))

    async def cancel_after(steps, scope):
        for _ in range(steps * 2):
            await trio.lowlevel.checkpoint()
        scope.cancel()

    @served.app.websocket("/cancelling")
    async def cancelling():
        await websocket.accept()
        async with trio.open_nursery() as nursery:
            for sender in ("ann", "bob", "cy"):
                nursery.start_soon(send_some, sender)

    *received, code = await messages_from(served, "/cancelling")
    assert (sorted(received, key=str), code) == (sorted(sent), 1000)
    assert 0 < len(sent) < 180


async def test_a_send_that_outlasts_its_shield_ends_the_connection(served, monkeypatch):
    write = Server.protocol_send

    async def stall_once_compressed(server, event):
        if stalling and getattr(event, "data", b"").startswith(b"\xc1"):
            stalling.clear()
            await trio.sleep_forever()
        await write(server, event)

    @served.app.websocket("/stalling")
    async def stalls():
        await websocket.send("the first message")
        stalling.append(True)
        with trio.move_on_after(0.01):
            await websocket.send("the second message")
        await websocket.send("the second message, again")

    stalling = []
    monkeypatch.setattr(Server, "protocol_send", stall_once_compressed)
    assert await messages_from(served, "/stalling") == ["the first message"]
    assert await served.is_well_and_empty()


async def test_a_send_that_races_a_close_is_dropped(served, caplog):
    @served.app.websocket("/closing")
    async def closing():
        await websocket.send("hello")
        await websocket.close(4000)
        await websocket.send("a heartbeat")

    assert await messages_from(served, "/closing") == ["hello", 4000]
    assert not caplog.records


async def test_a_send_that_is_dropped_still_lets_other_tasks_run(served):
    async def note(step):
        steps.append(step)

    @served.app.websocket("/late")
    async def late():
        await websocket.accept()
        await websocket.close(4000)
        with trio.CancelScope(shield=True):
            async with trio.open_nursery() as nursery:
                nursery.start_soon(note, "another task")
                for _ in range(2):
                    await websocket.send("too late")
                steps.append("sent")

    steps = []
    assert await messages_from(served, "/late") == [4000]
    assert steps == ["another task", "sent"]


def holders_of_memory():
    kinds = PerMessageDeflate, h11.Connection, TCPServer, BaseRequestWebsocket
    return [type(thing).__name__ for thing in gc.get_objects() if issubclass(type(thing), kinds)]


@pytest.fixture
def no_collector():
    gc.collect()
    gc.freeze()
    gc.disable()
    yield
    gc.enable()
    gc.unfreeze()


async def wait_in_a_nursery():
    """As real routes do. Cancelling it raises an exception group, which Quart treats apart."""
    async with trio.open_nursery() as nursery:
        nursery.start_soon(trio.sleep_forever)
        await trio.sleep_forever()


HALF_A_MESSAGE = b"\x42\x85" + bytes(4) + zlib.compress(b"xxx", wbits=-15)


@pytest.mark.parametrize(
    ("first", "then"),
    [
        (upgrade(b"/greets", DEFLATE), frame(8, 0)),
        (upgrade(b"/greets", DEFLATE), b""),
        (upgrade(b"/greets", DEFLATE), HALF_A_MESSAGE),
        (upgrade(b"/greets", DEFLATE), frame(2, 2000)),
        (upgrade(b"/greets", DEFLATE), frame(3, 1)),
        (upgrade(b"/no/such", DEFLATE), b""),
        (GET + upgrade(b"/greets", DEFLATE)[:-2], b""),
        (GET + GET.replace(b"/ ", b"/held ", 1), b""),
        (GET.replace(b"/ ", b"/no/such ", 1), b""),
    ],
    ids=[
        "closes",
        "leaves",
        "half-message",
        "oversize",
        "bad-frame",
        "refused",
        "half-head",
        "held",
        "404",
    ],
)
@pytest.mark.parametrize("reset", [False, True], ids=["fin", "reset"])
async def test_a_connection_is_freed_without_the_collector(
    no_collector, served, first, then, reset
):
    @served.app.websocket("/greets")
    async def greets():
        await websocket.send("hello")
        await wait_in_a_nursery()

    @served.app.errorhandler(404)
    async def not_found(_):
        return "There is no such route.", 404

    @served.app.get("/held")
    async def held():
        await wait_in_a_nursery()

    async with await served.open(first) as stream:
        await stream.receive_some()
        assert holders_of_memory()
        with contextlib.suppress(trio.BrokenResourceError):
            await stream.send_all(then)
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))
    await eventually(lambda: not holders_of_memory(), within=3)


def test_the_heap_is_trimmed_as_a_crowd_leaves_and_not_in_steady_use():
    trimmed_at = []
    trimmer = HeapTrimmer(lambda: trimmed_at.append(still_open))
    for still_open in (*[3, 0] * 50, *[199] * 50, *range(199, -1, -1)):
        trimmer.connection_closed(still_open)
    assert trimmed_at == [100, 50, 25, 9]
