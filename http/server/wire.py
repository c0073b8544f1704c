"""Reading requests and writing replies."""

import json
import math
from typing import Any, Self

import trio
from quart import Response, g, request
from quart.wrappers import BaseRequestWebsocket
from werkzeug.exceptions import RequestEntityTooLarge, RequestTimeout

from crook.actors.support.json_objects import Json
from crook.actors.support.shapes import OMITTED, Omittable, shape
from crook.http.server.codec import encode
from crook.http.server.services import Services
from crook.relay import hosts

MAX_JSON = 1024 * 1024
BODY_DEADLINE = 60.0
# gothalo answers most routes under any method, and scripts rely on that.
ANY_METHOD = ["GET", "POST", "PUT", "PATCH", "DELETE"]


def dumps(value: object) -> str:
    return encode(value).decode()


class Failure(Exception):
    """Its text is the reply: one sentence."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


@shape
class Ok:
    """It was done."""

    ok: bool = True


@shape
class ErrorReply:
    """A failure under /herdr or /review/. With `needsConfirm`, ask the user and send `confirm`."""

    error: str
    needsConfirm: Omittable[bool] = OMITTED  # noqa: N815 (Nudge's spelling)


def fails_in_json(path: str) -> bool:
    """Whether this path's failures are an ErrorReply, as its clients expect, and not text."""
    return path.startswith("/review/") or path == "/herdr"


def plain(status: int, text: str) -> Response:
    line = " ".join(text.splitlines()).encode(errors="replace") + b"\n"
    return Response(line, status, content_type="text/plain; charset=utf-8")


def reply(value: object, status: int = 200) -> Response:
    return Response(encode(value), status, content_type="application/json")


def credential() -> str:
    return str(g.credential)


def caller_host(services: Services, call: BaseRequestWebsocket) -> str | None:
    return hosts.caller_host(call.headers.get("Host", ""), *services.identity.own_hosts)


def argument(call: BaseRequestWebsocket, name: str) -> str:
    if value := call.args.get(name):
        return value
    raise Failure(400, f"The query needs {name}=.")


def flag(name: str) -> bool:
    return request.args.get(name, "").lower() in ("1", "true")


def number(name: str, default: float) -> float:
    text = request.args.get(name)
    try:
        value = float(text) if text else default
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise Failure(400, f"{name} must be a number.")
    return value


async def raw_body(limit: int) -> bytes:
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


class Body:
    """A JSON object, whatever the Content-Type says. Unknown fields are ignored."""

    def __init__(self, values: Json) -> None:
        self.values = values

    @classmethod
    async def read(cls, limit: int = MAX_JSON) -> Self:
        try:
            values = json.loads(await raw_body(limit))
            # Half a surrogate pair is valid JSON, and can be neither stored nor typed.
            json.dumps(values, ensure_ascii=False, allow_nan=False).encode()
        except (ValueError, RecursionError):
            raise Failure(400, "The body is not valid JSON.") from None
        if not isinstance(values, dict):
            raise Failure(400, "The body must be a JSON object.")
        return cls(values)

    def _typed(self, name: str, kind: type, described: str) -> Any:
        value = self.values.get(name)
        if value is not None and type(value) is not kind:
            raise Failure(400, f"{name} must be {described}.")
        return value

    def text(self, name: str) -> str:
        return str(self._typed(name, str, "a string") or "")

    def required(self, name: str) -> str:
        if value := self.text(name):
            return value
        raise Failure(400, f"The body needs {name}.")

    def integer(self, name: str) -> int | None:
        value = self._typed(name, int, "an integer")
        return None if value is None else int(value)

    def boolean(self, name: str) -> bool:
        return bool(self._typed(name, bool, "true or false"))

    def mapping(self, name: str) -> Json:
        return dict(self._typed(name, dict, "an object") or {})
