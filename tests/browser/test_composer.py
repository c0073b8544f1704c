"""The message box."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import PNG, button, visit
from tests.support.pane_ids import reuse_id
from tests.support.transcripts import Claude
from tests.support.waiting import eventually_sync

IMAGE_PATH = r"\S+/\.gothalo/images/\S+\.png "
COUNT_KEPT_IMAGES = """() => new Promise((resolve) => {
    indexedDB.open("crook").onsuccess = ({ target: { result } }) => {
        const count = result.transaction("images").objectStore("images").count();
        count.onsuccess = () => resolve(count.result);
        result.close();
    };
})"""
PASTE_LARGE_FILE = """() => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(11_000_000)], "film.mov"));
    const paste = new ClipboardEvent("paste", { clipboardData });
    document.querySelector(".composer textarea").dispatchEvent(paste);
}"""
DISCARD_DRAFTS = """() => Object.keys(localStorage)
    .filter((key) => key.startsWith("crook.message."))
    .forEach((key) => localStorage.removeItem(key))"""


@pytest.fixture
def pane(page, herdr, repo):
    pane = herdr.open(repo).pose_as("claude")
    visit(page, pane)
    expect(page.get_by_text("Nothing has been said yet")).to_be_visible()
    return pane


@pytest.fixture
def converse(page, daemon, home, repo):
    """Has a pane's agent take up this conversation, and waits until the page shows it."""

    def converse(pane, session):
        store = Claude(home, repo, session)
        store.say("assistant", f"This is {session}")
        # Herdr takes a second session of one agent only with the reason for the change.
        pane.call(
            "pane.report_agent_session",
            source="herdr:claude",
            agent="claude",
            agent_session_id=session,
            session_start_source="resume",
        )
        daemon.get("/snapshot")  # Herdr need not announce it, and the audit is 15 s away.
        expect(page.locator(".chat")).to_contain_text(f"This is {session}")
        return store

    return converse


def box(page):
    return page.get_by_label("Message", exact=True)


def acknowledge_prompts(page, acknowledged=True):
    reply = {"ok": True, "acknowledged": acknowledged, "detail": "It has left the box."}
    page.route("**/prompt", lambda route: route.fulfill(json=reply))


def send(page, text):
    box(page).fill(text)
    button(page, "Send").tap()
    expect(box(page)).to_have_value("")


def test_a_command_or_an_image_is_pending_until_in_the_transcript(page, pane, repo, home, shot):
    acknowledge_prompts(page)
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


def test_a_draft_belongs_to_its_conversation(page, pane, converse, herdr, repo, shot):
    box(page).fill("for one")
    page.reload()
    expect(box(page)).to_have_value("for one")
    converse(pane, "one")
    expect(box(page)).to_have_value("for one")

    converse(pane, "two")
    expect(box(page)).to_have_value("")
    expect(page.locator(".notice")).to_contain_text("for one")
    box(page).fill("for two")
    shot(page, "draft-left")

    moved = pane.call("pane.move", destination={"type": "new_workspace"})["move_result"]["pane"]
    pane = type(pane)(herdr, moved)
    visit(page, pane)
    converse(pane, "two")
    expect(box(page)).to_have_value("for two")

    # It is resumed in another pane.
    pane.call("pane.close")
    visit(page, pane := herdr.open(repo).pose_as("claude"))
    converse(pane, "one")
    expect(box(page)).to_have_value("for one")
    page.get_by_text("Unsent drafts from closed panes (1)").tap()
    expect(button(page, "Put in the message box")).to_be_enabled()
    shot(page, "draft-of-closed-pane")
    button(page, "Put in the message box").tap()
    expect(box(page)).to_have_value("for one\n\nfor two")
    expect(page.locator(".left-drafts")).to_have_count(0)


def test_a_pane_that_reuses_an_id_gets_neither_draft_nor_bubble(page, pane, herdr, repo):
    acknowledge_prompts(page, acknowledged=False)
    send(page, "in doubt")
    box(page).fill("for the first")
    reuse_id(herdr, pane, repo).pose_as("claude")
    expect(page.get_by_text("Unsent drafts from closed panes (1)")).to_be_visible()
    expect(box(page)).to_have_value("")
    expect(page.locator("[data-pending]")).to_have_count(0)


