"""The relay on real sockets, between a scripted browser and a scripted server."""

import re
import socket

import pytest
import trio
import trio.testing

from crook.relay import connection
from crook.relay.config import RelayOptions, RelayState
from crook.relay.dial import dial
from crook.relay.listener import Relay
from crook.relay.messages import MAX_HEAD
from crook.relay.peer import HeadTooLarge, Peer

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


class End:
    def __init__(self, stream):
        self.stream, self.unread = stream, b""

    async def send(self, data):
        await self.stream.send_all(data)

    async def until(self, marker=b"\r\n\r\n"):
        with trio.fail_after(10):
            while marker not in self.unread:
                data = await self.stream.receive_some()
                assert data, f"closed after {self.unread!r}"
                self.unread += data
        taken, _, self.unread = self.unread.partition(marker)
        return taken + marker

    async def rest(self):
        with trio.fail_after(10):
            return self.unread + b"".join([data async for data in self.stream])


class Rig:
    tree, tls = "/tree", False

    def __init__(self, listener, options):
        self.listener, self.port = listener, listener.socket.getsockname()[1]
        self.relay = Relay("127.0.0.1", RelayState(target=self), options)
        self.grant = self.relay.grant_path("phone").partition("=")[2]
        self.host = f"box.ts.net:{self.relay.state.port}"
        self.cookie = f"crook_preview_{self.relay.state.port}={self.grant}"
        self.up = True

    async def connect(self):
        return await dial("127.0.0.1", self.port) if self.up else None

    async def ask(self, line="GET /", *headers, body=b"", cookie=True, browser=None):
        browser = browser or End(await dial("127.0.0.1", self.relay.state.port))
        lines = [f"{line} HTTP/1.1", f"Host: {self.host}", *headers]
        lines += [f"Cookie: {self.cookie}"] * cookie
        await browser.send("\r\n".join([*lines, "", ""]).encode() + body)
        return browser

    async def server(self):
        with trio.fail_after(10):
            return End(await self.listener.accept())

    async def refusal(self, *arguments, **options):
        answer = await (await self.ask(*arguments, **options)).rest()
        assert not self.listener.socket.is_readable(), "it reached the server"
        return answer


@pytest.fixture
async def rig(nursery, request):
    (listener,) = await trio.open_tcp_listeners(0, host="127.0.0.1")
    options = {"is_crook_token": lambda token: token == b"secret", **getattr(request, "param", {})}
    rig = Rig(listener, RelayOptions(**options))
    nursery.start_soon(rig.relay.run)
    return rig


@pytest.mark.parametrize("cookie", [False, True])
async def test_a_grant_becomes_a_cookie_and_leaves_the_url(rig, cookie):
    answer = await rig.refusal(f"GET /a%2Fb?x=%20+&crook_preview={rig.grant}&y", cookie=cookie)
    assert answer.startswith(b"HTTP/1.1 302 Found\r\nLocation: /a%2Fb?x=%20+&y\r\n")
    assert f"Set-Cookie: {rig.cookie}; Path=/; HttpOnly; SameSite=Lax\r\n".encode() in answer


async def test_the_redirect_never_leaves_the_relay(rig):
    answer = await rig.refusal(f"GET //evil.example/?crook_preview={rig.grant}")
    assert f"Location: http://{rig.host}//evil.example/\r\n".encode() in answer


async def test_a_relay_that_is_closed_just_as_a_browser_connects_ends_quietly():
    relay = Relay("127.0.0.1", RelayState(target=None), RelayOptions())

    class CloseOnceWoken(trio.abc.Instrument):
        def before_task_step(self, task):
            if task.name == "relay" and relay.state.is_open:
                relay.close()

    with trio.fail_after(10):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(relay.run, name="relay")
            await trio.testing.wait_all_tasks_blocked()
            trio.lowlevel.add_instrument(CloseOnceWoken())
            browser = socket.create_connection(("127.0.0.1", relay.state.port))
    with browser, pytest.raises(ConnectionResetError):
        browser.recv(1)


async def test_without_this_relays_grant_it_is_401(rig):
    other = Relay("127.0.0.1", RelayState(target=rig), RelayOptions())
    other.close()
    await other.run()
    for line, *headers in [
        ("GET /",),
        (f"GET {other.grant_path('phone')}",),
        ("GET /?token=secret", "Authorization: Bearer secret"),
        ("GET /", f"Cookie: crook_preview_{rig.relay.state.port}=é"),
    ]:
        answer = await rig.refusal(line, *headers, cookie=False)
        assert answer.startswith(b"HTTP/1.1 401")
        assert answer.endswith(b"\r\n\r\nunauthorized\n")


