"""One request and its response, streamed in both directions at once."""

import contextlib
import enum
from collections.abc import Callable

import trio

from crook.relay import headers
from crook.relay.accepting import stop_sending
from crook.relay.endpoints import Endpoints
from crook.relay.injection import Rewriter
from crook.relay.messages import END_OF_HEAD, MAX_HEAD, Framing, Malformed, Request, Response, field
from crook.relay.peer import BodyReader, CutShort, Peer

# Once one side has stopped sending, the other may be silent for this long.
HALF_CLOSED_TIMEOUT = 15.0
UPLOAD_GRACE = 0.05  # For the rest of an upload whose response is over, to keep the connection.
QUICK_RESPONSE_WAIT = 0.05
CONNECTION_ERRORS = (trio.BrokenResourceError, CutShort)

ChooseRewriter = Callable[[Response], Rewriter | None]  # None passes the body as it is.


class Outcome(enum.Enum):
    """How an exchange ended, which decides what becomes of the browser's connection."""

    KEEP_ALIVE = enum.auto()
    CLOSE = enum.auto()
    NO_ANSWER = enum.auto()  # The server closed. The browser has been told nothing yet.
    BAD_ANSWER = enum.auto()  # The server sent no HTTP. The browser has been told nothing yet.


class Exchange:
    """Forwards one request and its response, and after a 101 all that follows."""

    def __init__(
        self,
        browser: Peer,
        server: Peer,
        request: Request,
        endpoints: Endpoints,
        choose_rewriter: ChooseRewriter | None,
    ) -> None:
        self._choose_rewriter = choose_rewriter
        self._browser = browser
        self._server = server
        self._request = request
        self._endpoints = endpoints
        self._uploaded = trio.Event()
        self._outcome = Outcome.CLOSE
        self._upgraded = False

    async def run(self, head: bytes) -> Outcome:
        """Send `head` and the request's body to the server, and deliver its response."""
        with contextlib.suppress(*CONNECTION_ERRORS, Malformed):
            if self._request.body == 0:
                self._outcome = Outcome.NO_ANSWER
                await self._server.stream.send_all(head)
                self._uploaded.set()
                if response := await self._read_quick_response():
                    await self._deliver(response)
                    return self._outcome
            self._outcome = Outcome.CLOSE
            await self._stream_both_ways(b"" if self._uploaded.is_set() else head)
        if self._upgraded:
            await self._splice()
        return self._outcome

    async def _read_quick_response(self) -> Response | None:
        """Return the response if it arrives whole in one quick read, leaving its body unread.

        Most do, and starting a second task for them would be most of the relay's cost.
        """
        server = self._server
        with trio.move_on_after(QUICK_RESPONSE_WAIT):
            await server.read_ahead()
        if end := END_OF_HEAD.search(server.unread):
            with contextlib.suppress(Malformed):
                response = Response(server.unread[: end.end()], self._request.method)
                arrived = len(server.unread) - end.end()
                is_whole = isinstance(response.body, int) and response.body <= arrived
                if is_whole and response.status >= 200:
                    server.unread = server.unread[end.end() :]
                    return response
        return None

    async def _stream_both_ways(self, head: bytes) -> None:
        """Upload and download together, because a server may answer before the body has ended."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._upload, head, nursery.cancel_scope)
            with contextlib.suppress(*CONNECTION_ERRORS, Malformed):
                if response := await self._final_response():
                    await self._deliver(response)
            nursery.cancel_scope.cancel()

    async def _upload(self, head: bytes, exchange: trio.CancelScope) -> None:
        """Send the request, and then watch the browser's side, to end the exchange if it leaves."""
        try:
            await self._browser.send_body(self._server, self._request.body, head)
            self._uploaded.set()
            # Keep reading, to see the browser leave a response that has no end.
            while len(self._browser.unread) < MAX_HEAD:
                if not await self._browser.read_ahead():
                    await stop_sending(self._server.stream)
                    await _wait_until_silent(self._server)
                    exchange.cancel()
                    return
        except (CutShort, Malformed):
            exchange.cancel()
        except trio.BrokenResourceError:
            # A server may refuse an upload part-way. Its answer should still get through.
            await _wait_until_silent(self._server)
            exchange.cancel()

    async def _deliver(self, response: Response) -> None:
        """Send the response to the browser, and decide whether the connections can be kept."""
        self._outcome = Outcome.CLOSE
        if self._choose_rewriter and (rewriter := self._choose_rewriter(response)):
            await self._deliver_rewritten(response, rewriter)
        else:
            await self._server.send_body(self._browser, response.body, self._head(response))
        self._upgraded = response.status == 101
        if not self._uploaded.is_set():
            with trio.move_on_after(UPLOAD_GRACE):
                await self._uploaded.wait()
        reusable = self._request.keeps_alive and response.keeps_alive and not self._upgraded
        if reusable and response.body is not Framing.UNTIL_CLOSE and self._uploaded.is_set():
            self._outcome = Outcome.KEEP_ALIVE

    async def _deliver_rewritten(self, response: Response, rewriter: Rewriter) -> None:
        """Send a response in chunks, with the body that the rewriter makes of it."""
        browser = self._browser.stream

        async def send_chunk(data: bytes) -> None:
            if data:
                await browser.send_all(b"%x\r\n%s\r\n" % (len(data), data))

        response.fields = rewriter.fields()
        response.first_line = b"HTTP/1.1" + response.first_line.removeprefix(response.version)
        if not response.keeps_alive or response.body is Framing.UNTIL_CLOSE:
            response.fields.append(field(b"Connection", b"close"))
        await browser.send_all(self._head(response))
        async for data in BodyReader(self._server, response.body):
            for piece in rewriter.feed(data):
                await send_chunk(piece)
        await send_chunk(rewriter.finish())
        await browser.send_all(b"0\r\n\r\n")

    def _head(self, response: Response) -> bytes:
        return headers.response_head(response, self._request, self._endpoints)

    async def _final_response(self) -> Response | None:
        """Read the head of the final response, and forward the interim (1xx) ones before it.

        If there is none, set the outcome and return None.
        """
        while True:
            try:
                block = await self._server.read_head()
                response = Response(block, self._request.method) if block else None
                if response and response.status == 101 and not self._request.is_upgrade:
                    raise Malformed("The server switched protocols unasked.")
            except CONNECTION_ERRORS:
                response = None
            except Malformed:
                self._outcome = Outcome.BAD_ANSWER
                return None
            if response is None:
                self._outcome = Outcome.NO_ANSWER
            if response is None or response.status >= 200 or response.status == 101:
                return response
            await self._browser.stream.send_all(self._head(response))

    async def _splice(self) -> None:
        """Copy bytes both ways on an upgraded connection, until it ends."""

        async def copy(source: Peer, sink: Peer) -> None:
            with contextlib.suppress(*CONNECTION_ERRORS):
                await source.send_until_closed(sink)
                finished.add(source)
                if sink not in finished:
                    await _wait_until_silent(sink)
            nursery.cancel_scope.cancel()

        finished: set[Peer] = set()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(copy, self._browser, self._server)
            nursery.start_soon(copy, self._server, self._browser)


async def _wait_until_silent(peer: Peer) -> None:
    """Return once the peer has sent nothing for a whole HALF_CLOSED_TIMEOUT."""
    received = None
    while received != peer.received:
        received = peer.received
        await trio.sleep(HALF_CLOSED_TIMEOUT)
