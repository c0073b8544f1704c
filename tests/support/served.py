"""A small app behind the guard, and raw clients for it."""

import contextlib
import struct

import psutil
import trio
from quart import websocket
from quart_trio import QuartTrio

from crook.http.server import wire
from crook.http.server.guard import serve
from crook.relay.accepting import listen
from crook.relay.dial import dial
from tests.support.waiting import eventually

GET = b"GET / HTTP/1.1\r\nHost: a\r\n\r\n"


def upgrade(path=b"/quiet", extra=b""):
    return (
        b"GET %s HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n%s"
        b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
    ) % (path, extra)


def frame(opcode, size, *, body=True):
    length = struct.pack("!BH", 0xFE, size) if size < 65536 else struct.pack("!BQ", 0xFF, size)
    return (
        bytes([0x80 | opcode])
        + (bytes([0x80 | size]) if size < 126 else length)
        + bytes(4 + size * body)
    )


class Served:
    def __init__(self, limits):
        self.limits = limits
        self.listener, self.handlers, self.scope = listen("127.0.0.1", 0), 0, trio.CancelScope()
        self.port, self.stopped = self.listener.socket.getsockname()[1], trio.Event()
        self.app = app = QuartTrio("test")

        @app.route("/", methods=["GET", "POST"])
        async def index():
            return b"well" + await wire.raw_body(100)

        @app.websocket("/<name>")
        async def socket(name):
            await websocket.accept()
            self.handlers += 1
            try:
                while name == "loud":
                    await websocket.send("x" * 60_000)
                    await trio.lowlevel.checkpoint()
                await trio.sleep_forever()
            finally:
                self.handlers -= 1

    async def run(self):
        with self.scope:
            await serve(self.app, self.listener, self.limits)
        self.stopped.set()

    async def open(self, data):
        stream = await dial("127.0.0.1", self.port)
        await stream.send_all(data)
        return stream

    def connections(self):
        ours = psutil.Process().net_connections("tcp")
        return sum(c.laddr.port == self.port and c.status != "LISTEN" for c in ours)

    async def is_well_and_empty(self):
        assert b"well" in await until_closed(await self.open(GET))
        return await eventually(lambda: not self.connections() and not self.handlers)


async def until_closed(stream):
    data = b""
    with trio.fail_after(10), contextlib.suppress(trio.BrokenResourceError):
        async with stream:
            async for chunk in stream:
                data += chunk
    return data