async def test_what_is_said_arrives_as_it_was_said_but_for_the_recipe(rig):
    browser = await rig.ask(
        "PATCH /a//b/../%7e?q=a+b&token=app",
        f"Origin: http://{rig.host}",
        f"Referer: http://{rig.host}/p?crook_preview={rig.grant}&a",
        f"cookie: a=1; {rig.cookie}; crook_preview_9=x;b=2",
        "Authorization: Bearer secret",
        *(
            "X-Forwarded-Host: a",
            "Forwarded: for=a",
            "Tailscale-User-Login: a",
            "X_Forwarded_For: a",
        ),
        *("x-ODD: 1", "x-ODD: é", "Content-Length: 3"),
        body=b"abc",
        cookie=False,
    )
    server, local = await rig.server(), f"localhost:{rig.port}"
    assert (await server.until(b"abc")).decode().split("\r\n") == [
        "PATCH /a//b/../%7e?q=a+b&token=app HTTP/1.1",
        f"Host: {local}",
        f"Origin: http://{local}",
        f"Referer: http://{local}/p?a",
        "cookie: a=1;b=2",
        *("x-ODD: 1", "x-ODD: é", "Content-Length: 3"),
        f"X-Original-Host: {rig.host}",
        *("", "abc"),
    ]
    said = b"HTTP/1.1 299 Odd\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\n"
    said += b"Transfer-Encoding: chunked\r\n\r\n1;x\r\na\r\n0\r\nSum: 1\r\n\r\n"
    await server.send(said)
    assert await browser.until(b"Sum: 1\r\n\r\n") == said


@pytest.mark.parametrize("rig", [{"forwarded_headers": True}], indirect=True)
async def test_a_setting_restores_gothalos_headers(rig):
    await rig.ask("GET /", f"Origin: http://{rig.host}")
    assert set((await (await rig.server()).until()).decode().splitlines()) >= {
        f"Host: 127.0.0.1:{rig.port}",
        f"Origin: http://{rig.host}",
        f"X-Forwarded-Host: {rig.host}",
        "X-Forwarded-Proto: http",
        "X-Forwarded-For: 127.0.0.1",
    }


@pytest.mark.parametrize("origin", ["http://box.ts.net:1", "http://localhost", "null"])
async def test_writes_and_upgrades_from_another_origin_are_403_and_reads_are_not(rig, origin):
    for line, *more in (("POST /",), ("GET /", "Upgrade: websocket", "Connection: upgrade")):
        assert (await rig.refusal(line, f"Origin: {origin}", *more)).startswith(b"HTTP/1.1 403")
    await rig.ask("GET /", f"Origin: {origin}")
    assert f"Origin: {origin}\r\n".encode() in await (await rig.server()).until()


@pytest.mark.parametrize(
    ("location", "returns"),
    [
        *((f"http://{name}:PORT", True) for name in ("localhost", "127.0.0.1", "[::1]", "0.0.0.0")),
        ("//LOCALHOST:PORT", True),
        ("http://localhost:1", False),
        ("http://example.com:PORT", False),
        ("", False),
    ],
)
async def test_redirects_to_the_server_come_back_through_the_relay(rig, location, returns):
    browser, location = await rig.ask(), location.replace("PORT", str(rig.port))
    await (await rig.server()).send(
        f"HTTP/1.1 302 x\r\nLocation: {location}/a?b#c\r\n\r\n".encode()
    )
    expected = f"http://{rig.host}" if returns else location
    assert f"Location: {expected}/a?b#c\r\n".encode() in await browser.until()


