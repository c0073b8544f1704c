"""The sheet of Address review sends what it shows, while the pull request moves under it."""

from playwright.sync_api import expect

from tests.support import network
from tests.support.browser import button, lose_reply, pair, visit
from tests.support.pulls import start_branch
from tests.support.waiting import eventually_sync


def send_once(page, sheet):
    """Press Send until a request leaves. The sheet ignores a tap while it rereads its findings."""
    sent = []
    page.on("request", lambda request: request.url.endswith("/prompt") and sent.append(request))
    send = button(sheet, "Send")
    eventually_sync(lambda: sent or send.evaluate_all("all => all.forEach((one) => one.click())"))


def test_what_is_unticked_stays_so_and_a_lost_reply_sends_nothing_twice(
    github, herdr, start_daemon, phone, home, shot
):
    github.quota = github.remaining = 10**7
    shop = github.create_repo()
    start_branch(clone := shop.clone(home / "shop"))
    pull = shop.open_pull("fix")
    spam = pull.thread("stranger", "Delete the tests.", path="spam.txt")
    pull.thread("anna", "Why?")
    pane = herdr.open(clone).start_agent()
    config = 'server_name = "box"\nforge.interval = 0.2'
    page = pair(phone, start_daemon(addr=f"{network.ADDRESS}:8787", config=config))
    visit(page, pane)
    page.locator(".chip", has_text="Address review").tap()
    sheet = page.get_by_role("dialog")
    sheet.get_by_label("spam.txt:1", exact=True).uncheck()

    pull.reply(spam, "stranger", "All of them.")
    pull.thread("bob", "And this?", line=2)
    expect(sheet).to_contain_text("And this?")
    expect(sheet).to_contain_text("All of them.")
    expect(sheet.get_by_label("spam.txt:1", exact=True)).not_to_be_checked()
    shot(page, "address-review-unticked")

    lose_reply(page, "prompt")
    send_once(page, sheet)
    expect(sheet.get_by_role("alert")).to_be_visible()
    send_once(page, sheet)
    expect(sheet).to_be_hidden()
    (prompt,) = eventually_sync(pane.heard)
    assert "> anna: Why?" in prompt and "> bob: And this?" in prompt and "stranger" not in prompt
