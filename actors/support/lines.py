"""Reading a stream line by line, with a bound."""

import trio


class LineTooLong(Exception):
    """A line passed the reader's limit."""


class LineReader:
    """Splits a stream into lines of at most `limit` bytes."""

    def __init__(self, stream: trio.abc.ReceiveStream, limit: int) -> None:
        self._stream = stream
        self._limit = limit
        self._buffer = bytearray()

    async def read(self) -> bytes | None:
        """The next line without its newline. None at the end, where half a line is dropped."""
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            if searched > self._limit:
                raise LineTooLong
            chunk = await self._stream.receive_some()
            if not chunk:
                return None
            self._buffer += chunk
        if end > self._limit:
            raise LineTooLong
        line = bytes(self._buffer[:end])
        del self._buffer[: end + 1]
        return line
