"""Finding certain tags in HTML as it streams past, and leaving all else byte for byte. No I/O.

A parser would hold back the stream and write the page anew, which breaks hydration.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

# A tag or an inline module that is longer than this passes as it is.
MAX_HELD = 256 * 1024
# Those that load something or set a policy.
TAGS = b"audio|base|embed|frame|iframe|img|input|link|meta|object|script|source|track|video"
RAW_TEXT = b"iframe|noembed|noframes|noscript|script|style|textarea|title|xmp"

ATTRIBUTES = rb"""(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+'|(?!["'])[^\s>]*+))*+"""
_NOTABLE = rb"(?:%s|%s)[\s/>]" % (TAGS, RAW_TEXT)
# All that is complete and of no interest, in one match, so that Python sees few tokens.
_PLAIN = re.compile(
    rb"(?:[^<]++|<(?!%s)/?[a-z]%s>|<(?=[^a-z!/]|/[^a-z]|![^-]|!-[^-]))*+" % (_NOTABLE, ATTRIBUTES),
    re.IGNORECASE,
)
_START_TAG = re.compile(rb"<([a-z]++)%s>" % ATTRIBUTES, re.IGNORECASE)
_ATTRIBUTE = re.compile(rb"""([^\s/>=]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]*+))?""")
_ENDS = {name: re.compile(rb"</%s[\s/>]" % name, re.IGNORECASE) for name in RAW_TEXT.split(b"|")}
_END_OF_COMMENT = re.compile(rb"--!?>")
_LONGEST_END = len(b"</noframes>")


class Attribute(NamedTuple):
    """One attribute as it was written."""

    written: bytes  # Its value with any quotes. Entities are not decoded.
    start: int  # Where its name begins in the tag's text.

    @property
    def value(self) -> bytes:
        return self.written[1:-1] if self.written[:1] in (b'"', b"'") else self.written


class Tag(NamedTuple):
    """A start tag. An inline module or import map has its text in `content`."""

    name: bytes  # In lower case.
    text: bytes
    content: bytes = b""

    def attributes(self) -> dict[bytes, Attribute]:
        """Each attribute by its name in lower case. Of two with one name, the first counts."""
        found: dict[bytes, Attribute] = {}
        for match in _ATTRIBUTE.finditer(self.text, len(self.name) + 1):
            found.setdefault(match[1].lower(), Attribute(match[2] or b"", match.start()))
        return found

    def value(self, name: bytes) -> bytes:
        attribute = self.attributes().get(name)
        return attribute.value.strip() if attribute else b""


class Scanner:
    """Splits one document into notable tags and the bytes between them."""

    def __init__(self) -> None:
        self._held = b""
        self._until: re.Pattern[bytes] | None = None  # The end of the comment or raw text.

    def feed(self, data: bytes) -> Iterator[bytes | Tag]:
        """Take the next bytes, and yield all that can be told apart so far."""
        data, at = self._held + data, 0
        while at < len(data):
            piece, end = self._skip_text(data, at) if self._until else self._next(data, at)
            if piece is None:
                break
            yield piece
            at = end
        self._held = data[at:]
        if len(self._held) > MAX_HELD:
            yield self.finish()

    def finish(self) -> bytes:
        """Return what was held back."""
        held, self._held = self._held, b""
        return held

    def _skip_text(self, data: bytes, at: int) -> tuple[bytes | None, int]:
        """Pass a comment or raw text, up to its end or to what may be the start of that."""
        assert self._until is not None
        if end := self._until.search(data, at):
            self._until = None
            return data[at : end.start()], end.start()
        marker = b"-" if self._until is _END_OF_COMMENT else b"<"
        partial = data.find(marker, max(at, len(data) - _LONGEST_END))
        safe = len(data) if partial < 0 else partial
        return data[at:safe] or None, safe

    def _next(self, data: bytes, at: int) -> tuple[bytes | Tag | None, int]:
        """Take the next piece and say where it ends. It is None if more bytes are needed."""
        plain = _PLAIN.match(data, at)
        if plain and plain.end() > at:
            return plain[0], plain.end()
        if data.startswith(b"<!--", at):
            self._until = _END_OF_COMMENT
            return b"<!", at + 2  # Its own dashes may end it, as in "<!-->".
        if not (start := _START_TAG.match(data, at)):
            return None, at
        tag = Tag(start[1].lower(), start[0])
        until = _ENDS.get(tag.name)
        if until and tag.name == b"script" and tag.value(b"type") in (b"module", b"importmap"):
            if end := until.search(data, start.end()):
                return tag._replace(content=data[start.end() : end.start()]), end.start()
            if len(data) - at <= MAX_HELD:
                return None, at
        self._until = until
        return tag, start.end()