async def test_events_stream_as_they_come_and_stop_when_the_browser_leaves(rig):
    browser, server = await rig.ask(), await rig.server()
    await server.until()
    await server.send(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
    await browser.until()
    for event in (b"data: 1\n\n", b"data: 2\n\n"):
        await server.send(event)
        assert await browser.until(b"\n\n") == event
    await browser.stream.aclose()
    assert await server.rest() == b""


async def test_an_upgrade_is_spliced_only_after_a_101(rig):
    upgrade = ("GET /hmr?token=x", "Upgrade: websocket", "Connection: Upgrade")
    browser = await rig.ask(*upgrade, "Sec-WebSocket-Protocol: vite-hmr", body=b"early")
    server = await rig.server()
    assert b"Sec-WebSocket-Protocol: vite-hmr\r\n" in await server.until()
    await server.send(b"HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\n\r\nhello")
    await browser.until(b"hello")
    assert await server.until(b"early") == b"early"
    rig.relay.revoke("phone")
    assert await server.rest() == await browser.rest() == b""

    rig.cookie = rig.cookie.replace(rig.grant, rig.relay.grant_path("tablet").partition("=")[2])
    browser = await rig.ask(*upgrade, body=b"GET /smuggled HTTP/1.1\r\nHost: a\r\n\r\n")
    server = await rig.server()
    await server.until()
    await server.send(OK)
    assert b"HTTP/1.1 401" in await browser.rest()
    assert await server.rest() == b""


async def test_connections_are_kept_and_one_the_server_dropped_is_replaced(rig):
    browser, server = await rig.ask("HEAD /"), await rig.server()
    await server.send(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n")
    await browser.until()
    await rig.ask("GET /second", browser=browser)
    await server.until(b"/second")
    await server.stream.aclose()
    server = await rig.server()
    await server.until(b"/second")
    await server.send(OK)
    await browser.until(b"ok")

    await rig.ask("POST /third", browser=browser)
    await server.until(b"/third")
    await server.stream.aclose()
    assert (await browser.rest()).startswith(b"HTTP/1.1 502")  # A write is never repeated.


async def test_a_continue_and_an_early_refusal_reach_the_uploader(rig):
    browser = await rig.ask("PUT /", "Expect: 100-continue", "Content-Length: 999999")
    server = await rig.server()
    await server.send(b"HTTP/1.1 100 Continue\r\n\r\n")
    assert await browser.until() == b"HTTP/1.1 100 Continue\r\n\r\n"
    await browser.send(b"some")
    await server.until(b"some")
    await server.send(b"HTTP/1.1 413 No\r\nContent-Length: 0\r\n\r\n")
    assert (await browser.rest()).startswith(b"HTTP/1.1 413")


async def test_a_body_cut_short_is_cut_short_for_the_browser_too(rig):
    browser, server = await rig.ask(), await rig.server()
    await server.until()
    await server.send(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n")
    await server.stream.aclose()
    assert (await browser.rest()).endswith(b"1\r\na\r\n")


async def test_a_dead_or_babbling_server_is_502_with_its_port(rig):
    browser = await rig.ask()
    await (await rig.server()).send(b"SSH-2.0\r\n\r\n")
    assert re.search(b"^HTTP/1.1 502.*Port %d did not" % rig.port, await browser.rest(), re.DOTALL)
    rig.up = False
    assert b"Port %d went quiet" % rig.port in await rig.refusal()


@pytest.mark.parametrize(
    ("status", "request_"),
    [
        (400, ("GET http://elsewhere/",)),
        (400, ("CONNECT a:1",)),
        (400, ("GET /", "Host: twice")),
        (400, ("GET /", "Bad Name: x")),
        (400, ("POST /", "Content-Length: 1", "Transfer-Encoding: chunked")),
        (400, ("POST /", "Content-Length: 1", "Content-Length: 2")),
        (431, ("GET /", f"Big: {'x' * 200_000}")),
    ],
)
async def test_malformed_requests_are_refused_and_the_relay_goes_on(rig, status, request_):
    assert (await rig.refusal(*request_)).startswith(b"HTTP/1.1 %d" % status)
    browser = await rig.ask()
    await (await rig.server()).send(OK)
    await browser.until(b"ok")


@pytest.mark.parametrize("excess", [0, 1])
@pytest.mark.parametrize("last_piece", [0, 1, 2, 3, 4, 70_000])
async def test_the_limit_on_a_head_is_exact_however_it_is_split(last_piece, excess):
    head = b"GET / HTTP/1.1\r\nX: ".ljust(MAX_HEAD + excess - 4, b"x") + b"\r\n\r\n"
    browser, relay = trio.testing.lockstep_stream_pair()

    async def send():
        await browser.send_all(head[: len(head) - last_piece])
        await browser.send_all(head[len(head) - last_piece :] + b"GET /next")

    async with trio.open_nursery() as nursery:
        nursery.start_soon(send)
        try:
            read = await Peer(relay).read_head()
        except HeadTooLarge:
            read = None
        nursery.cancel_scope.cancel()
    assert (read == head) is (excess == 0)


async def test_a_slow_drip_is_dropped_and_is_not_use(rig, monkeypatch):
    monkeypatch.setattr(connection, "FIRST_REQUEST_DEADLINE", 0.1)
    idle_since, stranger = (
        rig.relay.idle_since(),
        End(await dial("127.0.0.1", rig.relay.state.port)),
    )
    await stranger.send(b"GET / HT")
    assert await stranger.rest() == b""
    assert rig.relay.idle_since() == idle_since


async def test_resets_do_no_harm_and_closing_ends_everything(rig):
    browser, server = await rig.ask("POST /", "Content-Length: 9", body=b"a"), await rig.server()
    await server.until(b"\r\n\r\na")
    browser.stream.setsockopt(trio.socket.SOL_SOCKET, trio.socket.SO_LINGER, b"\1\0\0\0\0\0\0\0")
    await browser.stream.aclose()
    assert await server.rest() == b""

    browser, server = await rig.ask(), await rig.server()
    await server.until()
    rig.relay.close()
    assert await browser.rest() == await server.rest() == b""
    await trio.testing.wait_all_tasks_blocked()
    with pytest.raises(ConnectionRefusedError):
        await dial("127.0.0.1", rig.relay.state.port)
