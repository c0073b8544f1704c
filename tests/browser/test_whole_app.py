"""A page that names other servers by localhost, in a browser that has no localhost."""

import sys
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import trustme
from playwright.sync_api import expect

from tests.support import network
from tests.support.browser import ONLY_THE_TAILNET, PHONE
from tests.support.herdr import free_port
from tests.support.repos import make_repo
from tests.support.waiting import eventually_sync

APP_SERVER = Path(__file__).parents[1] / "support/app_server.py"
IMAGE = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>'
HELPERS = """
const json = async (...request) => (await fetch(...request)).json();
const first = (source) => new Promise((resolve, reject) => {
  source.onmessage = ({ data }) => { source.close?.(); resolve(JSON.parse(data)); };
  source.onerror = reject;
});
const loaded = (element) => new Promise((resolve, reject) => {
  Object.assign(element, { onload: () => resolve(element), onerror: reject });
});
"""


@pytest.fixture
def tab(launch):
    return launch(ONLY_THE_TAILNET, **PHONE, ignore_https_errors=True).pages[0]


@pytest.fixture
def app(herdr, home):
    """A page in `web/` and an API in `api/` of one repo, and another repo's server."""
    repo = make_repo(home / "shop")
    page, api, other = (SimpleNamespace(port=free_port()) for _ in range(3))
    folders = repo / "web", repo / "api", make_repo(home / "other")
    for server, folder in zip((page, api, other), folders, strict=True):
        folder.mkdir(exist_ok=True)
        (folder / "a.svg").write_text(IMAGE)
        server.folder, server.pane = folder, herdr.open(folder)
        server.url = f"http://localhost:{server.port}"
        server.command = f"{sys.executable} {APP_SERVER} {server.port}"
    (page.folder / "index.html").write_text("<!doctype html><h1>The page</h1>")
    api.command += f" {page.url}"
    other.command += f" {page.url}"
    return SimpleNamespace(page=page, api=api, other=other)


def start(daemon, *servers):
    for server in servers:
        server.pane.run(server.command)
    for server in servers:
        eventually_sync(lambda pane=server.pane: daemon.json("/ports", pane=pane.id)["ports"])


def enter(tab, daemon, server):
    chips = eventually_sync(lambda: daemon.row(server.pane, host=network.NAME))
    tab.goto(chips[0]["params"]["url"])


def run(tab, expression):
    return tab.evaluate(f"async () => {{ {HELPERS} return await ({expression}) }}")


def test_scripts_reach_the_api_which_sees_a_browser_at_the_desk(app, daemon, tab):
    start(daemon, app.page, app.api)
    enter(tab, daemon, app.page)
    api, port = app.api.url, app.api.port

    def saw(line, body="", cookie=None):
        origins = {"Host": f"localhost:{port}", "Origin": app.page.url}
        return {"line": line, "body": body, "Cookie": cookie, **origins}

    login = "/login?cookie=id=1; Path=/me; SameSite=None; Secure"
    run(tab, f"json('{api}{login}', {{ method: 'POST', credentials: 'include' }})")
    assert run(tab, f"json('{api}/me', {{ credentials: 'include' }})") == saw("GET /me", "", "id=1")
    assert run(tab, f"json('{api}/me?a=%20+')") == saw("GET /me?a=%20+")
    put = f"new Request(`http://${{location.hostname}}:{port}/a`, {{ method: 'PUT', body: 'b' }})"
    assert run(tab, f"json({put})") == saw("PUT /a", "b")
    assert "OPTIONS /a " in app.api.pane.screen()
    assert run(tab, f"json('/?to={api}/?to=/moved')") == saw("GET /moved")
    assert run(tab, f"fetch('{api}/a?b').then((reply) => reply.url)") == f"{api}/a?b"
    for own in ("'/own'", "new Request('/own')"):
        assert run(tab, f"json({own}, {{ credentials: 'omit' }})")["line"] == "GET /own"
    run(tab, "document.cookie = '__Host-a=1; Secure; Path=/own'")
    assert run(tab, "json('/own')")["Cookie"] == "__Host-a=1"
    assert run(tab, f"json('{app.page.url}/own')")["Host"] == f"localhost:{app.page.port}"

    xhr = f"""(() => {{
        const request = new XMLHttpRequest();
        request.open('POST', new URL('http://127.0.0.1:{port}/a'));
        request.send('b');
        return loaded(request).then(() => JSON.parse(request.response));
    }})()"""
    assert run(tab, xhr) == saw("POST /a", "b")
    assert run(tab, f"first(new WebSocket('ws://localhost:{port}/socket'))") == saw("GET /socket")
    assert run(tab, f"first(new EventSource('{api}/events'))") == saw("GET /events")
    in_worker = f"json('{api}/a').then((seen) => postMessage(JSON.stringify(seen)))"
    (app.page.folder / "worker.js").write_text(f"const Request = 1, URL = 2; {HELPERS} {in_worker}")
    for kind in ("classic", "module"):
        assert run(tab, f"first(new Worker('worker.js', {{ type: '{kind}' }}))") == saw("GET /a")
        blob = "URL.createObjectURL(await (await fetch('worker.js')).blob())"
        assert run(tab, f"first(new Worker({blob}, {{ type: '{kind}' }}))") == saw("GET /a")
    # The API allows PUT and no more, so its CORS rules refuse this as they would at the desk.
    refused = f"fetch('{api}/a', {{ method: 'DELETE' }}).catch(String)"
    assert run(tab, refused) == "TypeError: Failed to fetch"


