"""Adding crook's scripts to a page, and rewriting its tags, as it streams past. No I/O."""

import html
import json
import re
import secrets
import zlib
from collections.abc import Iterable, Iterator
from typing import Protocol

from crook.relay import own_paths, rewriting
from crook.relay.endpoints import Endpoints
from crook.relay.markup import ATTRIBUTES, Scanner, Tag
from crook.relay.messages import Field, Malformed, Response, field
from crook.relay.overlay import PREFIX
from crook.relay.policy import fit_policies

MAX_PREAMBLE = 64 * 1024
MAX_PORTS_IN_PAGE = 8  # The script asks for the rest.
PIECE = 64 * 1024
# Dropped from the request, so that the server sends the whole page, uncompressed.
DROPPED_REQUEST_HEADERS = (b"accept-encoding", b"if-none-match", b"if-modified-since")
# Dropped from the response, because they describe the page as it was.
DROPPED_RESPONSE_HEADERS = (
    *(b"content-length", b"content-encoding", b"transfer-encoding", b"etag", b"last-modified"),
    *(b"cache-control", b"expires"),
)
POLICY_HEADERS = (b"content-security-policy", b"content-security-policy-report-only")
# What the scripts go after. Before the doctype they would put the page in quirks mode.
_PREAMBLE = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<!--.*?-->|<\?[^>]*>|<!doctype[^>]*>"
    rb"|<(?:html|head)(?=[\s>])%s>|<meta\s[^>]*charset[^>]*>)*+" % ATTRIBUTES,
    re.IGNORECASE | re.DOTALL,
)
# What may yet turn out to be more of the preamble.
_UNFINISHED = re.compile(rb"\xef\xbb?|<!--.*|<[^>]*|<(?:html|head)\s.*|", re.IGNORECASE | re.DOTALL)


class Rewriter(Protocol):
    """Makes the body that the browser gets in place of one response's."""

    def fields(self) -> list[Field]:
        """Return the headers for the rewritten response."""

    def feed(self, data: bytes) -> Iterator[bytes]:
        """Take the next part of the body, and yield what can be sent so far."""

    def finish(self) -> bytes:
        """Return all that was still held back."""


def rewritten_fields(fields: Iterable[Field], cache_control: bytes) -> list[Field]:
    """Return the headers for a response whose body is made anew, and sent in chunks."""
    return [
        *(f for f in fields if f.key not in DROPPED_RESPONSE_HEADERS),
        field(b"Cache-Control", cache_control),
        field(b"Transfer-Encoding", b"chunked"),
    ]


def is_document(response: Response) -> bool:
    """Whether the response is a whole HTML page that scripts can be added to."""
    kind = response.value(b"content-type").lower()
    return (
        kind.startswith(b"text/html")
        and b"utf-16" not in kind
        and response.body != 0
        and response.status != 206
        and not response.value(b"content-disposition").lower().startswith(b"attachment")
        and response.words(b"content-encoding") in ([], [b"identity"], [b"gzip"], [b"deflate"])
    )


class Injector:
    """Rewrites one HTML response. It holds back no more than the tag that is still arriving."""

    def __init__(self, response: Response, endpoints: Endpoints, *, overlay: bool) -> None:
        self._response = response
        self._endpoints = endpoints
        self._overlay = overlay
        self._nonce = secrets.token_hex(16)
        self._start: bytes | None = b""  # None once the scripts have been sent.
        self._scanner = Scanner()
        # We ask for no compression, but some servers compress anyway. 47 takes gzip and zlib.
        is_compressed = response.words(b"content-encoding") in ([b"gzip"], [b"deflate"])
        self._inflate = zlib.decompressobj(47) if is_compressed else None

    def fields(self) -> list[Field]:
        kept = [
            f._replace(value=self._fit(f.value.decode("latin-1")).encode("latin-1"))
            if f.key in POLICY_HEADERS
            else f
            for f in self._response.fields
        ]
        # The copy names ports that may change, and one with the overlay is for this visit alone.
        unstored = self._overlay or b"no-store" in self._response.words(b"cache-control")
        return rewritten_fields(kept, b"no-store" if unstored else b"private, no-cache")

    def feed(self, data: bytes) -> Iterator[bytes]:
        for piece in self._decoded(data):
            if self._start is None:
                yield self._rewrite(piece)
                continue
            self._start += piece
            unfinished = _UNFINISHED.fullmatch(self._start, _end_of_preamble(self._start))
            if not unfinished or len(self._start) > MAX_PREAMBLE:
                yield self._release_start()

    def finish(self) -> bytes:
        return self._release_start() + self._scanner.finish()

    def _release_start(self) -> bytes:
        """Return the start of the page with the scripts added, or nothing if that was sent."""
        start, self._start = self._start, None
        if start is None:
            return b""
        if start.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16, in which no tag is found.
            return start
        at = _end_of_preamble(start)
        return start[:at] + self._scripts() + self._rewrite(start[at:])

    def _scripts(self) -> bytes:
        endpoints, tags = self._endpoints, []
        if endpoints.siblings is not None:
            relays = endpoints.open_relays()[:MAX_PORTS_IN_PAGE]
            ports = json.dumps([own_paths.describe(relay, endpoints) for relay in relays])
            facts = f" data-ports='{html.escape(ports, False)}'"
            if self._response.values(b"content-security-policy"):
                facts += " data-policy"
            tags.append((own_paths.PAGE_SCRIPT_URL, facts))
        if self._overlay:
            tags.append((PREFIX + b"overlay.js", ""))
        return b"".join(
            b'<script src="%s%s" nonce="%s"%s></script>'
            % (endpoints.origin, path, self._nonce.encode(), more.encode())
            for path, more in tags
        )

    def _rewrite(self, data: bytes) -> bytes:
        return b"".join(
            rewriting.rewrite(piece, self._endpoints, self._nonce, self._fit)
            if isinstance(piece, Tag)
            else piece
            for piece in self._scanner.feed(data)
        )

    def _fit(self, policies: str) -> str:
        return fit_policies(policies, self._endpoints, self._nonce, overlay=self._overlay)

    def _decoded(self, data: bytes) -> Iterator[bytes]:
        """Decompress in pieces of bounded size, if the body is compressed."""
        if self._inflate is None:
            yield data
            return
        try:
            while piece := self._inflate.decompress(data, PIECE):
                yield piece
                data = self._inflate.unconsumed_tail
        except zlib.error:
            raise Malformed("The page's compression is broken.") from None


def _end_of_preamble(start: bytes) -> int:
    return preamble.end() if (preamble := _PREAMBLE.match(start)) else 0
