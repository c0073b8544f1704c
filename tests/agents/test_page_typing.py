"""Typing into the real agents from Chromium: only what was confirmed, once, and only to them."""

import json
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, card, lose_reply, visit
from tests.support.real_agents import START_WAIT
from tests.support.repos import make_repo
from tests.support.seats import Setup, in_every_setup
from tests.support.waiting import eventually_sync, text_in

pytestmark = pytest.mark.timeout(300)


def chip(page, label):
    return page.locator(".chip").filter(has_text=label)


def expect_sent(seat, word):
    expect(seat.page.get_by_label("Message")).to_have_value("")
    seat.wait_for(lambda: seat.model.prompts(word))
    expect(seat.page.locator("[data-pending]")).to_have_count(0)
    assert [text.strip() for text in seat.model.prompts(word)] == [word]


def start_with_a_first_prompt_in_an_untrusted_folder(seat, repo):
    page, word = seat.page, seat.script()
    page.get_by_label("Back").tap()
    chip(page, "Start an agent").tap()
    page.get_by_label(seat.kind).check()
    page.get_by_label("First prompt").fill(word)
    button(page, f"Start {seat.kind}").tap()
    expect(page.locator(".notice")).to_contain_text(word, timeout=START_WAIT * 1000)
    expect(card(page)).to_contain_text(re.compile("trust", re.IGNORECASE))
    expect(card(page)).to_contain_text(repo.name)
    trust = card(page).locator("[data-effect=allow], [data-effect=grant]").first
    expect(trust).to_be_enabled()
    seat.shot("first-prompt")
    assert seat.model.requests == []
    trust.tap()
    expect_sent(seat, word)
    expect(page.locator(".notice")).to_have_count(0)


def reload_after_a_lost_reply(seat):
    word = seat.script()
    lose_reply(seat.page, "/prompt")
    seat.send(word)
    expect(seat.page.get_by_role("alert")).to_contain_text("crook did not answer")
    seat.shot("lost-reply")
    seat.page.reload()
    expect_sent(seat, word)


def clear_at_desk(seat, draft):
    seat.press_at_desk("ctrl+e", "ctrl+u")
    eventually_sync(lambda: draft not in seat.pane.screen())


def send_over_a_draft(seat):
    """Claude Code can put a draft aside and give it back. Codex cannot."""
    word = seat.script()
    seat.type_at_desk("half typed")
    seat.send(word)
    if seat.kind == "claude":
        expect_sent(seat, word)
    else:
        expect(seat.page.get_by_role("alert")).to_contain_text("input box")
        expect(seat.page.get_by_label("Message")).to_have_value(word)
        seat.shot("draft")
    seat.wait_at_desk("half typed")
    clear_at_desk(seat, "half typed")
    if seat.kind == "codex":
        button(seat.page, "Send").tap()
        expect_sent(seat, word)
    assert not seat.was_told("half typed")


def send_a_review(seat, repo):
    page = seat.page
    (repo / "app.txt").write_text("changed\n")
    chip(page, "Review changes").tap()
    page.locator(".line", has_text="changed").tap()
    page.get_by_label("Comment", exact=True).fill("Say more")
    button(page, "Add to the review").tap()
    button(page, "Review 1 comment…").tap()
    lose_reply(page, "/comments/send", 504)
    button(page, "Send review").tap()
    expect(page.get_by_role("alert")).to_contain_text("crook did not answer")
    eventually_sync(lambda: seat.model.prompts(".md"))
    button(page, "Send review").tap()
    expect(page.get_by_text("The agent has finished.")).to_be_visible()
    assert len([text for text in seat.model.prompts(".md") if "note.md" in text]) == 1
    visit(page, seat.pane)


def reject_on_an_alert_in_gothalos_app(seat, repo, push_service):
    """Its Reject picks the first option with a key, or else the first that is not selected."""
    push_service.subscribe(seat.daemon)
    seat.ask(seat.runs("touch rejected"))
    alerts = eventually_sync(lambda: [one for one in push_service.received if one.get("options")])
    options = json.loads(alerts[0]["options"])
    keyed = [option for option in options if "key" in option]
    reject = (keyed or [option for option in options if not option["selected"]])[0]
    press = {"key": reject["key"]} if keyed else {"text": f"{reject['index']}\r"}
    assert seat.daemon.post("/send", pane=seat.pane.id, **press).is_success
    seat.wait_until_idle()
    assert not (repo / "rejected").exists()


