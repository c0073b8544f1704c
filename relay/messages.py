"""The heads and the framing of HTTP/1 messages. No I/O.

The relay forwards bodies as the bytes that they came in, so it needs to know only where each
message ends. Decoding and re-encoding them through h11 more than halves its speed.
"""

import enum
import re
from collections.abc import Iterable
from typing import NamedTuple

MAX_HEAD = 128 * 1024
MAX_CHUNK_LINE = 16 * 1024
_TOKEN = rb"[!#$%&'*+.^_`|~0-9A-Za-z-]+"
_REQUEST_LINE = re.compile(rb"(%s) (/[\x21-\x7e\x80-\xff]*|\*) (HTTP/1\.[01])" % _TOKEN)
_STATUS_LINE = re.compile(rb"(HTTP/1\.[01]) +([1-9][0-9][0-9])(?: [^\r\0]*)?")
_FIELD = re.compile(rb"(%s):([^\r\0]*)" % _TOKEN)
_CHUNK_SIZE = re.compile(rb"([0-9A-Fa-f]{1,15})[ \t]*(?:;[^\r\n]*)?\r\n")
END_OF_HEAD = re.compile(rb"\n\r?\n")


class Malformed(Exception):
    """A message is not valid HTTP/1. Its text is one sentence for the user."""


class Field(NamedTuple):
    """One header."""

    key: bytes  # The name in lower case.
    name: bytes
    value: bytes


def field(name: bytes, value: bytes) -> Field:
    return Field(name.lower(), name, value)


class Framing(enum.Enum):
    """How a body ends, when no Content-Length says."""

    CHUNKED = enum.auto()
    UNTIL_CLOSE = enum.auto()


class Head:
    """The version and the headers of a message. Look-ups take names in lower case."""

    def __init__(self, version: bytes, fields: list[Field]) -> None:
        self.version = version
        self.fields = fields
        self._values: dict[bytes, list[bytes]] = {}
        for key, _, value in fields:
            self._values.setdefault(key, []).append(value)

    def values(self, key: bytes) -> list[bytes]:
        return self._values.get(key, [])

    def value(self, key: bytes) -> bytes:
        """Return all the values of a header, joined by commas."""
        return b", ".join(self.values(key))

    def words(self, key: bytes) -> list[bytes]:
        """Return the items of a comma-separated header, in lower case."""
        value = self.value(key)
        return [word.strip() for word in value.lower().split(b",")] if value else []

    @property
    def keeps_alive(self) -> bool:
        options = self.words(b"connection")
        return b"close" not in options and (self.version == b"HTTP/1.1" or b"keep-alive" in options)

    def declared_length(self) -> int | None:
        """Return the Content-Length, or None if there is none. Raises Malformed."""
        lengths = set(self.words(b"content-length"))
        if not self.values(b"content-length"):
            return None
        if len(lengths) != 1 or not (length := lengths.pop()).isdigit() or len(length) > 18:
            raise Malformed("The Content-Length is not one number.")
        return int(length)


class Request(Head):
    """A request's head. `body` is its body's length or framing. Raises Malformed."""

    def __init__(self, block: bytes) -> None:
        first, *lines = _lines(block)
        if not (match := _REQUEST_LINE.fullmatch(first)):
            raise Malformed("This is not an HTTP/1 request.")
        super().__init__(match[3], _fields(lines))
        self.method, self.target = match[1], match[2]
        self.is_upgrade = bool(self.values(b"upgrade"))
        # A length that the server might read differently would let a second request ride along.
        length = self.declared_length()
        self.body: int | Framing = length or 0
        if self.values(b"transfer-encoding"):
            if self.words(b"transfer-encoding") != [b"chunked"] or length is not None:
                raise Malformed("The request's length is ambiguous.")
            self.body = Framing.CHUNKED
        if len(self.values(b"host")) != 1:
            raise Malformed("A request needs one Host header.")


class Response(Head):
    """The head of a response to `method`. `body` is as in Request. Raises Malformed."""

    def __init__(self, block: bytes, method: bytes) -> None:
        self.first_line, *lines = _lines(block)
        if not (match := _STATUS_LINE.fullmatch(self.first_line)):
            raise Malformed("The server's answer is not HTTP/1.")
        super().__init__(match[1], _fields(lines))
        self.status = int(match[2])
        self.body: int | Framing
        if method == b"HEAD" or self.status < 200 or self.status in (204, 304):
            self.body = 0
        elif codings := self.words(b"transfer-encoding"):
            self.body = Framing.CHUNKED if codings[-1] == b"chunked" else Framing.UNTIL_CLOSE
        else:
            length = self.declared_length()
            self.body = Framing.UNTIL_CLOSE if length is None else length


def _lines(block: bytes) -> list[bytes]:
    return block.replace(b"\r\n", b"\n").strip(b"\n").split(b"\n")


def _fields(lines: list[bytes]) -> list[Field]:
    fields: list[Field] = []
    for line in lines:
        if line[:1] in b" \t" and fields:  # An old way to continue a value.
            previous = fields.pop()
            line = b"%s:%s %s" % (previous.name, previous.value, line.lstrip(b" \t"))
        if not (match := _FIELD.fullmatch(line)):
            raise Malformed("A header is malformed.")
        fields.append(Field(match[1].lower(), match[1], match[2].strip(b" \t")))
    return fields


def serialise(first_line: bytes, fields: Iterable[Field]) -> bytes:
    return b"\r\n".join([first_line, *[b"%s: %s" % (n, v) for _, n, v in fields], b"", b""])


class BodyEnd:
    """Finds where one body ends, in bytes that arrive in any pieces."""

    def __init__(self, framing: int | Framing) -> None:
        self.framing = framing
        self.reached = framing == 0
        self._remaining = framing if isinstance(framing, int) else 0
        self._line = b""
        self._expecting = "size"

    def consume(self, data: bytes, content: bytearray | None = None) -> int:
        """Return how many of these bytes belong to the body. `content` gets them unframed."""
        if self.framing is Framing.UNTIL_CLOSE:
            if content is not None:
                content += data
            return len(data)
        at = 0
        while at < len(data) and not self.reached:
            if self._remaining:
                taken = min(self._remaining, len(data) - at)
                if content is not None:
                    content += data[at : at + taken]
                self._remaining -= taken
                at += taken
                self.reached = not self._remaining and self.framing is not Framing.CHUNKED
                continue
            end = data.find(b"\n", at) + 1 or len(data)
            self._line += data[at:end]
            at = end
            if len(self._line) > MAX_CHUNK_LINE:
                raise Malformed("A chunk's header is too long.")
            if self._line.endswith(b"\n"):
                line, self._line = self._line, b""
                self._take_line(line)
        return at

    def _take_line(self, line: bytes) -> None:
        """Act on one whole line of a chunked body's framing."""
        if self._expecting == "trailer" and line.endswith(b"\r\n"):
            self.reached = line == b"\r\n"
        elif self._expecting == "end of chunk" and line == b"\r\n":
            self._expecting = "size"
        elif self._expecting == "size" and (match := _CHUNK_SIZE.fullmatch(line)):
            self._remaining = int(match[1], 16)
            self._expecting = "end of chunk" if self._remaining else "trailer"
        else:
            raise Malformed("A chunked body is malformed.")
