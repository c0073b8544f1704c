"""One side of a relayed connection."""

import select

import trio

from crook.relay.accepting import stop_sending
from crook.relay.messages import END_OF_HEAD, MAX_HEAD, BodyEnd, Framing, Malformed

HEAD_READ = 64 * 1024
BODY_READ = 512 * 1024


class HeadTooLarge(Malformed):
    """A head is over MAX_HEAD, counting its first line and its blank line."""


class CutShort(Exception):
    """The connection ended in the middle of a message."""


class Peer:
    """A stream, and the bytes that were read from it but not yet used."""

    def __init__(self, stream: trio.abc.Stream) -> None:
        self.stream = stream
        self.unread = b""
        self.received = 0

    async def read_head(self) -> bytes | None:
        """Read the next head. Return None if the connection ends before one begins."""
        searched = 0
        while not (end := END_OF_HEAD.search(self.unread, searched)):
            searched = max(0, len(self.unread) - 2)
            if len(self.unread) >= MAX_HEAD:
                break
            if not await self.read_ahead():
                if self.unread.strip():
                    raise CutShort
                return None
        if end is None or end.end() > MAX_HEAD:
            raise HeadTooLarge(f"The headers are over {MAX_HEAD // 1024} KB.")
        head, self.unread = self.unread[: end.end()], self.unread[end.end() :]
        return head

    async def read_ahead(self) -> bool:
        """Read once more into `unread`. Return False at the end of the stream."""
        data = await self._receive(HEAD_READ)
        self.unread += data
        return bool(data)

    async def send_body(self, to: "Peer", framing: int | Framing, head: bytes = b"") -> None:
        """Forward one body as it arrives, with its head in the same packet as its first bytes.

        The next piece is read only when the last is sent, so a slow reader slows the sender.
        """
        end = BodyEnd(framing)
        data, self.unread = self.unread, b""
        while True:
            taken = end.consume(data)
            if taken < len(data):
                data, self.unread = data[:taken], data[taken:]
            if head or data:
                await to.stream.send_all(head + data if head else data)
                head = b""
            if end.reached:
                return
            if not (data := await self._receive(BODY_READ)):
                if framing is Framing.UNTIL_CLOSE:
                    return
                raise CutShort

    async def send_until_closed(self, to: "Peer") -> None:
        """Forward everything until this side ends, and then half-close the other."""
        await self.send_body(to, Framing.UNTIL_CLOSE)
        await stop_sending(to.stream)

    def is_reusable(self) -> bool:
        """Whether a kept connection can be used again: its other end has not closed or sent."""
        poll = select.poll()
        poll.register(self._socket(), select.POLLIN)
        return not self.unread and not poll.poll(0)

    def close(self) -> None:
        self._socket().close()

    def _socket(self) -> trio.socket.SocketType:
        stream = self.stream
        transport = stream.transport_stream if isinstance(stream, trio.SSLStream) else stream
        assert isinstance(transport, trio.SocketStream)
        return transport.socket

    async def _receive(self, size: int) -> bytes:
        try:
            data = await self.stream.receive_some(size)
        except trio.BrokenResourceError:  # Callers take that error to mean that a send failed.
            raise CutShort from None
        self.received += len(data)
        return data if isinstance(data, bytes) else bytes(data)


class BodyReader:
    """Iterates over one body as it arrives, without its framing."""

    def __init__(self, peer: Peer, framing: int | Framing) -> None:
        self._peer = peer
        self._end = BodyEnd(framing)

    def __aiter__(self) -> "BodyReader":
        return self

    async def __anext__(self) -> bytes:
        peer, content = self._peer, bytearray()
        if self._end.reached:
            raise StopAsyncIteration
        if not peer.unread and not await peer.read_ahead():
            raise StopAsyncIteration if self._end.framing is Framing.UNTIL_CLOSE else CutShort
        peer.unread = peer.unread[self._end.consume(peer.unread, content) :]
        return bytes(content)
