"""Sending from the page to the stand-in agent, over a link that loses replies."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, card, lose_reply, visit
from tests.support.waiting import eventually_sync

NO_REPLY = "crook did not answer"


@pytest.fixture
def pane(page, herdr, repo):
    pane = herdr.open(repo).start_agent()
    visit(page, pane)
    return pane


def test_a_prompt_whose_reply_was_lost_is_typed_once(page, pane):
    message, send = page.get_by_label("Message"), button(page, "Send")
    message.fill("go on")
    for status in (None, 502, 504):
        lose_reply(page, "/prompt", status)
        send.tap()
        expect(page.get_by_role("alert")).to_contain_text(NO_REPLY)
        page.reload()
        expect(message).to_have_value("go on")
    send.tap()
    expect(message).to_have_value("")
    assert pane.heard() == ["go on"]

    expect(page.locator(".chat")).to_contain_text("I am only a script")
    message.fill("go on")
    send.tap()
    eventually_sync(lambda: pane.heard() == ["go on", "go on"])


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
