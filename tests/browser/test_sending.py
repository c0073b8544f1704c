"""Sending from the page to the stand-in agent, over a link that loses replies."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.support import network
from tests.support.browser import button, card, lose_reply, visit
from tests.support.waiting import eventually_sync

NO_REPLY = "crook did not answer"
# The page also asks by itself, every 2 s, and a tap after it has found out is a new message.
TAP_SEND_IF_UNANSWERED = """() => {
    const isUnanswered = document.querySelector(".composer").textContent.includes("did not answer");
    if (isUnanswered) document.querySelector(".send").click();
}"""


@pytest.fixture
def pane(page, herdr, repo):
    pane = herdr.open(repo).start_agent()
    visit(page, pane)
    return pane


def hold_prompt(page):
    """Tap Send, and give its request, which has not reached crook yet."""
    held = []
    page.route("**/prompt", lambda route: held.append(route), times=1)
    with page.expect_request("**/prompt"):
        button(page, "Send").tap()
    expect(button(page, "Send")).to_be_disabled()
    return held[0]


def pass_on(request):
    """Give crook a request whose page is no longer there for the reply."""
    url = request.url.replace(network.NAME, network.ADDRESS)
    body = request.post_data_buffer
    return httpx.post(url, headers=request.headers, content=body, trust_env=False, timeout=60)


def test_a_prompt_whose_reply_was_lost_is_typed_once_and_leaves_the_box(page, pane):
    message, send, texts = page.get_by_label("Message"), button(page, "Send"), []
    page.on("request", lambda sent: sent.url.endswith("/prompt") and texts.append(sent.post_data))
    ways_to_find_out = {None: lambda: send.tap(force=True), 502: page.reload, 504: lambda: None}
    for times, (status, find_out) in enumerate(ways_to_find_out.items(), 1):
        message.fill("go on")
        page.route("**/prompt", lambda route: route.abort())
        lose_reply(page, "/prompt", status)
        send.tap()
        expect(page.get_by_role("alert")).to_contain_text(NO_REPLY)
        expect(message).to_have_value("go on")
        page.unroute("**/prompt")
        find_out()
        expect(page.locator(".message[data-role=user]:not([data-pending])")).to_have_count(times)
        expect(message).to_have_value("")
        expect(page.locator(".composer [role=alert], [data-pending]")).to_have_count(0)
        assert pane.heard() == ["go on"] * times
        assert sum("go on" in text for text in texts) == times  # No question holds the text.


def test_a_draft_leaves_its_box_when_it_is_sent_whatever_the_page_does_meanwhile(page, pane, shot):
    message = page.get_by_label("Message")
    message.fill("one")
    route = hold_prompt(page)
    expect(message).to_have_value("one")
    shot(page, "sending")
    message.press_sequentially(" two")
    visit(page, pane, "terminal")
    expect(message).to_have_count(0)
    with page.expect_response("**/prompt"):
        route.continue_()
    visit(page, pane)
    expect(message).to_have_value("two")

    # A reload, with a request that crook got.
    assert pass_on(hold_prompt(page).request).is_success
    page.reload()
    # Until the conversation is known, the box does not show the draft that is filed under it.
    expect(page.locator(".message[data-role=user]").first).to_contain_text("one")
    message.press_sequentially("three")
    expect(message).to_have_value("three")

    # And with one that it did not get, which must not be typed if it turns up later.
    late = hold_prompt(page).request
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("did not reach crook")
    expect(message).to_have_value("three")
    assert pass_on(late).status_code == 412
    assert pane.heard() == ["one", "two"]
    button(page, "Send").tap()
    expect(message).to_have_value("")
    assert pane.heard() == ["one", "two", "three"]


def test_nothing_is_typed_twice_though_crook_has_restarted(page, pane, daemon, herdr, repo, shot):
    expect(page.get_by_text("Nothing has been said yet")).to_be_visible()
    message, sheet = page.get_by_label("Message"), page.get_by_role("dialog")
    message.fill("go on")
    held = hold_prompt(page)
    assert pass_on(held.request).is_success

    # This agent's transcript does not show what it was told, as with a prompt that is queued.
    visit(page, mute := herdr.open(repo).pose_as("codex"))
    expect(page.get_by_placeholder("Message codex")).to_be_visible()
    message.fill("in doubt")
    page.route("**/prompt", lambda route: route.abort())
    button(page, "Send").tap()
    expect(page.get_by_role("alert")).to_contain_text(NO_REPLY)

    (repo / "Makefile").write_text("mark:\n\t@echo once >> ran\n")
    visit(page, herdr.open(repo))
    expect(page.locator(".xterm-rows")).to_contain_text("$")
    button(page, "More").tap()
    button(sheet, "Project commands").tap()
    sheet.get_by_text("make mark").tap()
    sheet.get_by_label("Command").fill("make -s mark")
    lose_reply(page, "/pane/run")
    (run := sheet.locator(".button.primary")).tap()
    expect(sheet.get_by_role("alert")).to_contain_text(NO_REPLY)
    eventually_sync((repo / "ran").exists)

    daemon.stop()
    held.abort()  # Or `unroute` would let it through, as a second copy that no browser sends.
    daemon.start()
    expect(page.locator(".link-notice")).to_have_count(0)
    # Nor does it help that the phone's clock has been set back.
    page.evaluate("() => { const now = Date.now; Date.now = () => now() - 3600_000 }")
    run.tap()
    expect(sheet.get_by_role("alert")).to_contain_text("Look before you try again")
    expect(sheet).to_contain_text("may have been sent already")
    shot(page, "forgotten")
    assert (repo / "ran").read_text() == "once\n"

    # Send first asks what became of the last tap, and goes no further if crook cannot tell.
    visit(page, mute)
    expect(message).to_have_value("in doubt")
    page.unroute("**/prompt")
    page.evaluate(TAP_SEND_IF_UNANSWERED)
    expect(page.get_by_role("alert")).to_contain_text("no record")
    expect(message).to_have_value("in doubt")

    visit(page, pane)
    page.reload()
    expect(page.locator(".chat")).to_contain_text("go on")
    expect(message).to_have_value("")
    assert pane.heard() == ["go on"]


def test_a_refusal_keeps_the_text_and_frees_the_key(page, pane):
    keys = []

    def refuse(route):
        keys.append(key := route.request.headers["idempotency-key"])
        echo = {"Idempotency-Key": key}
        route.fulfill(status=502, headers=echo, content_type="text/plain", body=f"No {len(keys)}.")

    page.route("**/prompt", refuse)
    page.get_by_label("Message").fill("go on")
    for tries in (1, 2):
        button(page, "Send").tap()
        expect(page.get_by_role("alert")).to_have_text(f"No {tries}.")
    expect(page.get_by_label("Message")).to_have_value("go on")
    assert len(set(keys)) == 2

    # The person has begun the next message in its place.
    route = hold_prompt(page)
    page.get_by_label("Message").fill("next")
    refuse(route)
    expect(page.locator("[data-pending]")).to_contain_text("go onNo 3.")
    button(page, "Put in the message box").tap()
    expect(page.get_by_label("Message")).to_have_value("next\n\ngo on")


def test_a_prompt_that_was_not_acknowledged_is_not_called_sent(page, pane, shot):
    reply = {"ok": True, "acknowledged": False, "detail": "It is still in the input box."}
    page.route("**/prompt", lambda route: route.fulfill(json=reply))
    page.get_by_label("Message").fill("go on")
    button(page, "Send").tap()
    status = page.locator("[data-pending]").get_by_role("status")
    expect(status).to_have_text(reply["detail"])
    shot(page, "unacknowledged")
    page.reload()
    button(page, "Put in the message box").tap()
    expect(page.get_by_label("Message")).to_have_value("go on")


def test_an_answer_whose_reply_was_lost_does_not_answer_the_next_question(page, pane):
    pane.tell_agent("ask twice")
    lose_reply(page, "/answer")
    button(card(page), "Yes").tap()
    expect(card(page)).to_contain_text("git push")
    expect(page.get_by_role("alert")).to_contain_text("may have been taken")
    assert len(pane.heard("answer")) == 1


def test_a_first_prompt_that_failed_can_be_put_in_the_message_box(page, pane, shot):
    held = [{"text": "fix the cart", "state": "failed", "detail": "The agent left."}]

    def withdraw(route):
        held.append(None)
        route.fulfill(json={"ok": True, "withdrawn": True})

    page.route("**/prompt/waiting?*", lambda route: route.fulfill(json={"prompt": held[-1]}))
    page.route("**/prompt/withdraw", withdraw)
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("The agent left.")
    shot(page, "failed-prompt")
    button(page, "Put in the message box").tap()
    expect(page.get_by_label("Message")).to_have_value("fix the cart")
    expect(page.locator(".notice")).to_have_count(0)