def test_drafts_outlast_their_tabs_within_bounds(page, pane, herdr, home):
    other = herdr.open(home).pose_as("codex")
    shell, address = herdr.open(home), page.url
    page.goto(address.split("#")[0] + "health")  # The same storage, with no page at work on it.
    page.evaluate(
        """([pane, shell]) => {
            sessionStorage.setItem(`crook.draft.${pane}`, "from the release");
            sessionStorage.setItem(`crook.draft.${shell}`, "its agent has left");
            sessionStorage.setItem("crook.typed", "[{");
            localStorage.setItem("crook.message.damaged", "{");
            for (let at = 0; at < 60; at++)
                localStorage.setItem(`crook.message.old ${at}`, JSON.stringify({ text: "x", at }));
        }""",
        [pane.id, shell.id],
    )
    page.goto(address)
    expect(box(page)).to_have_value("from the release")
    expect(page.get_by_text("Unsent drafts from closed panes (48)")).to_be_visible()
    visit(page, shell)
    expect(page.locator(".notice")).to_contain_text("its agent has left")
    visit(page, pane)

    tab = page.context.new_page()
    tab.goto(address)
    expect(box(tab)).to_have_value("from the release")
    box(tab).fill("from the tab")
    expect(box(page)).to_have_value("from the tab")
    visit(tab, other)
    expect(box(tab)).to_have_value("")
    box(tab).fill("for the other")
    box(page).fill("for the first")
    tab.close()
    page.reload()
    expect(box(page)).to_have_value("for the first")
    visit(page, other)
    expect(box(page)).to_have_value("for the other")

    box(page).fill(long := "word " * 41_000)
    expect(page.get_by_role("alert")).to_contain_text("no room")
    assert box(page).input_value() == long


def test_every_pending_bubble_can_be_resolved(page, pane, converse, home, repo, shot):
    bubbles, store = page.locator("[data-pending]"), Claude(home, repo)
    acknowledge_prompts(page)
    send(page, "see @cart")
    expect(bubbles).to_have_count(1)
    store.say("user", "see src/cart.js")
    expect(bubbles).to_have_count(0)

    pane.pose_as("claude", "working")
    expect(page.locator(".bar")).to_contain_text("Working")
    for text in ("again", "again", "first", "second", "never"):
        send(page, text)
    page.reload()
    expect(bubbles.get_by_role("status")).to_have_text(["Sent. The agent has queued it."] * 5)
    store.say("user", "again")
    expect(bubbles).to_have_count(4)
    store.say("user", "again\nfirst\nsecond")
    expect(bubbles).to_contain_text(["never"])
    expect(bubbles).to_have_count(1)

    acknowledge_prompts(page, acknowledged=False)
    send(page, "/clear")
    expect(bubbles.get_by_role("link", name="Open the terminal")).to_be_visible()
    shot(page, "bubbles")
    converse(pane, "two")
    expect(bubbles).to_have_count(1)
    expect(bubbles).to_contain_text("before the conversation changed")
    button(bubbles, "Dismiss").tap()
    expect(bubbles).to_have_count(0)


def attach_and_hold(page):
    """Attach an image, and give its request, which has not reached crook yet."""
    held = []
    page.route("**/image?*", lambda route: held.append(route), times=1)
    with page.expect_request("**/image?*"):
        page.get_by_label("Attach an image").set_input_files(PNG)
    expect(page.get_by_text("Uploading the image…")).to_be_visible()
    return held[0]


