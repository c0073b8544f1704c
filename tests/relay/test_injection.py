"""What becomes of a page's HTML and its policy on the way through a relay."""

import gzip
import json
import re

import attrs
import pytest

from crook.relay import workers
from crook.relay.injection import Injector
from crook.relay.markup import MAX_HELD
from crook.relay.messages import Response
from crook.relay.policy import fit_policies
from tests.support.relays import Tree

PAGE = b'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>\xc3\xa9'
PAGE += b"</title></head><body>x"
SCRIPT = re.compile(rb'<script src="http://box:41000/__crook/([\w/.]+)[^>]*></script>')
TREE = Tree()


def injected(pieces, headers=b"", *, overlay=False, **changes):
    response = Response(b"HTTP/1.1 200 OK\r\n%s\r\n" % headers, b"GET")
    injector = Injector(response, TREE.endpoints(**changes), overlay=overlay)
    return [b"".join(injector.feed(piece)) for piece in pieces] + [injector.finish()]


def cut(data, step):
    return [data[at : at + step] for at in range(0, len(data), step)]


def rewritten(text):
    """The text as the browser gets it, which must not depend on how it was cut."""
    data = f"<p>{text}".encode()
    pages = (SCRIPT.sub(b"", b"".join(injected(cut(data, step)))) for step in (1, 3, 10_000))
    (result,) = {re.sub(rb'nonce="\w{32}"', b'nonce="NONCE"', page) for page in pages}
    return result.decode().removeprefix("<p>").replace(TREE.pass_for(TREE.api), "PASS")


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("step", [1, 7, 1000])
def test_one_script_goes_after_the_charset_however_the_page_is_cut(zipped, step):
    pieces = cut(gzip.compress(PAGE) if zipped else PAGE, step)
    page = b"".join(injected(pieces, b"Content-Encoding: gzip\r\n" * zipped))
    before, name, after = SCRIPT.split(page)
    assert (before + after, name, after[:7]) == (PAGE, b"preview/page.js", b"<title>")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"\xef\xbb\xbf<!-- <p> -->\n<!DOCTYPE html>\n", b"<header>"),
        (b'<html x-data="a > b"><head>', b"<script>1</script>"),
        (b"", b"hello"),
    ],
)
def test_the_script_comes_before_all_but_the_preamble(before, after):
    assert SCRIPT.split(b"".join(injected(cut(before + after, 1))))[::2] == [before, after]


def test_the_overlay_comes_second_or_with_the_setting_off_alone():
    assert SCRIPT.findall(injected([PAGE], overlay=True)[0]) == [b"preview/page.js", b"overlay.js"]
    page = PAGE + b"<img src=http://localhost:5173/a>"
    before, name, after = SCRIPT.split(injected([page], overlay=True, siblings=None)[0])
    assert (before + after, name) == (page, b"overlay.js")


def test_the_script_is_told_of_the_open_relays_and_of_no_grant():
    page = injected([PAGE])[0].decode()
    ports = json.loads(re.search("data-ports='(.*?)'", page)[1])
    assert [(one["server"], one["port"]) for one in ports] == [(5173, 41000), (8000, 42000)]
    assert all(relay.grants.issue("phone").token not in page for relay in TREE.known())


@pytest.mark.parametrize("first", [b"<!doctype html><p>1", b"<head><link href=a>", b"<script>1;"])
def test_what_has_arrived_is_sent_on_at_once(first):
    sent = injected([first, b"later"])
    assert [SCRIPT.sub(b"", piece) for piece in sent] == [first, b"later", b""]


def test_a_tag_too_long_to_hold_passes_and_the_next_is_rewritten():
    long = b'<img src="data:%s">' % (b"A" * 3 * MAX_HELD)
    sent = injected(cut(b"<p>" + long + b"<img src=//localhost:5173/a>", 50_000))
    assert max(map(len, sent)) < MAX_HELD + 50_000
    assert long + b'<img data-crook="src" src="http://box:41000/a"' in b"".join(sent)


