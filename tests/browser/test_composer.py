"""The message box."""

from playwright.sync_api import expect

from tests.support.browser import PNG
from tests.support.transcripts import Claude


def test_a_command_or_an_image_is_pending_until_in_the_transcript(page, herdr, repo, home, shot):
    herdr.open(repo).pose_as("claude")
    page.route("**/prompt", lambda route: route.fulfill(json={"ok": True, "acknowledged": True}))
    page.get_by_role("link", name="claude").tap()
    expect(page.get_by_text("Nothing has been said yet")).to_be_visible()
    store = Claude(home, repo)
    page.get_by_label("Message").fill("/comp")
    expect(page.get_by_role("button", name="/compact")).to_be_visible()
    shot(page, "typeahead")
    page.get_by_role("button", name="/compact").tap()
    page.get_by_role("button", name="Send").tap()
    expect(page.locator("[data-pending]")).to_contain_text("/compact")
    store.say("user", "<command-name>/compact</command-name>")
    expect(page.locator(".message")).to_have_text(["/compact"])

    page.get_by_label("Attach an image").set_input_files(PNG)
    expect(page.get_by_label("Message")).not_to_be_empty()
    page.get_by_role("button", name="Send").tap()
    expect(page.locator("[data-pending]")).to_contain_text(".png")
    store.say("user", "[Image #1]")
    expect(page.locator("[data-pending]")).to_have_count(0)