def interrupt_a_turn(seat):
    word = seat.script(threading.Event())
    seat.send(word)
    eventually_sync(lambda: seat.model.prompts(word))
    expect(button(seat.page, "Stop")).to_be_visible()
    seat.shot("working")
    button(seat.page, "Stop").tap()
    expect(seat.page.locator(".toast")).to_contain_text("Stopped")
    seat.wait_until_idle()
    if seat.kind == "claude":  # It puts the prompt back in its input box.
        clear_at_desk(seat, word)


def send_after_the_agent_has_quit(seat, repo):
    """The phone's Send is on its way when the agent quits, and `tee` takes the terminal."""
    word, held = seat.script(), []
    expect(chip(seat.page, "Review changes")).to_be_visible()
    seat.page.route("**/prompt", lambda route: held.append(route), times=1)
    seat.send(word)
    seat.agents.prompt_at_desk(seat.pane, "/exit")
    eventually_sync((repo / "out").exists, within=30)
    expect(seat.page.locator(".chip")).to_have_count(0)
    with seat.page.expect_response("**/prompt") as reply:
        held[0].continue_()
    assert reply.value.status == 409
    expect(seat.page.locator(".notice")).to_contain_text(word)
    seat.shot("agent-gone")
    seat.pane.run("from the desk")
    assert text_in(repo / "out") == "from the desk\n"


@in_every_setup
def test_a_prompt_reaches_the_agent_once_and_nothing_else(push_service, seat, home):
    repo = make_repo(home / "untrusted")
    seat.open(repo, then="tee out")
    start_with_a_first_prompt_in_an_untrusted_folder(seat, repo)
    reload_after_a_lost_reply(seat)
    interrupt_a_turn(seat)
    send_over_a_draft(seat)
    send_a_review(seat, repo)
    reject_on_an_alert_in_gothalos_app(seat, repo, push_service)
    assert len(set(sent := seat.model.prompts("task"))) == len(sent)
    send_after_the_agent_has_quit(seat, repo)


def restart(seat, way, box):
    seat.page.get_by_label("More", exact=True).tap()
    button(seat.page, "Restart the agent").tap()
    button(seat.page, way).tap()
    expect(seat.page.get_by_role("dialog")).to_have_count(0, timeout=START_WAIT * 1000)
    expect(seat.page.locator(".toast")).to_contain_text("Restarted")
    seat.agents.wait_for_box(seat.pane, seat.kind)
    expect(seat.page.get_by_label("Message")).to_have_value(box)
    seat.send(word := seat.script())
    expect_sent(seat, word)


@pytest.mark.parametrize("setup", [Setup("claude", 47, True), Setup("codex", 47, True)], ids=str)
def test_a_restart_resumes_the_conversation_or_shows_none_of_it(seat, repo):
    seat.open(repo)
    seat.start()
    seat.send(word := seat.script())
    expect_sent(seat, word)
    seat.page.get_by_label("Message").fill("half written")
    restart(seat, "Resume this conversation", box="half written")
    assert seat.was_told(word)
    expect(seat.page.locator(".chat")).to_contain_text(word)
    seat.page.get_by_label("Message").fill("left behind")
    restart(seat, "Start afresh", box="")
    expect(seat.page.locator(".left-drafts")).to_contain_text("left behind")
    button(seat.page, "Discard").tap()
    assert not seat.was_told(word)
    expect(seat.page.locator(".chat")).not_to_contain_text(word)
    queue_prompts_and_clear(seat)
    read_the_timeline(seat)


def queue_prompts_and_clear(seat):
    page, bubbles = seat.page, seat.page.locator("[data-pending]")
    word = seat.script(release := threading.Event())
    seat.send(word)
    eventually_sync(lambda: seat.model.prompts(word))
    expect(page.locator(".bar")).to_contain_text("Working")
    for text in ("queued once", "queued twice"):
        expect(page.get_by_label("Message")).to_have_value("")
        seat.send(text)
    expect(bubbles).to_have_count(2)
    seat.shot("queued")
    release.set()
    seat.wait_for(lambda: seat.was_told("queued twice"))
    expect(bubbles).to_have_count(0)
    seat.send("/clear")
    expect(page.get_by_label("Message")).to_have_value("")
    expect(page.locator(".chat")).not_to_contain_text(word)
    expect(bubbles).to_have_count(0)


def read_the_timeline(seat):
    seat.ask(seat.runs("touch asked"))
    seat.page.evaluate("location.hash = '#/timeline'")
    expect(seat.page.locator(".event[data-kind=blocked] a")).to_contain_text("touch asked")
    expect(seat.page.locator(".event[data-kind=done] .event-said").first).not_to_be_empty()
    seat.shot("timeline")
