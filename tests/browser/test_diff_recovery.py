"""A read that fails leaves the diff screen as it was, with a warning, until one works."""

import contextlib
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button
from tests.support.diff_screen import LINES, line, open_diff, overwrite, png, start_branch, tab
from tests.support.repos import commit
from tests.support.waiting import PATIENCE, eventually_sync

LONGEST_BACKOFF = 8
FAULTS = {
    "no answer": lambda route: route.abort(),
    "5xx": lambda route: route.fulfill(status=502, content_type="text/plain", body="git failed."),
    "cut short": lambda route: route.fulfill(content_type="application/json", body='{"branch'),
}


def set_hidden(page, hidden):
    page.evaluate(
        """(value) => {
            Object.defineProperty(document, "hidden", { value, configurable: true });
            document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )


@contextlib.contextmanager
def failing(page, path, fault="5xx"):
    """Reads of this route fail within the block, which must cause one. Nothing prompts a retry."""
    pattern = re.compile(rf"{path}\?")
    page.route(pattern, FAULTS[fault])
    yield lambda: expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    page.unroute(pattern)
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize("fault", FAULTS)
def test_the_diff(page, herdr, repo, fault, shot):
    (repo / "app.txt").write_text("first\n")
    open_diff(page, herdr, repo)
    expect(line(page, "first")).to_be_visible()
    with failing(page, "/diff", fault) as warned:
        overwrite(repo / "app.txt", b"second\n")
        warned()
        expect(page.locator(".line")).to_have_count(2)
        shot(page, "diff-stale")
    expect(line(page, "second")).to_be_visible()


def test_a_first_read_and_the_commits(page, herdr, repo):
    start_branch(repo, {"a.txt": "a\n"}, "First")
    open_diff(page, herdr, repo)
    with failing(page, "/diff") as warned:
        tab(page, "Commits").check()
        warned()
    expect(page.get_by_role("link", name="First")).to_be_visible()
    with failing(page, "/diff/commits") as warned:
        commit(repo, {"b.txt": "b\n"}, "Second")
        warned()
        expect(page.get_by_role("link", name="First")).to_be_visible()
    expect(page.get_by_role("link", name="Second")).to_be_visible()


def test_context_a_whole_file_and_a_folder(page, herdr, repo):
    commit(repo, {"long.txt": LINES})
    (repo / "long.txt").write_text(LINES.replace("line 50", "line fifty"))
    open_diff(page, herdr, repo)
    with failing(page, "/diff/expand") as warned:
        button(page, "Show more below").tap()
        warned()
    expect(line(page, "line 93 of")).to_be_visible()

    page.get_by_label("Open the whole file").tap()
    expect(page.locator(".line")).to_have_count(100)
    with failing(page, "/diff/expand", "no answer") as warned:
        overwrite(repo / "long.txt", b"short\n")
        warned()
        expect(page.locator(".line").first).to_be_visible()
    expect(page.locator(".line code")).to_have_text(["short"])

    with failing(page, "/diff/files") as warned:
        page.get_by_label("Folders").get_by_role("link").tap()
        warned()
    expect(page.get_by_role("link", name="app.txt")).to_be_visible()


def test_an_image(page, herdr, repo):
    (repo / "logo.png").write_bytes(png(10, 10))
    open_diff(page, herdr, repo)
    expect(page.locator("figcaption")).to_contain_text("10 × 10")
    with failing(page, "/diff/image") as warned:
        overwrite(repo / "logo.png", png(20, 20))
        warned()
        expect(page.get_by_alt_text("logo.png")).to_be_visible()
    expect(page.locator("figcaption")).to_contain_text("20 × 20")


def test_a_dropped_socket(page, herdr, repo):
    sockets = []

    def connect(socket):
        sockets.append(socket)
        if len(sockets) == 1:
            socket.connect_to_server()
        else:
            socket.close()

    page.route_web_socket(re.compile("/diff/stream"), connect)
    page.reload()
    (repo / "app.txt").write_text("first\n")
    open_diff(page, herdr, repo)
    with failing(page, "/diff", "no answer") as warned:
        sockets[0].close()
        warned()
        (repo / "app.txt").write_text("second\n")
    expect(line(page, "second")).to_be_visible()

    page.get_by_label("Open the whole file").tap()
    expect(page.get_by_label("Folders")).to_be_visible()
    for word in ("third", "fourth"):
        (repo / "app.txt").write_text(f"{word}\n")
        expect(page.locator(".line code")).to_have_text([word])


def test_without_sockets_tabs_leave_connections_free_to_save(page, herdr, repo):
    held = set()
    page.context.route_web_socket(re.compile(""), lambda socket: socket.close())
    page.reload()
    page.context.on("request", lambda request: "wait=" in request.url and held.add(request))
    for ending in ("requestfinished", "requestfailed"):
        page.context.on(ending, lambda request: held.discard(request))
    (repo / "app.txt").write_text("first\n")
    open_diff(page, herdr, repo)
    second = page.context.new_page()
    second.goto(page.url)
    line(second, "first").tap()
    second.get_by_role("textbox").fill("Why?")
    button(second, "Add to the review").tap()
    for each in (second, page):
        expect(each.locator(".line-comment")).to_contain_text("Why?")
    eventually_sync(lambda: page.title() and len(held) == 4)  # A call lets events arrive.

    set_hidden(page, True)
    second.close()
    eventually_sync(lambda: page.title() and not [it for it in held if it.frame.page is page])
    (repo / "app.txt").write_text("second\n")
    set_hidden(page, False)
    expect(line(page, "second")).to_be_visible()


def test_a_daemon_that_restarts(page, herdr, daemon, repo):
    (repo / "app.txt").write_text("first\n")
    open_diff(page, herdr, repo)
    daemon.stop()
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    expect(line(page, "first")).to_be_visible()
    (repo / "app.txt").write_text("second\n")
    daemon.start()
    timeout = (LONGEST_BACKOFF + PATIENCE) * 1000
    expect(line(page, "second")).to_be_visible(timeout=timeout)
    expect(page.get_by_role("alert")).to_have_count(0, timeout=timeout)
