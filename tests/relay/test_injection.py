import gzip
import re

import pytest

from crook.relay.injection import Injector, relax_policy
from crook.relay.messages import Response

PAGE = b'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>\xc3\xa9'
PAGE += b"</title></head><body>x"
SCRIPT = re.compile(rb'<script src="http://box/__crook/overlay.js" nonce="\w+"></script>')


def injected(pieces, headers=b""):
    injector = Injector(Response(b"HTTP/1.1 200 OK\r\n%s\r\n" % headers, b"GET"), b"http://box")
    return [b"".join(injector.feed(piece)) for piece in pieces] + [injector.finish()]


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("step", [1, 7, 1000])
def test_one_script_goes_after_the_charset_however_the_page_is_cut(zipped, step):
    data = gzip.compress(PAGE) if zipped else PAGE
    pieces = [data[at : at + step] for at in range(0, len(data), step)]
    before, after = SCRIPT.split(b"".join(injected(pieces, b"Content-Encoding: gzip\r\n" * zipped)))
    assert (before + after, after[:7]) == (PAGE, b"<title>")


def test_once_the_head_is_over_nothing_is_held_back():
    assert injected([PAGE, b"later"])[1:] == [b"later", b""]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("img-src *", "img-src *"),
        (
            "default-src 'none'",
            "default-src 'none'; script-src http://box/__crook/; connect-src 'self'",
        ),
        ("script-src 'unsafe-inline'", "script-src 'unsafe-inline' http://box/__crook/"),
        (
            "script-src 'nonce-a' 'strict-dynamic'",
            "script-src 'nonce-a' 'strict-dynamic' 'nonce-n'",
        ),
    ],
)
def test_a_policy_is_relaxed_for_the_overlay_and_no_further(policy, expected):
    assert relax_policy(policy, "http://box", "n") == expected
