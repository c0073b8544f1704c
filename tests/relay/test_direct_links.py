"""Which wide-bound servers get a direct link, judged over real sockets."""

import gzip
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import flask
import pytest
import trio
import trustme
import werkzeug.serving

from crook.actors.observers.routes import direct, visitor
from crook.actors.observers.routes.direct import SocketsOnly, Undecided, why_direct_fails
from crook.bus.facts.servers import Server

NAME = "box.tailnet.test"
REFUSES = f"refuses the host name {NAME}"
PAGE = (200, "<h1>Shop</h1>")
JSON = {"Content-Type": "application/json"}
SCRIPT = {"Content-Type": "text/javascript"}
HANG_UP = None


def server_on(port, **fields):
    where = {"binds": ("0.0.0.0",), "dial": "127.0.0.1"}
    return Server(port=port, socket_id=1, pid=1, **where | {"process": "node"} | fields)


class Site(BaseHTTPRequestHandler):
    """Answers with `answer(request)`: a status, a body and perhaps headers. PORT is filled in."""

    @property
    def is_local(self):
        return self.headers["Host"].startswith("localhost:")

    def do_GET(self):
        self.server.asked.append(self.path)
        if (answer := self.server.answer(self)) is HANG_UP:
            return
        status, body, headers = (*answer, {})[:3]
        port = str(self.server.server_port)
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html"} | headers).items():
            self.send_header(name, value.replace("PORT", port))
        self.end_headers()
        with suppress(ConnectionError):
            for piece in [body] if isinstance(body, str | bytes) else body:
                is_text = isinstance(piece, str)
                self.wfile.write(piece.replace("PORT", port).encode() if is_text else piece)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(cleanup):
    def serve(server):
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        cleanup.callback(server.server_close)
        cleanup.callback(server.shutdown)
        return server.server_port

    return serve


@pytest.fixture
def judge(serve):
    """Judges a site, given as a function or as answers by path. `asked` lists what it was asked."""
    site = ThreadingHTTPServer(("127.0.0.1", 0), Site)
    port = serve(site)

    async def judge(answer, *others, **fields):
        by_path = lambda request: answer.get(request.path, (404, "<p>Not found</p>"))  # noqa: E731
        site.answer = answer if callable(answer) else by_path
        why = await why_direct_fails(server_on(port, **fields), NAME, others)
        return why and why.replace(str(port), "PORT")

    judge.asked = site.asked = []
    return judge


def by_name(named, local):
    return lambda request: local if request.is_local else named


@pytest.mark.parametrize(
    ("named", "local"),
    [
        ((403, "Blocked request."), PAGE),
        ((403, "Forbidden"), (503, "<p>Starting</p>")),  # Nuxt, as it boots.
        ((400, "<p>Bad request</p>"), (404, "{}", JSON)),
        ((421, ""), (302, "", {"Location": "/login"})),
        ((200, "Invalid Host header"), PAGE),  # webpack-dev-server 3.
        ((200, "Invalid Host header"), (200, "ok")),
        ((200, "Go away"), PAGE),
        ((200, f"<h1>Blocked hosts: {NAME}</h1>{'<p>Advice</p>' * 99}"), PAGE),
        ((200, gzip.compress(b"<p>Unknown host</p>"), {"Content-Encoding": "gzip"}), PAGE),
        ((404, "<p>No such site</p>"), PAGE),
        ((404, '{"error": "Host not permitted"}', JSON), (404, "{}", JSON)),
        ((500, "<p>Oops</p>"), PAGE),
        ((500, "<p>Oops</p>"), (404, "{}", JSON)),
        ((302, "", {"Location": "https://shop.example/"}), PAGE),
        (HANG_UP, PAGE),
    ],
)
async def test_a_refusal_is_known_however_it_is_put(judge, named, local):
    assert await judge(by_name(named, local)) == REFUSES


@pytest.mark.parametrize("status", [400, 404])
@pytest.mark.filterwarnings("ignore:Current server name")
async def test_flask_refuses_in_two_ways(serve, status):
    app = flask.Flask("shop", subdomain_matching=status == 404)
    app.get("/")(lambda: PAGE[1])
    port = serve(werkzeug.serving.make_server("127.0.0.1", 0, app))
    if status == 400:
        app.config["TRUSTED_HOSTS"] = ["localhost"]
    else:
        app.config["SERVER_NAME"] = f"localhost:{port}"
    assert app.test_client().get(base_url=f"http://{NAME}:{port}").status_code == status
    assert await why_direct_fails(server_on(port), NAME, ()) == REFUSES


