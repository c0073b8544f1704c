"""What a server's reply says about a direct link to it. No I/O.

Any server may send these bytes, so every pattern here has a bounded reach.
"""

import contextlib
import html
import re
import zlib
from collections.abc import Iterator, Mapping
from typing import Self
from urllib.parse import urljoin

import attrs

REFUSAL_STATUSES = (400, 403, 421)
START = 32 * 1024  # A refusal or a boot screen says what it is within this many bytes.
SHORT_TEXT = 300
MAX_MARKUP = 512 * 1024
MAX_MATCHES = 1000

_TEXT_TYPE = re.compile(r"^$|^text/(?!event-stream)|script|json|html")
_REFUSAL = re.compile(
    rb"\b(?:invalid|blocked|disallowed|untrusted|unknown|forbidden|bad)[ _]?(?:http_)?host"
    rb"|\bhost\b[^\n]{0,300}? not (?:allowed|trusted|permitted)|blocked request",
    re.IGNORECASE,
)
_BOOTING = re.compile(
    rb"\b(?:(?:re)?(?:start|load|build)ing|compiling|bundling|booting|please wait)\b", re.IGNORECASE
)
_RELOADS = re.compile(rb"http-equiv=.?refresh|location\.reload\(", re.IGNORECASE)
_SCRIPT_OR_LINK = re.compile(rb"<script|<a\s", re.IGNORECASE)
_UNSEEN = re.compile(rb"<(script|style|svg)\b.*?(?:</\1>|\Z)|<[^>]*>?", re.IGNORECASE | re.DOTALL)
_TAG = re.compile(rb"<(script|link|base)\s([^<>]{1,2000})>", re.IGNORECASE)
_ATTRIBUTE = re.compile(rb"""(?<![\w-])([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")
_IMPORT = re.compile(rb"""(?:from|import)\s?\(?["'](\.{0,2}/[^"'\s]{1,500})["']""")
_LOOPBACK_URL = re.compile(
    rb"""[/"'`](?:[\w.-]{1,64}\.)?(?:localhost\.?|127(?:\.\d{1,3}){3}|0\.0\.0\.0|\[::1?\]):(\d{1,5})\b""",
    re.IGNORECASE,
)
# What may stand before ":PORT" at the end of an expression: `${host}:80`, host + ":80".
_COMPUTED_END = re.compile(rb"""(?:\}|(?:\+ ?|hostname, ?)["'`])\Z""")
_VITE_SOCKET_ON_LOOPBACK = re.compile(rb'socketHost = `\$\{"(?:localhost|127\.0\.0\.1)"')


@attrs.frozen(kw_only=True)
class Reply:
    """The answer to one GET. With no answer there is no status."""

    url: str
    status: int | None = None
    headers: Mapping[str, str] = attrs.field(factory=dict)  # By lower-case name.
    body: bytes = b""

    def with_body(self, body: bytes, limit: int) -> Self:
        """Add the body, inflated: some servers compress what they were asked not to."""
        if self.headers.get("content-encoding") in ("gzip", "deflate"):
            with contextlib.suppress(zlib.error):
                body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, limit)
        return attrs.evolve(self, body=body[:limit])

    @property
    def redirect(self) -> str | None:
        """The absolute URL that it sends the browser to."""
        if self.status in (301, 302, 303, 307, 308) and "location" in self.headers:
            return _resolve(self.url, self.headers["location"])
        return None

    @property
    def is_ok(self) -> bool:
        return self.status is not None and self.status < 300

    @property
    def is_failure(self) -> bool:
        return self.status is None or self.status >= 500

    @property
    def is_text(self) -> bool:
        return bool(_TEXT_TYPE.search(self._type))

    @property
    def is_html(self) -> bool:
        """Whether it has markup. Many servers label a bare sentence as HTML."""
        return ("html" in self._type or not self._type) and b"<" in self.body[:START]

    @property
    def is_sentence(self) -> bool:
        """Whether the body is a few words, and neither markup nor JSON."""
        text = self.body[:START].strip()
        return 0 < len(text) < SHORT_TEXT and text[:1] not in b'{["' and b"<" not in text

    @property
    def words_a_refusal(self) -> bool:
        return bool(_REFUSAL.search(self.body, 0, START))

    @property
    def _type(self) -> str:
        return self.headers.get("content-type", "").lower()


def may_be_refusal(reply: Reply) -> bool:
    """Whether it is worth asking for the same thing as localhost, to compare."""
    return not reply.is_ok or reply.is_sentence or reply.words_a_refusal


def is_plain_refusal(named: Reply, local: Reply) -> bool:
    """Whether the reply under a host name says that it is refused, and localhost's does not."""
    if local.status is None:
        return False
    by_status = named.status in REFUSAL_STATUSES and local.status not in REFUSAL_STATUSES
    return by_status or (named.words_a_refusal and not local.words_a_refusal)


def is_worse(named: Reply, local: Reply) -> bool:
    """Whether localhost got something that the host name did not."""
    if named.is_ok:
        return named.is_sentence and local.is_ok and local.is_html
    return local.is_ok or (named.is_failure and not local.is_failure)


def is_booting(reply: Reply) -> bool:
    """Whether it is a screen that stands in for the app while that starts.

    An app's own shell may say "Loading" too, but it has scripts and does not reload itself.
    A small finished page has links.
    """
    if "retry-after" in reply.headers:
        return True
    if not (reply.is_html or reply.is_sentence):
        return False
    start = reply.body[:START]
    text = b" ".join(_UNSEEN.sub(b" ", start).split())
    if len(text) > SHORT_TEXT or not _BOOTING.search(text):
        return False
    reloads = "refresh" in reply.headers or _RELOADS.search(start)
    return bool(reloads) or not _SCRIPT_OR_LINK.search(start)


def is_next(reply: Reply) -> bool:
    headers = reply.headers
    return "Next.js" in headers.get("x-powered-by", "") or "next-router" in headers.get("vary", "")


def assets_of(page: Reply) -> list[str]:
    """The absolute URLs of a page's style sheets and scripts, in the order that it names them."""
    base, urls = page.url, []
    for tag, text in _TAG.findall(page.body, 0, MAX_MARKUP)[:MAX_MATCHES]:
        given = {name.lower(): b"".join(value) for name, *value in _ATTRIBUTE.findall(text)}
        link = html.unescape(given.get(b"src", given.get(b"href", b"")).decode(errors="replace"))
        if not link or not (url := _resolve(base, link)):
            continue
        if tag.lower() == b"base":
            base = url
        elif tag.lower() == b"script" or given.get(b"rel") in (b"stylesheet", b"modulepreload"):
            urls.append(url)
    return list(dict.fromkeys([*urls, *imports_of(attrs.evolve(page, url=base))]))


def imports_of(reply: Reply) -> list[str]:
    """The absolute URLs of the project's own modules that a script or a page imports."""
    paths = (path.decode(errors="replace") for path in _IMPORT.findall(reply.body, 0, MAX_MARKUP))
    own = [path for path in paths if "/node_modules/" not in path][:MAX_MATCHES]
    return [url for path in own if (url := _resolve(reply.url, path))]


def port_on_loopback(reply: Reply, own_port: int) -> int | None:
    """A port to which it sends the browser at a loopback address, or whose URL there it mentions.

    Any port counts, because the server that the page wants there may start later.
    """
    if reply.url.endswith("/@vite/client"):
        # It always mentions its own, for messages and as a fallback.
        return own_port if _VITE_SOCKET_ON_LOOPBACK.search(reply.body) else None
    mention = _LOOPBACK_URL.search(reply.redirect.encode() if reply.redirect else reply.body)
    return int(mention[1]) if mention else None


def names_on_host(reply: Reply, port: int, name: str) -> bool:
    """Whether it mentions this port at the page's own host name, written out or computed."""
    return any(
        before.endswith(name.encode()) or _COMPUTED_END.search(before)
        for before in _before_port(reply, port)
    )


def _before_port(reply: Reply, port: int) -> Iterator[bytes]:
    """The text before each `:PORT`, in the redirect if it is one, and otherwise in the body."""
    text = reply.redirect.encode() if reply.redirect else reply.body
    mentions = re.finditer(rb":%d(?![0-9])" % port, text)
    for _, mention in zip(range(MAX_MATCHES), mentions, strict=False):
        yield text[max(mention.start() - 256, 0) : mention.start()]


def _resolve(base: str, link: str) -> str | None:
    try:
        return urljoin(base, link.strip())
    except ValueError:
        return None
