"""The page in Chromium at phone size. Each action is tapped through to its real effect."""

import re
import signal
import subprocess
from pathlib import Path

from playwright.sync_api import expect

from crook.actors.projectors.suggestions.sources import SOURCES
from tests.support.browser import chip, expect_link
from tests.support.daemon import CROOK
from tests.support.repos import commit, diverge, git
from tests.support.waiting import eventually_sync


def test_pairing_by_typed_code_and_being_revoked(phone, daemon, shot):
    phone.goto(f"{daemon.url}/#pair=00000000")
    expect(phone.get_by_role("alert")).to_contain_text("wrong, used or expired")
    shot(phone, "pairing")
    phone.get_by_label("Pairing code").fill(daemon.post("/admin/pairing").json()["code"])
    phone.get_by_role("button", name="Pair").tap()
    expect(phone.get_by_text("No panes yet")).to_be_visible()
    phone.goto(f"{daemon.url}/#token=a-strangers-link")
    phone.wait_for_url(f"{daemon.url}/#/")
    phone.reload()
    expect_link(phone, "live")
    shot(phone, "empty")
    daemon.post("/admin/devices/revoke", id=daemon.json("/admin/devices")["devices"][0]["id"])
    expect(phone.get_by_label("Pairing code")).to_be_visible()


def test_a_chip_arrives_unasked_and_starts_an_agent(page, herdr, repo, shot):
    pane = herdr.open(repo.parent)
    expect(page.locator(".pane")).to_have_count(1)
    expect(page.locator(".chips")).to_have_count(0)
    page.get_by_label("More for").tap()
    shot(page, "menu")
    page.get_by_role("button", name="Why no chip?").tap()
    expect(page.get_by_text("No agent to start: this pane is not in a git repo.")).to_be_visible()
    shot(page, "explain")
    page.get_by_label("Close", exact=True).tap()

    pane.run("cd shop")
    chip(page, "Start an agent").tap()
    page.get_by_label("claude").check()
    page.get_by_label("First prompt").fill("hello")
    shot(page, "start")
    page.get_by_role("button", name="Start claude").tap()
    expect(page.get_by_role("status")).to_have_text("Started claude")
    assert eventually_sync(pane.heard) == ["hello"]
    expect(page.locator(".pane")).to_contain_text(re.compile("(Idle|Done).*main"))


def test_a_prompt_is_shown_checked_and_confirmed(page, herdr, repo, shot):
    name = "fix/<img/src/onerror=alert(1)>"
    git(repo, "switch", "--quiet", "--create", name)
    commit(repo, {"new.txt": "x"})
    pane = herdr.open(repo).start_agent()
    chip(page, "Create PR…").tap()
    send, text = page.get_by_role("button", name="Send"), page.get_by_role("textbox")
    expect(send).to_be_enabled()
    assert name in text.input_value()
    shot(page, "prompt")
    text.fill("my own words")

    git(repo, "switch", "--quiet", "main")
    expect(page.get_by_role("alert")).to_have_text("No pull request: main is the default branch.")
    expect(send).to_be_disabled()
    git(repo, "switch", "--quiet", name)
    assert pane.heard() == []
    send.tap()
    assert eventually_sync(pane.heard) == ["my own words"]
    expect(page.locator(".facts")).to_contain_text(name)


def test_a_server_opens_and_a_long_press_shows_its_note(page, herdr, home, shot):
    port = herdr.open(home).serve()
    with page.context.expect_page() as opened:
        chip(page, f"Open :{port}").tap()
    expect(opened.value.get_by_text(f"localhost:{port}")).to_be_visible()
    opened.value.close()

    chip(page, f"Open :{port}").dispatch_event("pointerdown")
    expect(page.get_by_role("dialog")).to_contain_text("hot reload included")
    shot(page, "note")


def test_at_the_desk_one_tap_opens_the_app_and_another_shows_design_mode(
    phone, herdr, start_daemon, home, shot
):
    daemon, pane = start_daemon(), herdr.open(home)
    port = pane.serve()
    phone.goto(f"{daemon.url}/#token={daemon.pair()['bearer']}")
    with phone.context.expect_page() as opened:
        chip(phone, f"Open :{port}").tap()
    expect(opened.value).to_have_url(f"http://localhost:{port}/")
    assert "token" not in phone.url
    assert "url" not in daemon.row(pane)[0]["params"]
    opened.value.close()
    shot(phone, "desk")
    chip(phone, "Comment").tap()
    expect(phone.get_by_role("dialog")).to_contain_text("crook extension --token")
    shot(phone, "desk-design-mode")


def test_what_needs_a_person_comes_first_and_resolve_shows_the_conflict(
    page, herdr, repo, home, shot
):
    diverge(repo)
    quiet, stuck, asking = herdr.open(home), herdr.open(repo), herdr.open(home).start_agent()
    git(repo, "rebase", "main", check=False)
    asking.block_agent()
    for place, pane in enumerate((asking, stuck, quiet)):
        expect(page.locator(".pane").nth(place)).to_have_attribute("data-pane", pane.id)
    chip(page, "Resolve").tap()
    expect(page.get_by_text("A rebase has stopped. 1 file in conflict.")).to_be_visible()
    expect(page.get_by_text("<<<<<<< HEAD")).to_be_visible()
    shot(page, "conflict")


KINDS = "(chips) => chips.map((chip) => chip.dataset.kind)"


def test_the_demo_earns_every_kind_of_chip_and_cleans_up(phone, tailnet, cleanup, shot):
    command = [CROOK, "demo", "--addr", f"{tailnet.ADDRESS}:0"]
    demo = cleanup.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    cleanup.callback(demo.terminate)
    phone.goto(next(line for line in demo.stdout if line.startswith("Open ")).split()[1])
    unseen = {source.kind for source in SOURCES}

    def has_shown_all():  # Some come only with the demo's first step, which takes others away.
        unseen.difference_update(phone.locator(".chip").evaluate_all(KINDS))
        return not unseen

    try:
        eventually_sync(has_shown_all, within=90)
    finally:
        print("Not shown:", unseen)
    shot(phone, "home")
    expect(phone.get_by_label("The agent's question")).to_be_visible()
    sides = phone.locator("a, button").evaluate_all(
        "(all) => all.map((e) => e.getBoundingClientRect()).flatMap((r) => [r.width, r.height])"
    )
    assert min(sides) >= 44
    phone.get_by_label("More for").first.tap()
    scratch = Path(re.search(r"/tmp/crook-demo-\w+", phone.get_by_role("dialog").inner_text())[0])
    assert scratch.exists()
    demo.send_signal(signal.SIGINT)
    assert demo.wait(10) == 0
    assert not scratch.exists()