@pytest.mark.parametrize(
    "text",
    [
        '<a href="http://localhost:8000/">http://localhost:8000/</a>',
        "<form action=http://localhost:8000/>",
        '<script>document.write("<img src=http://localhost:8000/>")</script>',
        '<script type="application/json">{"url": "http://localhost:8000/"}</script>',
        "<!-- <img src=http://localhost:8000/> --> a < b <",
        "<textarea><img src=http://localhost:8000/></textarea>",
        '<div title="<img src=http://localhost:8000/>">',
        '<img src="https://example.com/?http://localhost:8000/"><img src="//box:9000/">',
        '<link rel=manifest href="https://example.com/manifest.json">',
        '<img src="http://localhost.example.com:8000/"><img src="unfinished',
    ],
)
def test_all_but_what_the_parser_loads_from_the_tree_passes_as_written(text):
    assert rewritten(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "<!--><IMG alt='a > b' SRC = http://127.0.0.1:8000/é?a=1&amp;b#c>",
            """<!--><IMG data-crook="src" alt='a > b' src="http://box:42000/é?a=1&amp;b#c" """
            "data-crook-SRC = http://127.0.0.1:8000/é?a=1&amp;b#c>",
        ),
        (
            '<img srcset="/a 1x,//box:8000/b,c 2x">',
            '<img data-crook="srcset" srcset="/a 1x,http://box:42000/b,c 2x"'
            ' data-crook-srcset="/a 1x,//box:8000/b,c 2x">',
        ),
        (
            "<link rel=stylesheet href=//box:8000/?a&#38;b>",
            '<link data-crook="href" rel=stylesheet'
            ' href="http://box:42000/?a&amp;b&amp;crook_preview=PASS"'
            " data-crook-href=//box:8000/?a&#38;b>",
        ),
        (
            '<script type="module" src="http://[::1]:8000/m.js"></script>',
            '<script crossorigin="use-credentials" data-crook="src crossorigin" type="module"'
            ' src="http://box:42000/m.js" data-crook-src="http://[::1]:8000/m.js"></script>',
        ),
        (
            "<script type=module nonce=a>import '//localhost:8000/a';'//box:8000'</script>",
            '<script crossorigin="use-credentials" data-crook="crossorigin" type=module nonce=a>'
            "import 'http://box:42000/a';'//box:8000'</script>",
        ),
        (
            '<script type=importmap>{"imports": {"a": "http://localhost:8000/a"}}</script>',
            '<script nonce="NONCE" data-crook="nonce" type=importmap>'
            '{"imports": {"a": "http://box:42000/a?crook_preview=PASS"}}</script>',
        ),
        (
            "<script type=module src=//localhost:5173/m></script>",
            '<script data-crook="src" type=module src="http://box:41000/m"'
            " data-crook-src=//localhost:5173/m></script>",
        ),
        (
            "<img crossorigin src=//box:8000/a>",
            '<img data-crook="src" crossorigin src="http://box:42000/a?crook_preview=PASS"'
            " data-crook-src=//box:8000/a>",
        ),
        (
            "<link rel=manifest href=/m>",
            '<link crossorigin="use-credentials" data-crook="crossorigin" rel=manifest href=/m>',
        ),
        (
            "<iframe src=http://localhost:9000/a></iframe>",
            '<iframe data-crook="src" src="http://box:41000/__crook/preview/port/9000/a"'
            " data-crook-src=http://localhost:9000/a></iframe>",
        ),
        (
            "<meta http-equiv=refresh content='0;url=http://localhost:8000/'>",
            '<meta data-crook="content" http-equiv=refresh content="0;url=http://box:42000/"'
            " data-crook-content='0;url=http://localhost:8000/'>",
        ),
        (
            "<meta name=referrer content=no-referrer>",
            '<meta data-crook="content" name=referrer content="same-origin"'
            " data-crook-content=no-referrer>",
        ),
    ],
)
def test_what_the_parser_loads_goes_to_the_relay_and_the_old_value_is_kept(text, expected):
    assert rewritten(text) == expected


@pytest.mark.parametrize(
    ("head", "loads"),
    [
        (b"200 OK\r\nContent-Type: text/javascript", True),
        (b"200 OK\r\nContent-Type: text/plain", False),
        (b"302 Found\r\nContent-Type: text/javascript", False),
        (b"200 OK\r\nContent-Type: text/javascript\r\nContent-Security-Policy: a", False),
    ],
)
def test_a_worker_gets_a_loader_only_if_that_can_import_its_script(head, loads):
    response = Response(b"HTTP/1.1 %s\r\n\r\n" % head, b"GET")
    loader = workers.loader(
        response, *workers.take_mark(b"/w?a&crook_worker=module"), TREE.endpoints()
    )
    assert (loader and loader.finish().splitlines()[1]) == (
        b'import "http://box:41000/w?a";' if loads else None
    )


CROOK = "http://box:41000/__crook/"


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("img-src *", "img-src *"),
        ("default-src 'none'", f"default-src 'none'; script-src {CROOK}; connect-src {CROOK}"),
        ("script-src 'unsafe-inline'", f"script-src 'unsafe-inline' {CROOK}"),
        (
            "script-src 'nonce-a' 'strict-dynamic'",
            f"script-src 'nonce-a' 'strict-dynamic' {CROOK} 'nonce-n'",
        ),
        ("script-src 'sha256-a'", f"script-src 'sha256-a' {CROOK} 'nonce-n'"),
        (
            "img-src http://localhost:8000/img/ example.com:8000, frame-ancestors 127.0.0.1:5173",
            "img-src http://localhost:8000/img/ example.com:8000 http://box:42000/img/, "
            "frame-ancestors 127.0.0.1:5173 box:41000",
        ),
        ("connect-src ws://localhost:*", f"connect-src ws://localhost:* ws://box:* {CROOK}"),
        ("img-src a; upgrade-insecure-requests", "img-src a"),
    ],
)
def test_a_policy_allows_crooks_script_and_the_relays_of_what_it_allowed(policy, expected):
    assert fit_policies(policy, TREE.endpoints(), "n", overlay=False) == expected


def test_a_policy_cannot_name_an_ipv6_address_and_so_names_the_port():
    endpoints = attrs.evolve(TREE.endpoints(), authority=b"[2001:db8::1]:41000")
    fitted = fit_policies("connect-src localhost:8000", endpoints, "n", overlay=False)
    assert fitted == "connect-src localhost:8000 *:42000 http://*:41000/__crook/"


def test_the_overlay_may_read_the_pages_source_maps():
    fitted = fit_policies("connect-src 'none'", TREE.endpoints(), "n", overlay=True)
    assert fitted == "connect-src 'self'"
