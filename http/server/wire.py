"""Reading requests and writing replies."""

import trio
from quart import Response, g, request
from quart.wrappers import BaseRequestWebsocket
from werkzeug.exceptions import RequestEntityTooLarge, RequestTimeout

from crook.actors.support.shapes import OMITTED, Omittable, shape
from crook.http.server.codec import encode
from crook.http.server.services import Services
from crook.relay import hosts

MAX_JSON = 1024 * 1024
BODY_DEADLINE = 60.0


class Failure(Exception):
    """Ends a request with this status. Its text is the reply: one sentence."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


class Picture(Response):
    """A reply that is an image."""


@shape
class Ok:
    """It was done."""

    ok: bool = True


@shape
class ErrorReply:
    """A failure as JSON. With `needsConfirm`, ask the user and send `confirm`."""

    error: str
    needsConfirm: Omittable[bool] = OMITTED  # noqa: N815 (Nudge's spelling)


def fails_in_json(path: str) -> bool:
    """Whether this path's failures are an ErrorReply, as its clients expect, and not text."""
    return path.startswith("/review/") or path in ("/herdr", "/branch-info", "/branch-delete")


def plain(status: int, text: str) -> Response:
    """A reply of one line of text."""
    line = " ".join(text.splitlines()).encode(errors="replace") + b"\n"
    return Response(line, status, content_type="text/plain; charset=utf-8")


def reply(value: object, status: int = 200) -> Response:
    """A reply of a shape, as JSON."""
    return Response(encode(value), status, content_type="application/json")


def credential() -> str:
    """The current caller's credential: the admin's, or a device's id."""
    return str(g.credential)


def caller_host(services: Services, call: BaseRequestWebsocket) -> str | None:
    """The host by which the caller can reach this machine, if there is one."""
    identity, site = services.identity, services.bus.tailnet_site()
    own_hosts = (
        identity.public_host,
        site.name if site else "",
        hosts.authority(identity.address, 0),
    )
    return hosts.caller_host(call.headers.get("Host", ""), *own_hosts)


def public_url(services: Services) -> str:
    """Where phones should reach crook, or "" if that is unknown. HTTPS wins: alerts need it."""
    given, site = services.identity.public_url, services.bus.tailnet_site()
    return site.url if site and not given.startswith("https:") else given


async def raw_body(limit: int) -> bytes:
    """Read the request's body, within a limit on its size and a deadline."""
    if (request.content_length or 0) > limit:
        raise RequestEntityTooLarge
    data = bytearray()
    with trio.move_on_after(BODY_DEADLINE):
        async for piece in request.body:  # A chunked body declares no length.
            data += piece
            if len(data) > limit:
                raise RequestEntityTooLarge
        return bytes(data)
    raise RequestTimeout
