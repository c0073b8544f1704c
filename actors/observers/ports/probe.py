"""Asking a listener whether it speaks HTTP, and what it has at "/"."""

import contextlib
import enum
import re
from typing import NamedTuple

import trio

from crook.actors.observers.ports.offers import Offer, judge_page, judge_probe
from crook.relay.dial import DIAL_ERRORS, dial

# With no Host header, dev servers answer 400 at once: they compile nothing and log nothing.
REQUEST = b"HEAD / HTTP/1.1\r\nAccept: text/html,*/*;q=0.8\r\nConnection: close\r\n\r\n"
# Not a HEAD: FastAPI and Python's websockets refuse those, whatever they serve.
PAGE_REQUEST = (
    b"GET / HTTP/1.1\r\nHost: localhost:%d\r\nAccept: text/html,*/*;q=0.8\r\n"
    b"User-Agent: crook\r\nConnection: close\r\n\r\n"
)
PAGE_DEADLINE = 60.0  # A cold server compiles the page first.
REST_DEADLINE = 0.25
MAX_REPLY = 256 * 1024
ANSWER_DEADLINE = 5.0
TLS_DEADLINE = 2.0
HTTP_PREFIX = b"HTTP/"
TLS_ALERT = b"\x15\x03"
GO_TLS_REFUSAL = b"HTTP request to an HTTPS server"
NODE_INSPECTOR = b"WebSockets request was expected"
# These answer plain HTTP on a TLS port with an ordinary 400. Other servers would log a handshake.
MAY_WANT_TLS = re.compile(rb"HTTP/\S+ 400 .*\nServer: (?:nginx|openresty|Apache)", re.DOTALL)
LOOPBACKS = {"0.0.0.0": ("127.0.0.1",), "::": ("::1", "127.0.0.1")}


class Outcome(enum.Enum):
    """What a listener turned out to speak."""

    HTTP = enum.auto()
    HTTPS = enum.auto()
    OTHER = enum.auto()  # Another protocol.
    HUNG_UP = enum.auto()  # Databases do this, and so does a tunnel whose far end is not up yet.
    SILENT = enum.auto()


class Answer(NamedTuple):
    """A probe's outcome, and the address that gave it."""

    outcome: Outcome
    address: str
    offer: Offer = Offer.UNKNOWN


def classify(reply: bytes) -> Outcome:
    """Judge the first bytes that a listener sent."""
    if not reply or reply.startswith(TLS_ALERT) or GO_TLS_REFUSAL in reply:
        return Outcome.HUNG_UP
    if reply.startswith(HTTP_PREFIX) and NODE_INSPECTOR not in reply:
        return Outcome.HTTP
    return Outcome.OTHER


async def probe(bind: str, port: int) -> Answer:
    """Send one harmless request, in plain HTTP and then over TLS if the reply suggests it."""
    for address in LOOPBACKS.get(bind, (bind,)):
        try:
            with trio.fail_after(ANSWER_DEADLINE):
                reply = await _ask(await dial(address, port))
        except trio.TooSlowError:
            break
        except DIAL_ERRORS:
            continue
        outcome = classify(reply)
        may_be_tls = outcome is Outcome.HUNG_UP or MAY_WANT_TLS.match(reply)
        if may_be_tls and classify(secured := await _ask_over_tls(address, port)) is Outcome.HTTP:
            outcome, reply = Outcome.HTTPS, secured
        return Answer(outcome, address, judge_probe(reply))
    return Answer(Outcome.SILENT, bind)


async def ask_for_page(address: str, port: int, *, tls: bool) -> Offer:
    """Ask for "/" as a browser at the desk would. The server may log it, and compile its page."""
    reply = bytearray()
    with trio.move_on_after(PAGE_DEADLINE) as waiting, contextlib.suppress(*DIAL_ERRORS):
        stream = await dial(address, port, tls=tls)
        try:
            await stream.send_all(PAGE_REQUEST % port)
            # Read on past the head: some servers log an error when their reply is cut off.
            while len(reply) < MAX_REPLY and (chunk := await stream.receive_some()):
                reply += chunk
                if (offer := judge_page(bytes(reply))) is Offer.SOCKETS:
                    return offer
                if b"\r\n\r\n" in reply:
                    waiting.deadline = min(waiting.deadline, trio.current_time() + REST_DEADLINE)
        finally:
            await trio.aclose_forcefully(stream)
    return judge_page(bytes(reply))


async def _ask_over_tls(address: str, port: int) -> bytes:
    with trio.move_on_after(TLS_DEADLINE), contextlib.suppress(*DIAL_ERRORS):
        return await _ask(await dial(address, port, tls=True))
    return b""


async def _ask(stream: trio.abc.Stream) -> bytes:
    """Send the request, read enough of the reply to classify it, and close the stream."""
    reply = b""
    try:
        await stream.send_all(REQUEST)
        while len(reply) < len(HTTP_PREFIX) and HTTP_PREFIX.startswith(reply):
            if not (chunk := await stream.receive_some()):
                break
            reply += chunk
    except trio.BrokenResourceError:
        pass
    finally:
        await trio.aclose_forcefully(stream)
    return reply
