"""One request and its response, streamed in both directions at once."""

import contextlib
import enum

import trio

from crook.relay import headers, injection
from crook.relay.accepting import stop_sending
from crook.relay.messages import END_OF_HEAD, MAX_HEAD, Framing, Malformed, Request, Response, field
from crook.relay.peer import Content, CutShort, Peer

# Once one side has said all it will, the other may fall silent for this long.
LAST_SILENCE = 15.0
UPLOAD_TAIL = 0.05
AT_ONCE = 0.05
BROKEN = (trio.BrokenResourceError, CutShort)


class Outcome(enum.Enum):
    KEEP_ALIVE = enum.auto()
    CLOSE = enum.auto()
    NO_ANSWER = enum.auto()  # The browser has been told nothing yet.
    BAD_ANSWER = enum.auto()  # Nor here.


class Exchange:
    def __init__(
        self, browser: Peer, server: Peer, request: Request, ends: headers.Ends, *, inject: bool
    ) -> None:
        self._inject = inject
        self._browser = browser
        self._server = server
        self._request = request
        self._ends = ends
        self._uploaded = trio.Event()
        self._outcome = Outcome.CLOSE
        self._switched = False

    async def run(self, head: bytes) -> Outcome:
        with contextlib.suppress(*BROKEN, Malformed):
            if self._request.body == 0:
                self._outcome = Outcome.NO_ANSWER
                await self._server.stream.send_all(head)
                self._uploaded.set()
                if response := await self._answered_at_once():
                    await self._deliver(response)
                    return self._outcome
            self._outcome = Outcome.CLOSE
            await self._stream_both_ways(b"" if self._uploaded.is_set() else head)
        if self._switched:
            await self._splice()
        return self._outcome

    async def _answered_at_once(self) -> Response | None:
        """Most answers come whole in one read, and then a second task would be most of the cost."""
        server = self._server
        with trio.move_on_after(AT_ONCE):
            await server.read_ahead()
        if end := END_OF_HEAD.search(server.unread):
            with contextlib.suppress(Malformed):
                response = Response(server.unread[: end.end()], self._request.method)
                is_whole = isinstance(response.body, int) and end.end() + response.body <= len(
                    server.unread
                )
                if is_whole and response.status >= 200:
                    server.unread = server.unread[end.end() :]
                    return response
        return None

    async def _stream_both_ways(self, head: bytes) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._upload, head, nursery.cancel_scope)
            with contextlib.suppress(*BROKEN, Malformed):
                if response := await self._final_response():
                    await self._deliver(response)
            nursery.cancel_scope.cancel()

    async def _upload(self, head: bytes, exchange: trio.CancelScope) -> None:
        try:
            await self._browser.send_body(self._server, self._request.body, head)
            self._uploaded.set()
            # Keep reading, to see the browser leave a response that has no end.
            while len(self._browser.unread) < MAX_HEAD:
                if not await self._browser.read_ahead():
                    await stop_sending(self._server.stream)
                    await _until_silent(self._server)
                    exchange.cancel()
                    return
        except (CutShort, Malformed):
            exchange.cancel()
        except trio.BrokenResourceError:
            # A server may refuse an upload part-way. Its answer should still get through.
            await _until_silent(self._server)
            exchange.cancel()

    async def _deliver(self, response: Response) -> None:
        self._outcome = Outcome.CLOSE
        if self._inject and injection.is_document(response):
            await self._deliver_with_overlay(response)
        else:
            head = headers.response_head(response, self._ends)
            await self._server.send_body(self._browser, response.body, head)
        self._switched = response.status == 101
        if not self._uploaded.is_set():
            with trio.move_on_after(UPLOAD_TAIL):
                await self._uploaded.wait()
        reusable = self._request.keeps_alive and response.keeps_alive and not self._switched
        if reusable and response.body is not Framing.UNTIL_CLOSE and self._uploaded.is_set():
            self._outcome = Outcome.KEEP_ALIVE

    async def _deliver_with_overlay(self, response: Response) -> None:
        injector, browser = injection.Injector(response, self._ends.origin), self._browser.stream

        async def send_chunk(data: bytes) -> None:
            if data:
                await browser.send_all(b"%x\r\n%s\r\n" % (len(data), data))

        response.fields = injector.fields(response.fields)
        response.first_line = b"HTTP/1.1" + response.first_line.removeprefix(response.version)
        if not response.keeps_alive or response.body is Framing.UNTIL_CLOSE:
            response.fields.append(field(b"Connection", b"close"))
        await browser.send_all(headers.response_head(response, self._ends))
        async for data in Content(self._server, response.body):
            for piece in injector.feed(data):
                await send_chunk(piece)
        await send_chunk(injector.finish())
        await browser.send_all(b"0\r\n\r\n")

    async def _final_response(self) -> Response | None:
        while True:
            try:
                block = await self._server.read_head()
                response = Response(block, self._request.method) if block else None
                if response and response.status == 101 and not self._request.is_upgrade:
                    raise Malformed("The server switched protocols unasked.")
            except BROKEN:
                response = None
            except Malformed:
                self._outcome = Outcome.BAD_ANSWER
                return None
            if response is None:
                self._outcome = Outcome.NO_ANSWER
            if response is None or response.status >= 200 or response.status == 101:
                return response
            await self._browser.stream.send_all(headers.response_head(response, self._ends))

    async def _splice(self) -> None:
        async def carry(source: Peer, sink: Peer) -> None:
            with contextlib.suppress(*BROKEN):
                await source.send_the_rest(sink)
                finished.add(source)
                if sink not in finished:
                    await _until_silent(sink)
            nursery.cancel_scope.cancel()

        finished: set[Peer] = set()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(carry, self._browser, self._server)
            nursery.start_soon(carry, self._server, self._browser)


async def _until_silent(peer: Peer) -> None:
    received = None
    while received != peer.received:
        received = peer.received
        await trio.sleep(LAST_SILENCE)
