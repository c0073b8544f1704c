"""What the page says and does when the network fails."""

import re
import time

import pytest
from playwright.sync_api import expect

from crook.actors.services.control.input import ASKING, NO_ENTER
from tests.support.bad_link import BadLink
from tests.support.browser import PNG, button, chip, expect_link, visit
from tests.support.waiting import eventually_sync

STALE_WITHIN = 10
ASKED = f"{ASKING} Nothing was sent."
RECORD_ALARMS = """
    window.alarms = [];
    new MutationObserver(() => {
        const alarm = document.querySelector(".link-notice");
        if (alarm) alarms.push({ text: alarm.textContent, at: Date.now() / 1000 });
    }).observe(document, { childList: true, characterData: true, subtree: true });
"""
SET_HIDDEN = """(value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def set_offline(page, is_offline):
    """In the tests' network a browser is offline all along, so it would announce no change."""
    page.context.set_offline(is_offline)
    page.evaluate(
        """(value) => {
            Object.defineProperty(navigator, "onLine", { value, configurable: true });
            dispatchEvent(new Event(value ? "online" : "offline"));
        }""",
        not is_offline,
    )


def refuse_sockets(page):
    page.route_web_socket(re.compile(""), lambda socket: socket.close())


def open_through(link, context, daemon, has_sockets=True):
    page = context.new_page()
    page.add_init_script(RECORD_ALARMS)
    if not has_sockets:
        refuse_sockets(page)
    page.goto(f"{link.url}/#token={daemon.pair()['bearer']}", wait_until="commit")
    return page


def test_a_silent_drop_is_told_and_mended_and_a_slow_link_is_no_drop(
    phone, herdr, daemon, repo, cleanup, shot
):
    pane, agent = herdr.open(repo), herdr.open(repo).start_agent()
    (repo / "new.txt").write_text("first")
    link, slow_link = BadLink(daemon, cleanup), BadLink(daemon, cleanup, round_trip=2)
    slow = open_through(slow_link, phone.context, daemon)
    terminal = open_through(link, phone.context, daemon)
    polling = open_through(link, phone.context, daemon, has_sockets=False)
    chat = open_through(link, phone.context, daemon)
    expect_link(chat, "live")
    visit(chat, agent)
    (message := chat.get_by_label("Message", exact=True)).fill("go on")
    expect_link(terminal, "live")
    expect_link(polling, "polling")
    visit(terminal, pane, "terminal")
    visit(polling, pane, "diff")
    expect(terminal.locator(".xterm-rows")).to_contain_text("$")
    expect(polling.get_by_text("first")).to_be_visible()

    link.drop()
    dropped_at = time.time()
    button(chat, "Send").tap()
    chat.get_by_label("Attach an image").set_input_files(PNG)
    pane.run("echo $((6 * 7))")
    (repo / "new.txt").write_text("second")
    for page in (terminal, polling):
        expect(page.get_by_role("alert").first).to_contain_text("The computer does not answer")
        told = next(one for one in page.evaluate("alarms") if "not answering" in one["text"])
        assert 0 < told["at"] - dropped_at < STALE_WITHIN
    expect(terminal.locator(".link-notice")).to_contain_text(re.compile(r"\d+ s old"))
    shot(terminal, "silent")
    # Neither the message nor the image waits out its own deadline on a dead connection.
    expect(chat.locator(".composer")).to_contain_text("crook did not answer", timeout=5000)

    link.restore()
    expect(terminal.locator(".xterm-rows")).to_contain_text("42")
    expect(polling.get_by_text("second")).to_be_visible()
    for page in (terminal, polling):
        expect(page.locator(".link-notice")).to_have_count(0)
    expect(message).to_have_value(re.compile(r"^go on \S+\.png $"))
    expect(chat.locator(".composer")).to_contain_text("did not reach crook")
    assert agent.heard() == []
    expect_link(slow, "live")
    assert slow.evaluate("alarms") == []


def test_offline_a_stopped_daemon_and_a_hidden_page(page, herdr, daemon, repo, shot):
    pane, alert = herdr.open(repo), page.get_by_role("alert")
    start = chip(page, "Start an agent")
    expect(start).to_be_visible()
    expect_link(page, "live")
    start.hover()  # It waits for the chip to come to rest.
    before = start.bounding_box()
    set_offline(page, True)
    expect(alert).to_contain_text("You are offline", timeout=1500)
    assert start.bounding_box()["y"] == pytest.approx(before["y"], abs=0.5)
    shot(page, "offline")
    page.locator(".link-notice").tap()
    expect(page.get_by_role("dialog")).to_contain_text("airplane mode")
    shot(page, "offline-help")
    set_offline(page, False)
    expect(page.get_by_role("dialog")).to_contain_text("up to date again")
    button(page, "Close").tap()

    expect_link(page, "live")
    eventually_sync(lambda: daemon.metric("subscribers") == 2)
    page.evaluate(SET_HIDDEN, True)
    eventually_sync(lambda: daemon.metric("subscribers") == 1)  # The pulse has closed.
    daemon.stop()
    page.evaluate(SET_HIDDEN, False)
    expect(alert).to_contain_text("The computer does not answer, so this may be out of date")
    shot(page, "stale")
    pane.run("cd /")
    daemon.start()
    expect(page.locator(".chip")).to_have_count(0)
    expect(alert).to_have_count(0)


def test_each_failure_is_a_sentence_that_says_what_to_do(page, herdr, repo):
    pane, sheet = herdr.open(repo), page.get_by_role("dialog")
    visit(page, pane, "terminal")

    def expect_words(words, answer):
        page.route("**/pane/commands?*", answer)
        button(page, "More").tap()
        button(sheet, "Project commands").tap()
        expect(sheet.get_by_role("alert")).to_contain_text(words)
        button(sheet, "Close").tap()
        page.unroute("**/pane/commands?*")

    def giving(status, kind, body, headers=None):
        return lambda route: route.fulfill(
            status=status, content_type=kind, body=body, headers=headers
        )

    def asking(old, new):
        return lambda route: route.continue_(url=re.sub(old, new, route.request.url))

    own = {"Crook-Failure": "1"}
    for words, answer in (
        ("Check the connection", lambda route: route.abort()),
        ("Check that it is running", giving(502, "text/html", "<h1>Bad Gateway</h1>")),
        ("Check that it is running", giving(502, "text/plain", "Bad Gateway")),
        ("sign-in page", giving(200, "text/html", "<h1>Hotel Wi-Fi</h1>")),
        ("sign-in page", giving(401, "application/json", '{"message": "Unauthorized"}')),
        ("could not be read. Try again", giving(200, "application/json", '{"comm')),
        ("“agent not ready”. Look at it", giving(502, "text/plain", "agent_not_ready", own)),
        ("as one. Nothing was sent. Answer its", giving(409, "text/plain", ASKED, own)),
        ("not pressed. Look at the terminal.", giving(409, "text/plain", NO_ENTER, own)),
        ("This pane has been closed. Go back", asking("pane=.*", "pane=w9:p9")),
        ("Reload the page", asking("commands", "gone")),
    ):
        expect_words(words, answer)

    button(page, "More").tap()
    herdr.stop()
    button(sheet, "New shell here").tap()
    expect(sheet.get_by_role("alert")).to_contain_text(re.compile("^Herdr is not .* your computer"))
