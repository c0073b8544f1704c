"""The limit on a request's head, and the errors that hypercorn answers by itself."""

import re

import h11
import pytest
from quart import websocket

from crook.http.server.guard import Limits
from crook.http.server.parser import RequestParser
from tests.support.served import GET, Served, until_closed, upgrade

LIMIT = Limits().head_size
LAST_GET = GET[:-2] + b"Connection: close\r\n\r\n"
POST = b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 3\r\n\r\nabc"
CHUNKED = b"POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n"
TOO_LARGE = b"The headers are over 64 KB.\n"


def padded(head, size):
    return head[:-2] + b"X: " + b"x" * (size - len(head) - 5) + b"\r\n\r\n"


def parse(pieces, limit):
    """200 if the first request is read to its end, or the status that refuses it."""
    parser = RequestParser(limit)
    try:
        for piece in pieces:
            parser.receive_data(piece)
            while (event := parser.next_event()) is not h11.NEED_DATA:
                if isinstance(event, h11.EndOfMessage):
                    return 200
    except h11.RemoteProtocolError as error:
        return error.error_status_hint
    return None


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (padded(GET, 100) + GET * 9, 200),
        (padded(GET, 101), 431),
        (padded(b"nonsense\r\n\r\n", 100), 400),
        (padded(b"nonsense\r\n\r\n", 101), 431),
        (CHUNKED + b"c8\r\n" + b"x" * 200 + b"\r\n0\r\n\r\n", 200),
        (CHUNKED + b"0\r\n" + padded(b"\r\n", 200), 431),
    ],
    ids=["at", "over", "bad-at", "bad-over", "long-body", "long-trailer"],
)
def test_the_limit_is_exact_however_the_bytes_are_split(data, status):
    splits = [[data[:at], data[at:]] for at in range(1, len(data))]
    splits += [[data], [bytes([byte]) for byte in data]]
    assert {parse(pieces, 100) for pieces in splits} == {status}


@pytest.fixture
async def served(nursery):
    served = Served(Limits())
    nursery.start_soon(served.run)

    @served.app.websocket("/brief")
    async def brief():
        await websocket.accept()

    return served


def statuses(replies):
    return [int(status) for status in re.findall(rb"HTTP/1.1 (\d+)", replies)]


@pytest.mark.parametrize("before", [b"", POST], ids=["first", "pipelined"])
@pytest.mark.parametrize(("head", "status"), [(LAST_GET, 200), (upgrade(b"/brief"), 101)])
async def test_one_byte_over_the_limit_is_431_with_a_sentence(served, before, head, status):
    earlier = [200] if before else []
    fits = await until_closed(await served.open(before + padded(head, LIMIT)))
    assert statuses(fits) == [*earlier, status]
    over = await until_closed(await served.open(before + padded(head, LIMIT + 1)))
    assert statuses(over) == [*earlier, 431]
    assert over.endswith(b"\r\n\r\n" + TOO_LARGE)


async def test_each_request_on_a_kept_connection_has_the_whole_limit(served):
    stream = await served.open(b"")
    for _ in range(2):
        await stream.send_all(padded(GET, LIMIT))
        reply = b""
        while not reply.endswith(b"well"):
            reply += (data := await stream.receive_some())
            assert data, reply
    await stream.send_all(padded(GET, LIMIT + 1))
    assert (await until_closed(stream)).endswith(TOO_LARGE)


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (b"nonsense\r\n\r\n", 400),
        (b"GET / HTTP/1.1\r\n\r\n", 400),
        (CHUNKED + b"zz\r\n", 400),
        (CHUNKED.replace(b"chunked", b"gzip"), 501),
        (upgrade().replace(b"Version: 13", b"Version: 8"), 400),
    ],
    ids=["not-http", "no-host", "bad-chunk", "coding", "handshake"],
)
async def test_hypercorns_own_errors_have_a_one_line_body(served, data, status):
    stream = await served.open(data)
    await stream.send_eof()
    head, _, body = (await until_closed(stream)).partition(b"\r\n\r\n")
    assert statuses(head) == [status]
    assert re.fullmatch(rb"[A-Z].*\.\n", body)
    assert b"content-length: %d\r\n" % len(body) in head


async def test_an_error_in_answer_to_head_has_no_body(served):
    stream = await served.open(CHUNKED.replace(b"POST", b"HEAD") + b"zz\r\n")
    head, _, body = (await until_closed(stream)).partition(b"\r\n\r\n")
    assert (statuses(head), body) == ([400], b"")
