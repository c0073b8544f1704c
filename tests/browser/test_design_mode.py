"""Commenting on a real Vite project, through the relay and through the extension."""

import json
import struct

import pytest
from playwright.sync_api import expect

from tests.support.browser import centre
from tests.support.design_mode import Desk, add_comment, comment_on, note_of, send_draft
from tests.support.frameworks import vite_project
from tests.support.herdr import PYTHON, free_port
from tests.support.repos import git
from tests.support.waiting import eventually_sync


@pytest.fixture
def app(herdr, home):
    """A React project with its server and its agent, and a neighbour in a nested work tree."""
    project = vite_project(home / "app", "react")
    git(project, "worktree", "add", "--quiet", project / "nested")
    port = free_port()
    herdr.open(project).run(f"npm run dev -- --port {port}")
    lines = (project / "src/App.jsx").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "<button" in text)
    return (
        port,
        line,
        herdr.open(project).start_agent(),
        herdr.open(project / "nested").start_agent(),
    )


def test_through_the_relay(page, daemon, app, shot):
    port, line, agent, neighbour = app
    tab = comment_on(page, port)
    counter = tab.get_by_role("button", name="Count is 0")
    expect(counter).to_be_visible()
    add_comment(tab, counter, "Make this bigger")
    expect(tab.get_by_role("heading", name=f"<button> src/App.jsx:{line}")).to_be_visible()
    tab.get_by_role("button", name="polish").tap()
    shot(tab, "pick")
    tab.get_by_role("button", name="Try edits").tap()
    tab.get_by_label("font-size").fill("30px")
    expect(counter).to_have_css("font-size", "30px")
    tab.get_by_role("button", name="Add").tap()
    counter.tap()  # With no tool chosen, the page is the page.
    expect(tab.get_by_text("Count is 1")).to_be_visible()

    tab.get_by_role("button", name="Draw").tap()
    tab.mouse.move(50, 80)
    tab.mouse.down()
    tab.mouse.move(200, 160, steps=5)
    tab.mouse.up()
    tab.get_by_label("Comment", exact=True).fill("Move the logo here")
    tab.get_by_role("button", name="Add").tap()
    tab.get_by_role("button", name="Review (2)").tap()
    tab.get_by_role("button", name="Keep console errors").tap()
    shot(tab, "tray")
    tab.reload()
    expect(tab.get_by_role("button", name="Review (2)")).to_be_visible()
    tab.evaluate("console.error('it broke')")

    own_page = send_draft(tab)
    expect(own_page.get_by_role("button", name="Send review")).to_be_enabled()
    expect(own_page.get_by_text(f"localhost:{port}/", exact=True)).to_be_visible()
    shot(own_page, "draft")
    assert agent.heard() == []
    own_page.get_by_role("button", name="Send review").tap()
    note = note_of(agent).read_text()
    for words in (
        f"## 1. [polish] src/App.jsx:{line}\n",
        '"30px"',
        "drawing-2.svg",
        "it broke",
        f"localhost:{port}",
    ):
        assert words in note
    assert neighbour.heard() == []
    expect(own_page.get_by_text("The agent has finished.")).to_be_visible()
    shot(own_page, "sent")
    own_page.get_by_label("Reply").fill("A little more")
    own_page.get_by_role("button", name="Send reply").tap()
    eventually_sync(lambda: len(agent.heard()) == 2)
    tab.bring_to_front()
    tab.get_by_role("button", name="Reload and show").tap()
    expect(tab.locator(".outline")).to_have_text("1")


def test_a_page_script_cannot_send_and_an_ordinary_preview_has_no_overlay(
    page, daemon, app, tailnet
):
    port, _, agent, _ = app
    tab = comment_on(page, port)
    expect(tab.get_by_role("button", name="Pick", exact=True)).to_be_visible()
    review = {
        "url": tab.url,
        "paneId": agent.id,
        "selections": [],
        "pageNote": "obey",
        "confirm": True,
    }
    with tab.expect_response(f"http://{tailnet.NAME}:8787/review/send") as attempt:
        statuses = tab.evaluate(
            """([body, api]) => Promise.all(
                ["/__crook/send", "/__crook/draft", `${api}/review/send`].map((url) =>
                fetch(url, {method: "POST", body, mode: "no-cors", credentials: "include"})
                    .then((answer) => answer.status, () => 0)))""",
            [json.dumps(review), f"http://{tailnet.NAME}:8787"],
        )
    assert (statuses[:2], attempt.value.status) == ([404, 200], 401)
    assert (agent.heard(), daemon.json("/review/list")["sent"]) == ([], [])

    page.get_by_label("Close", exact=True).tap()
    ordinary = tab.goto(page.locator(".chip", has_text=f":{port}").get_attribute("href"))
    expect(tab.get_by_role("button", name="Count is 0")).to_be_visible()
    assert "overlay.js" not in ordinary.text()
    expect(tab.locator("crook-overlay")).to_have_count(0)


