"""Questions, the terminal and conversations on the page."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button
from tests.support.transcripts import Claude, Opencode
from tests.support.waiting import eventually_sync

PNG = {"name": "a.png", "mimeType": "image/png", "buffer": b"\x89PNG\r\n\x1a\n"}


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
    push(type="alert", body="Again?")
    assert push(type="dismiss") == [["box", "Nothing is waiting for you.", []]]


def test_the_terminal_types_into_a_real_shell(page, herdr, repo, shot):
    pane = herdr.open(repo)
    page.get_by_role("link", name="Shell").tap()
    rows = page.locator(".xterm-rows")
    expect(rows).to_contain_text("$")
    page.locator(".terminal-frame").tap(position={"x": 50, "y": 50})
    page.keyboard.type("printf '\\e[38;2;90;200;160m%d\\e[0m\\n' $((6*7)); cat\n")
    expect(rows.get_by_text("42", exact=True)).to_have_css("color", "rgb(90, 200, 160)")
    expect(page.locator(".chip")).to_have_count(0)
    page.get_by_role("button", name="Ctrl").tap()
    page.keyboard.type("c")
    expect(page.locator(".chip")).to_contain_text("Start an agent")
    shot(page, "terminal")
    page.get_by_role("button", name="Up").tap()
    eventually_sync(lambda: pane.screen().count("printf") == 2)

    pane.call("pane.send_keys", keys=["ctrl+e", "ctrl+u"])
    pane.run("cat")
    eventually_sync(lambda: not pane.at_prompt())
    page.get_by_role("button", name="Left").dispatch_event("pointerdown")
    eventually_sync(lambda: pane.screen().count("^[[D") > 3)  # It repeats while it is held.
    page.get_by_role("button", name="Left").dispatch_event("pointerup")
    pane.reach_prompt()
    page.get_by_label("Fit the pane").tap()
    expect(rows.locator("> div")).not_to_have_count(40)
    page.get_by_label("Attach an image").set_input_files(PNG)
    eventually_sync(lambda: ".png" in pane.screen().replace("\n", ""))
    shot(page, "fitted")

    page.get_by_label("More", exact=True).tap()
    page.get_by_role("button", name="Close the pane").tap()
    expect(page.get_by_text("Everything that runs in it ends.")).to_be_visible()
    shot(page, "confirm")
    assert herdr.call("pane.list")["panes"]
    page.get_by_role("button", name="Close the pane").tap()
    expect(page.get_by_text("This pane is not open")).to_be_visible()


@pytest.mark.parametrize("writer", [Claude, Opencode])
def test_a_growing_transcript_with_a_subagent(page, herdr, repo, home, shot, writer):
    herdr.open(repo).pose_as(writer.kind)
    expect(page.get_by_role("link", name=writer.kind)).to_be_visible()
    store = writer(home, repo)  # Only what began after the agent did can be its own.
    for number in range(160):
        store.say("user" if number % 2 else "assistant", f"Earlier message {number}.")
    page.get_by_role("link", name=writer.kind).tap()
    expect(page.get_by_text("Earlier message 159.")).to_be_in_viewport()

    store.say(
        "assistant",
        "It is **fixed**: `make`. <img src=x onerror=alert(1)> [link](javascript:alert(1))",
    )
    expect(page.locator("strong")).to_have_text("fixed")
    expect(page.locator(".chat :is(img, a[href])")).to_have_count(0)
    store.run("make test", "1 failed")
    page.locator("summary", has_text="Failed").tap()
    expect(page.get_by_text("1 failed")).to_be_visible()
    child = store.spawn()
    child.say("assistant", "I am looking.")
    page.locator(".call summary", has_text="explorer").filter(has_text="Running").tap()
    child.say("assistant", "I found it.")
    expect(page.locator(".call").get_by_text("I found it.")).to_be_visible()
    shot(page, f"chat-{writer.kind}")
    page.locator(".chat").evaluate("(list) => list.scrollTo(0, 0)")
    expect(page.get_by_text("Earlier message 0.")).to_be_attached()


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


PASTE = """lines => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", "line of text\\n".repeat(lines));
  const pasted = new ClipboardEvent("paste", { clipboardData, bubbles: true });
  document.querySelector(".xterm-helper-textarea").dispatchEvent(pasted);
}"""


def test_a_paste_arrives_as_one_and_one_too_large_is_refused_in_words(page, herdr, home, shot):
    pane, typed = herdr.open(home), home / "typed"
    pane.run(r"stty raw -echo; : > typed; printf '\033[?2004h'$((6*7))x; cat > typed")
    page.get_by_role("link", name="Shell").tap()
    expect(page.locator(".xterm-rows")).to_contain_text("42x")
    whole = b"\x1b[200~" + b"line of text\n" * 8000 + b"\x1b[201~"
    page.evaluate(PASTE, 8000)
    eventually_sync(lambda: typed.read_bytes() == whole)
    page.evaluate(PASTE, 330_000)
    expect(page.get_by_role("alert")).to_have_text(
        "A paste is over 4 MiB, so none of it was typed."
    )
    shot(page, "refused-paste")
    assert typed.read_bytes() == whole
