"""Alerts, from the question to the tap on them."""

import json
import re

from playwright.sync_api import expect

from tests.support.browser import button
from tests.support.waiting import eventually_sync


def test_an_agent_blocks_the_alert_is_sent_one_tap_approves_and_it_is_cleared(
    push_service, page, herdr, daemon, repo, shot
):
    push_service.subscribe(daemon)
    pane = herdr.open(repo).start_agent()
    pane.block_agent()
    assert "Do you want to proceed?" in push_service.wait_for(1)["body"]
    question = page.get_by_label("The agent's question")
    expect(question).to_contain_text("rm -rf build")
    shot(page, "question")
    button(question, "Yes").tap()
    assert push_service.wait_for(2)["type"] == "dismiss"
    expect(question).to_have_count(0)
    assert pane.heard("answer") == ["1"]

    page.get_by_label("Menu").tap()
    expect(page.get_by_text("Switch to desk")).to_have_attribute(
        "href", "https://desk.tailnet.test"
    )
    shot(page, "machine")
    page.get_by_role("link", name="Timeline").tap()
    expect(page.get_by_text(re.compile(r"after \d+ s waiting"))).to_be_visible()
    shot(page, "timeline")


def test_the_worker_shows_an_alert_approves_from_it_and_clears_it(phone, herdr, start_daemon, home):
    daemon = start_daemon()  # On loopback, which is a secure context.
    pane, bearer = herdr.open(home).start_agent(), daemon.pair()["bearer"]
    pane.block_agent()
    state = daemon.json("/agent-state", pane=pane.id)
    phone.context.grant_permissions(["notifications"])
    with phone.context.expect_event("serviceworker") as started:
        phone.goto(f"{daemon.url}/#token={bearer}")
    phone.evaluate("navigator.serviceWorker.ready")
    phone.evaluate(
        "async (b) => (await caches.open('alerts')).put('bearer', new Response(b))", bearer
    )
    phone.goto("about:blank")
    worker = started.value

    def after(event):
        """What then shows. No push service can be reached, so the event is made here."""
        return worker.evaluate(
            f"""async () => {{
                const [notification] = await registration.getNotifications();
                const event = {event};
                await new Promise((done) => {{ event.waitUntil = done; dispatchEvent(event); }});
                const shown = await registration.getNotifications();
                return shown.map((n) => [n.title, n.body, n.actions.map((a) => a.action)]);
            }}"""
        )

    def push(**data):
        return after(f"new PushEvent('push', {{data: JSON.stringify({json.dumps(about | data)})}})")

    about = {"agent": pane.id, "server_id": "s", "server_name": "box"}
    asked = {
        "options": json.dumps(state["blocked"]["options"]),
        "state_change_seq": state["state_change_seq"],
    }
    asked |= {"type": "alert", "project": "shop", "body": "May I?", "detail": "make"}
    assert push(**asked) == [["box · shop", "May I?\nmake", []]]
    assert push(**asked, approvable="1") == [["box · shop", "make\nMay I?", ["approve"]]]
    assert (
        after("new NotificationEvent('notificationclick', {notification, action: 'approve'})") == []
    )
    assert eventually_sync(lambda: pane.heard("answer")) == ["\r"]
    worker.evaluate(
        "() => { self.badges = []; navigator.setAppBadge = async (n) => badges.push(n) }"
    )
    push(type="alert", body="Again?", count="3")
    assert push(type="dismiss", count="2") == [["box", "2 things are waiting for you.", []]]
    push(type="alert", body="From a crook that sends no count")
    assert push(type="dismiss", count="0") == [["box", "Nothing is waiting for you.", []]]
    assert worker.evaluate("badges") == [3, 2, 0]