def test_an_image_is_kept_until_its_path_is_in_the_draft(page, pane, shot):
    box(page).fill("look")
    route = attach_and_hold(page)
    expect(button(page, "Send")).to_be_disabled()
    shot(page, "uploading")
    route.abort()
    expect(page.get_by_role("alert")).to_contain_text("did not upload")
    expect(button(page, "Send")).to_be_disabled()
    shot(page, "upload-failed")
    button(page, "Try again").tap()
    expect(box(page)).to_have_value(re.compile(f"^look {IMAGE_PATH}$"))

    # It goes again by itself at a reconnect, with its screen closed.
    attach_and_hold(page).abort()
    expect(page.get_by_role("alert")).to_contain_text("did not upload")
    page.get_by_label("Back").tap()
    with page.expect_response("**/image?*"):
        page.evaluate("dispatchEvent(new Event('online'))")
    visit(page, pane)
    expect(box(page)).to_have_value(re.compile(f"^look {IMAGE_PATH * 2}$"))

    # And after a reload.
    attach_and_hold(page)
    eventually_sync(lambda: page.evaluate(COUNT_KEPT_IMAGES) == 1)
    page.reload()
    expect(box(page)).to_have_value(re.compile(f"^look {IMAGE_PATH * 3}$"))
    eventually_sync(lambda: page.evaluate(COUNT_KEPT_IMAGES) == 0)

    # No copy is made of one that is too large, and none stays of one whose draft has gone.
    page.evaluate(PASTE_LARGE_FILE)
    expect(page.get_by_role("alert")).to_contain_text("too large")
    assert page.evaluate(COUNT_KEPT_IMAGES) == 0
    button(page, "Remove the image").tap()
    attach_and_hold(page)
    eventually_sync(lambda: page.evaluate(COUNT_KEPT_IMAGES) == 1)
    page.evaluate(DISCARD_DRAFTS)
    page.reload()
    eventually_sync(lambda: page.evaluate(COUNT_KEPT_IMAGES) == 0)

    box(page).fill("look")
    page.evaluate("() => { indexedDB.open = () => { throw new Error('No storage') } }")
    attach_and_hold(page)
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("attach it again")
    expect(button(page, "Send")).to_be_disabled()
    button(page, "Remove the image").tap()
    expect(button(page, "Send")).to_be_enabled()


def test_a_terminals_image_is_typed_unasked_only_while_it_is_expected(page, herdr, repo, shot):
    pane = herdr.open(repo)

    def paths():
        return pane.screen().replace("\n", "").count(".gothalo")

    def expect_terminal():
        expect(page.locator(".xterm-rows")).to_contain_text("$")

    def expect_one_more_after_a_tap(before):
        expect(button(page, "Type its path")).to_be_visible()
        assert paths() == before
        button(page, "Type its path").tap()
        eventually_sync(lambda: paths() == before + 1)
        expect(page.locator(".upload")).to_have_count(0)

    visit(page, pane, "terminal")
    expect_terminal()
    attach_and_hold(page).continue_()
    eventually_sync(lambda: paths() == 1)

    route = attach_and_hold(page)
    page.get_by_label("Back").tap()
    expect(page.get_by_label("Attach an image")).to_have_count(0)
    visit(page, pane, "terminal")
    expect_terminal()
    route.continue_()
    shot(page, "terminal-image")
    expect_one_more_after_a_tap(1)

    attach_and_hold(page)
    eventually_sync(lambda: page.evaluate(COUNT_KEPT_IMAGES) == 1)
    page.reload()
    expect_terminal()
    expect_one_more_after_a_tap(2)

    # It was picked 10 s ago: the clock is back only while the pick is handled.
    page.evaluate(
        """() => {
            const [now, earlier] = [Date.now, () => now() - 10_000];
            addEventListener("change", () => (Date.now = earlier), { capture: true, once: true });
            addEventListener("change", () => (Date.now = now), { once: true });
        }"""
    )
    attach_and_hold(page).continue_()
    expect_one_more_after_a_tap(3)

    # The terminal is not connected.
    page.evaluate("Object.defineProperty(WebSocket.prototype, 'readyState', { get: () => 3 }) && 0")
    attach_and_hold(page).continue_()
    button(page, "Type its path").tap()
    expect(page.locator(".toast")).to_contain_text("not connected")
    expect(button(page, "Type its path")).to_be_visible()
    assert paths() == 4