PAGE = """\
<!doctype html>
<link rel="manifest" href="/manifest.json">
<link rel="stylesheet" href="{api}/a.css">
<link rel="stylesheet" href="/own.css">
<script type="module" nonce="n">import "{api}/count.js";</script>
<script type="module" src="{api}/first.js"></script>
<script src="{api}/classic.js" crossorigin></script>
<script nonce="n">document.write('<script src="{api}/written.js"><\\/script>')</script>
<img id="parsed" src="{api}/a.svg"><p id="painted">Text</p>
<a href="{api}/linked">Link</a>
<form method="post" action="{api}/posted"><button name="matches">Post</button></form>
"""
API_FILES = {
    "a.css": "@import 'b.css';",
    "b.css": "p { color: rgb(1, 2, 3) }",
    "first.js": "import '/count.js'; import '/second.js';",
    "written.js": "window.written = true;",
    "second.js": "window.second = true;",
    "count.js": "window.runs = (window.runs ?? 0) + 1;",
    "classic.js": "window.lazy = import('./lazy.js');",
    "lazy.js": "export { value } from './deep.js';",
    "deep.js": "export const value = 7;",
}


def test_assets_links_and_forms_reach_the_api_under_the_pages_policy(app, daemon, tab):
    api, web = app.api.url, app.page.folder
    (web / "index.html").write_text(PAGE.format(api=api))
    policy = f"default-src 'self' {api}; script-src 'nonce-n' {api}; upgrade-insecure-requests"
    policy += "; worker-src blob:"
    (web / "index.html.headers").write_text(f"Content-Security-Policy: {policy}")
    (web / "manifest.json").write_text('{"name": "Shop"}')
    (web / "own.css").write_text(f"#painted {{ background: url({api}/painted) }}")
    for name, text in API_FILES.items():
        (app.api.folder / name).write_text(text)
    start(daemon, app.page, app.api)
    enter(tab, daemon, app.page)

    assert run(tab, "[runs, second, written, (await lazy).value]") == [1, True, True, 7]
    expect(tab.locator("#parsed")).to_have_js_property("naturalWidth", 7)
    expect(tab.locator("p")).to_have_css("color", "rgb(1, 2, 3)")
    eventually_sync(lambda: "GET /painted " in app.api.pane.screen())
    manifest = tab.context.new_cdp_session(tab).send("Page.getAppManifest")
    assert manifest["data"] == '{"name": "Shop"}'
    as_written = "[parsed.src, parsed.getAttribute('src'), parsed.getAttributeNames().sort()]"
    assert run(tab, as_written) == [f"{api}/a.svg", f"{api}/a.svg", ["id", "src"]]
    assert run(tab, "document.querySelectorAll('script').length") == 5
    made = f"loaded(Object.assign(new Image(), {{ src: '{api}/a.svg?made' }}))"
    assert run(tab, f"(await {made}).naturalWidth") == 7
    cors = f"Object.assign(new Image(), {{ src: '{api}/a.svg?cors', crossOrigin: '' }})"
    assert run(tab, f"(await loaded({cors})).naturalWidth") == 7
    markup = f'<img src="{api}/a.svg?inner"><noscript><b>a</b></noscript>'
    run(tab, f"painted.innerHTML = '{markup}'")
    expect(tab.locator("p img")).to_have_js_property("naturalWidth", 7)
    assert run(tab, "painted.innerHTML") == markup
    first_js = "document.querySelector('[src$=\"first.js\"]')"
    assert (
        run(tab, f"{first_js}.outerHTML") == f'<script type="module" src="{api}/first.js"></script>'
    )
    again = f"Object.assign(document.createElement('script'), {{ src: '{api}/count.js' }})"
    again = f"loaded(document.head.appendChild(Object.assign({again}, {{ type: 'module' }})))"
    assert run(tab, f"{again}.then(() => runs)") == 1
    with tab.expect_response(lambda reply: "a.svg?mask" in reply.url) as mask:
        run(tab, f"parsed.style.maskImage = 'url({api}/a.svg?mask)'")
    assert mask.value.status == 200
    with tab.expect_response(lambda reply: "a.svg?damask" in reply.url) as plain:
        run(tab, f"parsed.style.cssText = 'background: url({api}/a.svg?damask)'")
    assert "crook_preview" not in plain.value.url  # The page may save its style.
    in_blob = "new Worker(URL.createObjectURL(new Blob(['postMessage(7)'])))"
    assert run(tab, f"first({in_blob})") == 7  # The policy would not let it import a blob.
    shadow = "painted.attachShadow({ mode: 'open' })"
    run(tab, f"""{shadow}.innerHTML = '<img id="shadowed" src="{api}/a.svg?shadow">'""")
    expect(tab.locator("#shadowed")).to_have_js_property("naturalWidth", 7)

    for follow, line in (
        (tab.get_by_role("link").tap, "GET /linked"),
        (tab.get_by_role("button").tap, "POST /posted"),
        (lambda: run(tab, f"location.href = '{api}/assigned'"), "GET /assigned"),
    ):
        follow()
        expect(tab.locator("body")).to_contain_text(line)
        tab.go_back()


