"""The paths under /__crook/, which crook answers itself for a person who asked to comment."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

PREFIX = b"/__crook/"
MAX_BODY = 2 * 1024 * 1024


class OverlayRequest(NamedTuple):
    """A request under PREFIX, as the relay hands it to its OverlayHandler."""

    method: bytes
    name: bytes  # What follows the prefix.
    body: bytes
    origin: str  # The relay's.
    credential: str
    tree: str  # The work tree of the relay's server.
    server_origin: str  # The server's own, on localhost.
    page_url: str  # Where that credential's holder has crook's own page.


class OverlayReply(NamedTuple):
    """What an OverlayHandler answers."""

    status: int
    content_type: bytes
    body: bytes


OverlayHandler = Callable[[OverlayRequest], Awaitable[OverlayReply]]
