"""Who is let in at a relay with siblings, and what is translated in the heads."""

import pytest

from crook.relay import grants, headers
from crook.relay.admission import Proof, admit
from crook.relay.messages import Request, Response
from tests.support.relays import Tree

PAGE, NAVIGATION = "Origin: http://box:41000", "Accept: text/html"


@pytest.fixture
def tree():
    return Tree()


def request(line, *lines):
    return Request("\r\n".join([f"{line} HTTP/1.1", "Host: box:42000", *lines, "", ""]).encode())


def answered(tree, asked, *lines, status=200, **changes):
    response = Response("\r\n".join([f"HTTP/1.1 {status} x", *lines, "", ""]).encode(), b"GET")
    head = headers.response_head(response, asked, tree.endpoints(tree.api, **changes))
    return head.decode().replace(tree.pass_for(tree.api), "PASS").split("\r\n")[1:-2]


def test_a_request_is_let_in_by_a_secret_of_its_tree_and_by_nothing_else(tree):
    def proof(line, *lines, siblings=tree):
        asked = request(line, *lines)
        admitted = admit(asked, grants.take_from_query(asked.target)[1], tree.api, siblings)
        return admitted and admitted.proof

    page_grant, api_pass = tree.page.grants.issue("phone").token, tree.pass_for(tree.api)
    cookie, referrer = f"Cookie: crook_preview_41000={page_grant}", "Referer: http://box:42000/a"
    assert proof("GET /", cookie) is Proof.GRANT
    assert proof(f"OPTIONS /?crook_preview={api_pass}") is Proof.PASS
    assert proof("GET /", f"{referrer}?crook_preview={api_pass}") is Proof.REFERRER

    assert proof("GET /", cookie, siblings=None) is None
    assert proof("GET /", PAGE, "Referer: http://box:41000/") is None
    assert proof("POST /", f"{referrer}?crook_preview={api_pass}") is None
    assert proof(f"GET /?crook_preview={tree.pass_for(tree.page)}") is None
    assert proof("GET /", f"Cookie: crook_preview_42000={api_pass}") is None
    assert proof(f"GET /?crook_preview={api_pass}_comment") is None
    tree.api.grants.revoke("phone")
    assert proof(f"GET /?crook_preview={api_pass}") is None


@pytest.mark.parametrize(
    ("page_url", "suffix", "commenting"),
    [("http://box", "_comment", True), ("http://box", "", False), ("", "_comment", False)],
)
def test_the_plain_link_ends_the_overlay_and_not_its_saving(tree, page_url, suffix, commenting):
    token = tree.page.grants.issue("phone", page_url=page_url).token
    asked = request("GET /", f"Cookie: crook_preview_41000={token}{suffix}")
    admitted = admit(asked, [], tree.api, tree)
    assert (admitted.page_url, admitted.is_commenting) == (page_url, commenting)


@pytest.mark.parametrize(
    ("origin", "foreign"),
    [("box:41000", False), ("box:42000", False), ("box:4100", True), ("other:41000", True)],
)
def test_only_the_trees_own_pages_may_write(tree, origin, foreign):
    asked = request("POST /", f"Origin: http://{origin}")
    assert headers.is_foreign_write(asked, tree.endpoints(tree.api)) is foreign


def test_the_port_of_a_closed_sibling_may_be_anyones(tree):
    tree.page.is_open = False
    assert headers.is_foreign_write(request("POST /", PAGE), tree.endpoints(tree.api))


def test_the_server_sees_the_page_as_it_would_at_the_desk(tree):
    asked = request(
        "POST /",
        PAGE,
        "Referer: http://box:41000/cart?a",
        "Cookie: crook.__Host-id=1; crook.theme=2; crook_preview_41000=x",
    )
    head = headers.request_head(asked, b"/", tree.endpoints(tree.api), lambda _: False)
    assert head.decode().split("\r\n")[1:5] == [
        "Host: localhost:8000",
        "Origin: http://localhost:5173",
        "Referer: http://localhost:5173/cart?a",
        "Cookie: __Host-id=1; crook.theme=2",
    ]


