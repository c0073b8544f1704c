"""ETags, and requests that are held until the answer changes."""

import contextlib
import hashlib
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

import trio
from quart import Response, request

from crook.actors.support.errors import Invalid
from crook.http.server.codec import encode

MAX_WAIT = 55.0  # Proxies commonly give up at 60 s.

T = TypeVar("T")


class Tagged(Response, Generic[T]):
    """A reply of shape T with an ETag, or a 304 for a caller that has it already."""


def tag_of(body: bytes) -> str:
    """An ETag that depends only on the content."""
    return f'"{hashlib.blake2b(body, digest_size=12).hexdigest()}"'


def known_tags() -> list[str]:
    """The ETags in the request's If-None-Match."""
    header = request.headers.get("If-None-Match")
    return [tag.strip().removeprefix("W/") for tag in header.split(",")] if header else []


def wait_seconds(asked: float) -> float:
    """How long to hold a request that asked for this. Raises Invalid."""
    if asked < 0:
        raise Invalid("wait must not be negative.")
    return min(asked, MAX_WAIT)


def tagged(value: T, tag: str, known: list[str]) -> Tagged[T]:
    """The value under this tag, or 304 if the tag is among those known."""
    return _respond(encode(value), tag, known)


async def long_poll(
    read: Callable[[], Awaitable[T]],
    follow: Callable[[], contextlib.AbstractContextManager[Callable[[], Awaitable[object]]]],
    wait: float,
) -> Tagged[T]:
    """Answer with `read`, once that differs from what the caller has or `wait` is over.

    `follow` gives a function that returns when `read` may have a new answer.
    """
    known, seconds = known_tags(), wait_seconds(wait)
    if not known or not seconds:
        body = encode(await read())
        return _respond(body, tag_of(body), known)
    deadline = trio.current_time() + seconds
    with follow() as changed:
        while (tag := tag_of(body := encode(await read()))) in known:
            with trio.move_on_at(deadline) as waiting:
                await changed()
            if waiting.cancelled_caught:
                break
    return _respond(body, tag, known)


def _respond(body: bytes, tag: str, known: list[str]) -> Tagged[T]:
    if tag in known or "*" in known:
        return Tagged(b"", 304, {"ETag": tag})
    return Tagged(body, 200, {"ETag": tag}, content_type="application/json")
