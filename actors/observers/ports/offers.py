"""Judging from a server's reply what it has at "/". No I/O."""

import enum
import re

PAGE_TYPES = (b"text/html", b"application/xhtml+xml")
MALFORMED = (400, 405, 501, 505)  # How servers refuse a HEAD that has no Host header.
UPGRADE_REQUIRED = 426
_STATUS = re.compile(rb"HTTP/\S+ +([0-9]{3})")
_TYPE = re.compile(rb"\ncontent-type:[ \t]*([^;\s]+)")


class Offer(enum.Enum):
    """What a server has for a person who opens it."""

    PAGE = enum.auto()
    API = enum.auto()  # Data, or nothing at all.
    SOCKETS = enum.auto()  # It takes WebSockets only.
    UNKNOWN = enum.auto()
    MAYBE_SOCKETS = enum.auto()  # A WebSocket library refused the probe. It may serve a page too.

    @property
    def is_known(self) -> bool:
        return self not in (Offer.UNKNOWN, Offer.MAYBE_SOCKETS)


def _parse(reply: bytes) -> tuple[int, bytes, bytes]:
    """The status or else 0, the media type, and the whole head in lower case."""
    head = reply.partition(b"\r\n\r\n")[0].lower()
    status, media = _STATUS.match(reply), _TYPE.search(head)
    return int(status[1]) if status else 0, media[1] if media else b"", head


def judge_probe(reply: bytes) -> Offer:
    """What the reply to a HEAD with no Host header shows. An error may be due to either."""
    status, media, _ = _parse(reply)
    if status in MALFORMED:
        return Offer.MAYBE_SOCKETS if b"websocket" in reply.lower() else Offer.UNKNOWN
    if 200 <= status < 300 or status == UPGRADE_REQUIRED or (status == 404 and b"json" in media):
        return judge_page(reply) if media or status == UPGRADE_REQUIRED else Offer.UNKNOWN
    return Offer.UNKNOWN


def judge_page(reply: bytes) -> Offer:
    """What the reply to a browser's `GET /` shows.

    A server error shows nothing, because servers give those while they boot.
    """
    status, media, head = _parse(reply)
    # Go's and Tornado's socket servers answer 400, and say why.
    if status == UPGRADE_REQUIRED or (
        status == 400 and media not in PAGE_TYPES and b"websocket" in reply.lower()
    ):
        return Offer.SOCKETS
    if not 200 <= status < 500:
        return Offer.UNKNOWN
    if status in (204, 404, 405, 410):
        return Offer.API
    leads_to_a_page = 300 <= status < 400 or b"\nwww-authenticate: basic" in head
    # With no type, a browser guesses from the body.
    return Offer.PAGE if leads_to_a_page or media in (*PAGE_TYPES, b"") else Offer.API