def test_another_trees_port_is_explained_and_a_late_server_is_found(app, daemon, tab, shot):
    start(daemon, app.page, app.other)
    enter(tab, daemon, app.other)  # So this browser holds a grant for that one too.
    other_relay = tab.url
    enter(tab, daemon, app.page)
    before = app.other.pane.screen()

    text = run(tab, f"fetch('{app.other.url}/secret').then((reply) => reply.text())")
    assert text.startswith(f"Port {app.other.port} is out of reach. ")
    expect(tab.get_by_role("alert")).to_contain_text(f"asked for port {app.other.port}, where no")
    shot(tab, "port-out-of-reach-notice")
    for url in (f"ws://localhost:{app.other.port}", other_relay.replace("http", "ws")[:-1]):
        assert run(tab, f"first(new WebSocket('{url}/socket')).catch(() => 'no')") == "no"
    assert "/secret" not in app.other.pane.screen().removeprefix(before)
    assert "/socket" not in app.other.pane.screen()

    own_pass = run(tab, f"json('/__crook/preview/lookup/{app.page.port}')")["pass"]
    path = f"__crook/preview/lookup/{app.page.port}"
    by_pass = httpx.get(f"{tab.url}{path}?crook_preview={own_pass}", trust_env=False)
    assert by_pass.json()["line"] == f"GET /{path}"  # So it leads to no other relay's pass.

    page_url = tab.url
    run(tab, f"location.href = '{app.api.url}/late'")
    expect(tab.get_by_role("heading")).to_have_text(f"Port {app.api.port} is out of reach")
    shot(tab, "port-out-of-reach")
    app.api.pane.run(app.api.command)
    expect(tab.locator("body")).to_contain_text("GET /late")
    assert tab.url != page_url


def test_open_tabs_work_again_after_a_restart_of_crook_or_of_a_server(
    app, daemon, tab, herdr, shot
):
    start(daemon, app.page, app.api)
    enter(tab, daemon, app.page)
    ask = f"json('{app.api.url}/a').then(({{ line }}) => line, String)"
    assert run(tab, ask) == "GET /a"
    daemon.stop()
    daemon.start()
    assert run(tab, ask) == "GET /a"

    app.api.pane.interrupt()
    eventually_sync(app.api.pane.at_prompt)
    assert run(tab, ask) == "TypeError: Failed to fetch"
    herdr.open(app.api.folder).run(app.api.command)  # Another pane, so another relay.
    eventually_sync(lambda: run(tab, ask) == "GET /a")

    app.page.pane.interrupt()
    eventually_sync(app.page.pane.at_prompt)
    tab.reload()
    expect(tab.get_by_role("heading")).to_have_text(f"Port {app.page.port} went quiet")
    assert run(tab, "document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    shot(tab, "server-stopped")
    daemon.stop()
    app.page.pane.run(app.page.command)
    daemon.start()
    expect(tab.get_by_role("heading")).to_have_text("The page")

    app.page.pane.interrupt()
    eventually_sync(app.page.pane.at_prompt)
    tab.goto(f"{tab.url}?kept")
    herdr.open(app.page.folder).run(app.page.command)
    expect(tab.get_by_role("heading")).to_have_text("The page")
    assert tab.url.endswith("/?kept")


def test_over_https_the_api_is_reached_by_https_too(app, start_daemon, tailnet, home, tab):
    certificate = trustme.CA().issue_cert(tailnet.NAME)
    certificate.private_key_and_cert_chain_pem.write_to_path(home / "pem")
    config = f'[tls]\ncert = "{home}/pem"\nkey = "{home}/pem"'
    daemon = start_daemon(addr=f"{tailnet.ADDRESS}:0", config=config)
    start(daemon, app.page, app.api)
    enter(tab, daemon, app.page)
    assert tab.url.startswith("https://")
    assert run(tab, f"json('{app.api.url}/a', {{ method: 'PUT' }})")["Origin"] == app.page.url
    own_socket = "first(new WebSocket(`ws://${location.host}/socket`))"
    assert run(tab, own_socket)["Origin"] == app.page.url


def test_a_setting_leaves_pages_as_they_were_sent(app, start_daemon, tailnet, tab):
    daemon = start_daemon(addr=f"{tailnet.ADDRESS}:0", config="relay.whole_app = false")
    start(daemon, app.page, app.api)
    enter(tab, daemon, app.page)
    assert tab.reload().text() == (app.page.folder / "index.html").read_text()
    assert run(tab, f"fetch('{app.api.url}').catch(String)") == "TypeError: Failed to fetch"
    assert run(tab, f"json('/__crook/preview/lookup/{app.api.port}')") is None