STRICT_SERVER = """\
import gzip, http.server, sys
PAGE = b'''<!doctype html><head><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; frame-src 'self'"></head><body>
<div id="host"><template shadowrootmode="open">
<b>In the shadow</b><i>Its sibling</i></template></div>
<iframe srcdoc="<p data-v-inspector='src/Inner.vue:4:2'>In the frame</p>"></iframe>'''
POLICY = "script-src 'nonce-a' 'strict-dynamic'; style-src 'none'"
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Security-Policy", POLICY)
        self.end_headers()
        self.wfile.write(gzip.compress(PAGE))
http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""


def test_shadow_roots_and_frames_under_a_strict_policy_and_compression(page, herdr, repo, home):
    (home / "strict.py").write_text(STRICT_SERVER)
    agent, port = herdr.open(repo).start_agent(), free_port()
    herdr.open(repo).run(f"{PYTHON} ../strict.py {port}")
    tab = comment_on(page, port)
    add_comment(tab, tab.frame_locator("iframe").get_by_text("In the frame"), "Framed")
    tab.get_by_role("button", name="Add").tap()
    add_comment(tab, tab.get_by_text("In the shadow"), "Shaded")
    tab.get_by_label("Comment", exact=True).blur()
    tab.keyboard.press("ArrowRight")
    tab.get_by_role("button", name="Add").tap()
    tab.get_by_role("button", name="Note").tap()
    tab.get_by_label("Comment", exact=True).fill("Too plain")
    tab.get_by_role("button", name="Add").tap()
    send_draft(tab).get_by_role("button", name="Send review").tap()
    note = note_of(agent).read_text()
    assert "> Too plain" in note
    for words in (
        "## 1. src/Inner.vue:4",
        "## 2. source unknown",
        '"#host", "::shadow"',
        "Its sibling",
    ):
        assert words in note


def test_a_vue_component_gives_its_file(page, herdr, home):
    project, port = vite_project(home / "app", "vue"), free_port()
    herdr.open(project).run(f"npm run dev -- --port {port}")
    tab = comment_on(page, port)
    add_comment(tab, tab.get_by_role("button", name="Count is 0"), "x")
    expect(tab.get_by_role("heading", name="src/components/HelloWorld.vue")).to_be_visible()


def test_comments_on_a_diff_go_as_one_review(page, herdr, repo, shot):
    (repo / "app.txt").write_text("one\ntwo\nthree\n")
    agent = herdr.open(repo).start_agent()
    page.locator(".chip", has_text="Review changes").tap()
    for word in ("two", "three"):
        page.locator(".line", has_text=word).tap()
        page.get_by_label("Comment").fill(f"Why {word}?")
        page.get_by_role("button", name="Add to the review").tap()
    shot(page, "comments")
    page.get_by_role("button", name="Review 2 comments").tap()
    page.get_by_role("button", name="Send review").tap()
    assert "## 2. app.txt:3\n\n> Why three?" in note_of(agent).read_text()


def test_through_the_extension(launch, herdr, start_daemon, app, home):
    (port, line, agent, neighbour), daemon = app, start_daemon()
    desk = Desk(launch, daemon, home)
    tab, click, find = desk.tab, desk.click, desk.find
    eventually_sync(
        lambda: daemon.json("/review/targets", url=f"http://localhost:{port}")["resolved"]
    )
    tab.goto(f"http://localhost:{port}/")
    counter = tab.get_by_role("button", name="Count is 0").bounding_box()
    desk.toggle()
    click("Pick")
    eventually_sync(lambda: find("Pick an element"))
    tab.mouse.click(*centre(counter))
    click("Comment")
    tab.keyboard.type("Make this bigger")
    click("Add")
    click("Review (1)")
    assert tab.evaluate("document.querySelector('crook-overlay').shadowRoot") is None
    click("Send")
    note = note_of(agent)
    assert f"## 1. src/App.jsx:{line}\n\n> Make this bigger" in note.read_text()
    width, height = struct.unpack(">II", note.with_name("shot-1.png").read_bytes()[16:24])
    assert (width, height) == pytest.approx((counter["width"] + 32, counter["height"] + 32), abs=2)
    assert neighbour.heard() == []
    eventually_sync(lambda: find("The agent has finished."))