@pytest.mark.parametrize(
    "answer",
    [
        PAGE,
        (200, "hello"),
        (204, ""),
        (401, "Log in", {"WWW-Authenticate": "Basic"}),
        (403, "Forbidden"),
        (404, '{"detail": "Not Found"}', JSON),
        (200, '{"self": "http://localhost:PORT/"}', JSON),
        (200, "<h1>How to mend Invalid Host header</h1>"),
        (200, "<div id=app>Loading…</div><script src=https://cdn.example/app.js></script>"),
        (200, '<h1>Files</h1><a href="loading.gif">loading.gif</a>'),
        (200, "<meta http-equiv=refresh content=5><h1>Orders today: 3</h1>"),
        (200, "<p>See localhost:PORT0, localhost:1 and notlocal:PORT</p>"),
        (200, '<script src="http://[bad"></script><script src="//a:b/"></script>'),
        (302, "", {"Location": "https://login.example/"}),
        (302, "", {"Location": "http://[bad"}),
        (302, "", {"Location": "/"}),
    ],
)
async def test_what_is_the_same_under_any_name_stays_direct(judge, answer):
    assert await judge(lambda _: answer) is None
    assert len(judge.asked) <= 2 * (1 + visitor.MAX_REDIRECTS)


async def test_a_plain_page_is_asked_for_once(judge):
    assert await judge({"/": PAGE}, server_on(3000)) is None
    assert judge.asked == ["/"]


async def test_it_asks_as_a_browser_does_and_follows_redirects(judge):
    def answer(request):
        if "text/html" not in request.headers["Accept"]:
            return 200, "{}", JSON
        if request.path == "/":
            return 302, "", {"Location": "app/"}
        if request.path == "/app/":
            return 307, "", {"Location": f"http://{request.headers['Host']}/app/log in?to=1"}
        return PAGE if request.is_local else (403, "")

    assert await judge(answer) == REFUSES
    assert judge.asked[:3] == ["/", "/app/", "/app/log%20in?to=1"]


@pytest.mark.parametrize(
    "answer",
    [
        HANG_UP,
        (500, "<p>Syntax error</p>"),
        (503, "<p>Nuxt is starting</p>"),
        (200, "Compiling..."),
        (200, "<title>Loading</title><style>p {}</style>"),
        (200, "<p>Starting</p><script>setTimeout(() => location.reload(), 500)</script>"),
        (200, "<p>Building</p><script src=/spin.js></script>", {"Refresh": "1"}),
        (202, "", {"Retry-After": "1"}),
    ],
)
async def test_a_server_that_is_not_ready_is_not_judged(judge, answer):
    with pytest.raises(Undecided):
        await judge(lambda _: answer)


async def test_a_server_that_gets_ready_between_two_requests_is_not_said_to_refuse(judge):
    with pytest.raises(Undecided):
        await judge(lambda _: (503, "") if len(judge.asked) == 1 else PAGE)


async def test_a_silent_server_is_not_judged(monkeypatch):
    monkeypatch.setattr(direct, "VISIT_DEADLINE", 0.05)
    (listener,) = await trio.open_tcp_listeners(0, host="127.0.0.1")
    async with listener:
        with pytest.raises(Undecided):
            await why_direct_fails(server_on(listener.socket.getsockname()[1]), NAME, ())


