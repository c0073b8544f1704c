"""What the page says and does when the network fails."""

import re

from playwright.sync_api import expect

from tests.support.browser import chip


def test_it_says_when_it_is_stale_and_catches_up(page, herdr, daemon, repo, shot):
    pane = herdr.open(repo)
    expect(chip(page, "Start an agent")).to_be_visible()
    daemon.stop()
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    shot(page, "stale")
    pane.run("cd /")
    daemon.start()
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator(".chip")).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_it_polls_where_websockets_fail(page, herdr, repo):
    page.route_web_socket(re.compile(""), lambda socket: socket.close())
    page.reload()
    expect(page.get_by_text("Live, by polling")).to_be_visible()
    herdr.open(repo).start_agent()
    (repo / "new.txt").write_text("first")
    chip(page, "Review changes").tap()
    expect(page.get_by_text("first")).to_be_visible()
    (repo / "new.txt").write_text("second")
    expect(page.get_by_text("second")).to_be_visible()
