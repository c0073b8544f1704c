"""Adding the overlay's script to an HTML document as it streams past. No I/O."""

import html
import re
import secrets
import zlib
from collections.abc import Iterator

from crook.relay.messages import Field, Malformed, Request, Response, field
from crook.relay.overlay import PREFIX

# At most this much of a page is held back, to find a policy in a <meta> of its head.
MAX_HELD = 64 * 1024
PIECE = 256 * 1024
# Dropped from the request, so that the server sends the whole page, uncompressed.
DROPPED_REQUEST_HEADERS = (b"accept-encoding", b"if-none-match", b"if-modified-since")
# Dropped from the response, because they describe the page as it was.
DROPPED_RESPONSE_HEADERS = (
    *(b"content-length", b"content-encoding", b"transfer-encoding", b"etag", b"last-modified"),
    *(b"cache-control", b"expires"),
)
_END_OF_HTML_HEAD = re.compile(rb"</head\s*>|<body[\s>]", re.IGNORECASE)
# What the script goes after. Before the doctype it would put the page in quirks mode.
_PREAMBLE = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<!--.*?-->|<\?.*?>|<!doctype[^>]*>"
    rb"|<(?:html|head)(?:\s[^>]*)?>|<meta\s+charset[^>]*>)*",
    re.IGNORECASE | re.DOTALL,
)
_META_POLICY = re.compile(rb"<meta\s[^>]*content-security-policy[^>]*>", re.IGNORECASE)
_CONTENT = re.compile(rb"""(\scontent\s*=\s*)(?:"([^"]*)"|'([^']*)')""", re.IGNORECASE)


def wants_document(request: Request) -> bool:
    """Whether the request looks like a browser's navigation to a page.

    One with no Sec-Fetch-Dest counts, because browsers send that only to secure origins.
    """
    is_navigation = request.value(b"sec-fetch-dest") in (b"", b"document")
    is_plain = (
        request.version == b"HTTP/1.1" and request.method != b"HEAD" and not request.is_upgrade
    )
    return is_navigation and is_plain and b"text/html" in request.value(b"accept")


def is_document(response: Response) -> bool:
    """Whether the response is a whole HTML page that the script can be added to."""
    kind = response.value(b"content-type").lower()
    return (
        kind.startswith(b"text/html")
        and b"utf-16" not in kind
        and response.body != 0
        and response.status != 206
        and not response.value(b"content-disposition").lower().startswith(b"attachment")
        and response.words(b"content-encoding") in ([], [b"identity"], [b"gzip"], [b"deflate"])
    )


def relax_policy(policy: str, origin: str, nonce: str) -> str:
    """Widen a Content-Security-Policy just enough for the overlay.

    It may then load, and reach crook's paths and the page's source maps.
    """
    directives: dict[str, list[str]] = {}
    for name, *sources in filter(None, map(str.split, policy.split(";"))):
        directives.setdefault(name.lower(), sources)
    script = "script-src-elem" if "script-src-elem" in directives else "script-src"
    for name, wanted in ((script, f"{origin}{PREFIX.decode()}"), ("connect-src", "'self'")):
        if (given := directives.get(name, directives.get("default-src"))) is not None:
            # Use a nonce only if needed: any nonce turns the page's own 'unsafe-inline' off.
            by_nonce = name == script and "'strict-dynamic'" in given
            kept = [source for source in given if source != "'none'"]
            directives[name] = [*kept, f"'nonce-{nonce}'" if by_nonce else wanted]
    return "; ".join(" ".join([name, *sources]) for name, sources in directives.items())


class Injector:
    """Rewrites one HTML response: adds the script, and widens the page's policies to allow it."""

    def __init__(self, response: Response, origin: bytes) -> None:
        self._origin = origin.decode("latin-1")
        self._nonce = secrets.token_hex(16)
        self._held: bytes | None = b""
        # We ask for no compression, but some servers compress anyway. 47 takes gzip and zlib.
        is_compressed = response.words(b"content-encoding") in ([b"gzip"], [b"deflate"])
        self._inflate = zlib.decompressobj(47) if is_compressed else None

    def fields(self, fields: list[Field]) -> list[Field]:
        """Return the headers for the rewritten response."""
        kept = [
            f._replace(value=self._relax(f.value)) if f.key == b"content-security-policy" else f
            for f in fields
            if f.key not in DROPPED_RESPONSE_HEADERS
        ]
        # Forbid caching, so that the browser never shows this copy in an ordinary preview.
        return [
            *kept,
            field(b"Cache-Control", b"no-store"),
            field(b"Transfer-Encoding", b"chunked"),
        ]

    def feed(self, data: bytes) -> Iterator[bytes]:
        """Take the next part of the body, and yield what can be sent so far."""
        for piece in self._decoded(data):
            if self._held is None:
                yield piece
                continue
            self._held += piece
            if len(self._held) > MAX_HELD or _END_OF_HTML_HEAD.search(self._held):
                yield self.finish()

    def finish(self) -> bytes:
        """Return the held start of the page with the script added, or nothing if that was sent."""
        start, self._held = self._held, None
        if start is None:
            return b""
        start = _META_POLICY.sub(lambda tag: _CONTENT.sub(self._relax_attribute, tag[0]), start)
        preamble = _PREAMBLE.match(start)
        at = preamble.end() if preamble else 0
        source = f"{self._origin}{PREFIX.decode()}overlay.js"
        tag = f'<script src="{source}" nonce="{self._nonce}"></script>'
        return start[:at] + tag.encode("latin-1") + start[at:]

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

    def _relax(self, policies: bytes) -> bytes:
        """Widen each policy in a header's value."""
        each = policies.decode("latin-1").split(",")
        return ", ".join(relax_policy(one, self._origin, self._nonce) for one in each).encode(
            "latin-1"
        )

    def _relax_attribute(self, match: re.Match[bytes]) -> bytes:
        """Widen the policy in the `content` attribute of a <meta>."""
        policy = html.unescape((match[2] or match[3] or b"").decode("latin-1"))
        written = html.escape(relax_policy(policy, self._origin, self._nonce))
        return b'%s"%s"' % (match[1], written.encode("latin-1", "xmlcharrefreplace"))