@pytest.mark.parametrize(
    ("allowed", "expected"),
    [
        ("http://localhost:5173", "http://box:41000"),
        ("*", "*"),
        ("http://localhost:3000", "http://localhost:3000"),
    ],
)
def test_cors_allows_the_page_just_if_the_server_did(tree, allowed, expected):
    name, asked = "Access-Control-Allow-Origin", f"GET /?crook_preview={tree.pass_for(tree.api)}"
    assert answered(tree, request(asked, PAGE), f"{name}: {allowed}") == [f"{name}: {expected}"]


def test_a_module_that_was_made_to_send_cookies_can_still_be_read_by_its_page_alone(tree):
    anyone = "Access-Control-Allow-Origin: *"
    assert answered(tree, request("GET /m.js", PAGE), anyone)[:2] == [
        "Access-Control-Allow-Origin: http://box:41000",
        "Access-Control-Allow-Credentials: true",
    ]
    assert answered(tree, request("GET /m.js", "Origin: http://box:9"), anyone) == [anyone]


@pytest.mark.parametrize(
    ("accept", "location", "expected"),
    [
        (NAVIGATION, "http://localhost:5173/a?b", "http://box:41000/a?b"),
        (NAVIGATION, "http://box:8000/a", "http://box:42000/a"),
        (NAVIGATION, "http://localhost:9000/a", "http://box:42000/__crook/preview/port/9000/a"),
        (NAVIGATION, "http://box:9000/a", "http://box:9000/a"),
        (NAVIGATION, "/a", "/a"),
        ("Accept: */*", "/a?b#c", "/a?b&crook_preview=PASS#c"),
        ("Accept: */*", "http://localhost:8000/a", "http://box:42000/a?crook_preview=PASS"),
        ("Accept: */*", "https://example.com/a", "https://example.com/a"),
        ("Accept: */*", "/\\example.com/a", "/\\example.com/a"),
    ],
)
def test_redirects_stay_in_the_tree_and_a_pass_never_leaves_it(tree, accept, location, expected):
    asked = request(f"GET /?crook_preview={tree.pass_for(tree.api)}", accept)
    assert answered(tree, asked, f"Location: {location}", status=302) == [f"Location: {expected}"]


@pytest.mark.parametrize(
    ("secure", "cookie", "expected"),
    [
        (False, "a=1; Domain=.localhost; Path=/api; HttpOnly", "a=1; Path=/api; HttpOnly"),
        (False, "secure=secure; SameSite=None; Secure; Partitioned", "secure=secure"),
        (False, "__Host-a=1; secure; SameSite=Strict", "crook.__Host-a=1; SameSite=Strict"),
        (True, "__Host-a=1; SameSite=None; Secure", "__Host-a=1; SameSite=None; Secure"),
    ],
)
def test_a_cookie_that_localhost_would_take_is_taken(tree, secure, cookie, expected):
    hsts = "Strict-Transport-Security: max-age=31536000"
    head = answered(tree, request("GET /"), f"Set-Cookie: {cookie}", hsts, secure=secure)
    assert head == [f"Set-Cookie: {expected}"]


def test_html_without_crooks_script_is_not_cached_to_be_shown_as_the_page(tree):
    lines = "Content-Type: text/html", "Cache-Control: max-age=60"
    assert answered(tree, request("GET /"), *lines) == [lines[0], "Cache-Control: no-store"]
    assert answered(tree, request("GET /"), *lines, siblings=None) == list(lines)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["Referer: a", "Upgrade-Insecure-Requests: 1"], True),
        (["Referer: a", "Sec-Fetch-Dest: iframe"], True),
        (["Referer: a"], False),  # As Turbo fetches a page.
        (["Sec-Fetch-Dest: empty"], False),
        (["Origin: http://box:9"], False),
    ],
)
def test_html_that_a_script_fetches_is_no_navigation(lines, expected):
    assert headers.is_navigation(request("GET /", NAVIGATION, *lines)) is expected