async def test_a_trusted_server_that_sends_hsts_is_relayed(serve, home, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(NAME).configure_cert(context)
    authority.cert_pem.write_to_path(home / "ca")
    monkeypatch.setenv("SSL_CERT_FILE", str(home / "ca"))
    site = ThreadingHTTPServer(("127.0.0.1", 0), Site)
    site.socket, site.asked = context.wrap_socket(site.socket, server_side=True), []
    server = server_on(serve(site), tls=True)
    site.answer = lambda _: PAGE
    assert await why_direct_fails(server, NAME, ()) is None
    site.answer = lambda _: (*PAGE, {"Strict-Transport-Security": "max-age=60"})
    assert "insist on HTTPS" in await why_direct_fails(server, NAME, ())


async def test_a_port_for_sockets_has_no_page(judge):
    with pytest.raises(SocketsOnly):
        await judge({"/": (426, "Upgrade Required")})


@pytest.mark.parametrize(
    "tag",
    [
        '<script type="module" src="/assets/a.js"></script>',
        "<base href=/assets/><SCRIPT data-src=x SRC='a.js'></SCRIPT>",
        '<link href="assets/a.js" rel="modulepreload">',
        "<link rel=stylesheet href=/assets/a.js>",
        '<script type="module">import("/assets/a.js")</script>',
    ],
)
@pytest.mark.parametrize("header", ["Host", "Origin"])
async def test_a_page_whose_scripts_are_refused_is_relayed(judge, tag, header):
    def answer(request):
        if request.path != "/assets/a.js":
            return 200, tag
        return (403, "") if NAME in request.headers[header] else (200, "run()", SCRIPT)

    assert await judge(answer) == f"refuses its scripts to the host name {NAME}"


async def test_a_script_that_is_missing_for_everyone_changes_nothing(judge):
    assert await judge({"/": (200, "<script src=/gone.js></script>")}) is None


async def test_a_page_whose_script_is_not_built_yet_is_not_judged(judge):
    with pytest.raises(Undecided):
        await judge({"/": (200, "<script src=/a.js></script>"), "/a.js": (504, "")})


@pytest.mark.parametrize(("process", "pages"), [("next-server (v16)", 0), ("node", 1)])
async def test_next_is_asked_about_its_socket(judge, process, pages):
    def answer(request):
        if request.path == "/":
            return *PAGE, {"X-Powered-By": "Next.js"}
        return (403, "Unauthorized") if NAME in request.headers["Origin"] else (404, "")

    assert await judge(answer, process=process) == REFUSES
    assert judge.asked.count("/") == pages


def with_script(source, path="/main.js"):
    return {"/": (200, f"<script src={path}></script>"), path: (200, source, SCRIPT)}


@pytest.mark.parametrize(
    ("site", "port"),
    [
        ({"/": (302, "", {"Location": "http://localhost:PORT/app"})}, "PORT"),
        ({"/": (302, "", {"Location": "http://127.0.0.1:5173"})}, 5173),
        ({"/": (200, '<script src="http://localhost:5173/@vite/client"></script>')}, 5173),
        ({"/": (200, r'<script>root = "http:\/\/0.0.0.0:PORT"</script>')}, "PORT"),
        (with_script("new WebSocket('ws://[::1]:PORT')"), "PORT"),
        (with_script(f"{'pad();' * 200_000}fetch('//LOCALHOST:5173')"), 5173),
        (with_script('import a from "./a.js"') | {"/a.js": (200, "'localhost:5173'")}, 5173),
        (with_script("fetch('http://localhost:9000')"), 9000),  # It may start later.
        (with_script('socketHost = `${"localhost" || url.hostname}`', "/@vite/client"), "PORT"),
    ],
)
async def test_a_page_that_names_its_project_on_loopback_is_relayed(judge, site, port):
    assert await judge(site, server_on(5173)) == f"sends the browser to localhost:{port}"


@pytest.mark.parametrize(
    "source", ["`//${location.hostname}:8000`", "location.hostname + ':8000'", f"'{NAME}:8000'"]
)
async def test_a_page_that_names_another_port_of_its_host_is_relayed(judge, source):
    why = await judge(with_script(source), server_on(8000))
    assert why == "uses its project's server on port 8000"


@pytest.mark.parametrize(
    "site",
    [
        with_script('wait({"ms":8000}, `${location.hostname}:PORT`)'),
        with_script('serverHost = "localhost:PORT/"', "/@vite/client"),
    ],
)
async def test_other_mentions_of_ports_change_nothing(judge, site):
    assert await judge(site, server_on(8000)) is None


async def test_a_page_beside_an_api_is_relayed_and_an_api_is_not(judge):
    api = server_on(8000, is_api=True)
    assert await judge({"/": PAGE}, api) == "may call its project's API on port 8000"
    assert await judge({"/": (200, "{}", JSON)}, api, is_api=True) is None
    assert await judge({"/": (404, "<pre>Cannot GET /</pre>")}, api, is_api=True) is None


async def test_a_huge_app_gets_few_requests_and_its_entry_is_among_them(judge):
    def answer(request):
        if request.path == "/":
            return 200, "".join(f"<script src=/{n}.js></script>" for n in range(100))
        return 200, "".join(f'import "{request.path}/{n}.js";' for n in range(100)), SCRIPT

    assert await judge(answer) is None
    assert len(judge.asked) == 1 + direct.MAX_ASSETS
    assert {"/0.js", "/99.js"} <= set(judge.asked)


@pytest.mark.parametrize("kind", ["text/html", "text/event-stream", "video/mp4"])
async def test_a_body_that_never_ends_is_cut_short(judge, kind):
    endless = iter(lambda: b"<p>More</p>" * 1000, None)
    assert await judge({"/": (200, endless, {"Content-Type": kind})}) is None


async def test_a_page_that_stalls_is_judged_by_what_came(judge, cleanup):
    over = threading.Event()
    cleanup.callback(over.set)

    def stalling():
        yield "<img src=//localhost:PORT/a.png>"
        over.wait()

    assert await judge({"/": (200, stalling())}) == "sends the browser to localhost:PORT"
