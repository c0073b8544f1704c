"""A new task from the phone."""

import re

from playwright.sync_api import expect

from tests.support import network
from tests.support.browser import button, lose_reply, pair
from tests.support.herdr import Pane
from tests.support.repos import commit, git
from tests.support.tasks import setup_table

PROMPT = "Fix the VAT rounding <b>in the basket</b>"
SETUP = 'echo "Installing 212 packages"; read answer; echo "npm error $answer"; exit 3'


def test_a_task_survives_reloads_and_a_failure_and_ends_at_its_agent(
    herdr, start_daemon, phone, repo, shot
):
    commit(repo, {".gitignore": ".env\n", ".worktreeinclude": ".env\n"})
    (repo / ".env").touch()
    config = f'server_name = "box"\n{setup_table({repo: SETUP})}'
    page = pair(phone, start_daemon(addr=f"{network.ADDRESS}:8787", config=config))
    expect(page.get_by_text("No panes yet")).to_be_visible()

    button(page, "New task").click()
    page.get_by_label("Prompt").fill(PROMPT)
    page.reload()
    button(page, "New task").click()
    sheet, branch = page.get_by_role("dialog"), page.get_by_label("Branch")
    expect(branch).to_have_value("fix-vat-rounding-b")
    expect(sheet).to_contain_text("main, with 1 commit that is not pushed")
    expect(sheet).to_contain_text(SETUP)
    branch.fill("main")
    expect(sheet.get_by_role("alert")).to_contain_text("main is in use")
    expect(button(page, "Go")).to_be_disabled()
    branch.fill("fix/vat")
    expect(button(page, "Go")).to_be_enabled()
    shot(page, "task-sheet")
    lock = repo / ".git/refs/heads/fix/vat.lock"
    lock.parent.mkdir()
    lock.touch()
    button(page, "Go").click()

    card = page.get_by_label("Task fix/vat")
    expect(card).to_contain_text("Nothing was made")
    expect(card).to_contain_text(SETUP)
    expect(button(card, "Edit")).to_be_enabled()
    shot(page, "task-refused")
    lock.unlink()
    lose_reply(page, "/tasks/dismiss")
    button(card, "Edit").click()
    expect(card).to_be_hidden()
    button(page, "New task").click()
    expect(page.get_by_label("Prompt")).to_have_value(PROMPT)
    branch.fill("fix/vat")
    lose_reply(page, "/tasks/start")
    button(page, "Go").click()

    expect(sheet).to_be_hidden()
    expect(card.locator("pre")).to_contain_text(re.compile(r"exit 3\s+Installing 212 packages"))
    expect(button(card, "Cancel")).to_be_enabled()
    shot(page, "task-running")
    pane = Pane(herdr, herdr.call("pane.list")["panes"][-1])
    page.route_web_socket(re.compile(""), lambda socket: socket.close())  # The rest is by polls.
    page.reload()
    expect(button(card, "Cancel")).to_be_enabled()
    pane.run("E404")
    expect(card.get_by_role("alert")).to_have_text("The set-up command failed with status 3.")
    for text in (PROMPT, "Copied .env.", "npm error E404", "Not done: start claude."):
        expect(card).to_contain_text(text)
    expect(button(card, "Try again")).to_be_enabled()
    shot(page, "task-failed")

    button(card, "Start the agent anyway").click()
    expect(page).to_have_url(re.compile(f"#/pane/{pane.id.replace(':', '%3A')}$"))
    assert pane.heard() == [PROMPT]
    assert git(repo, "branch", "--format=%(refname:short)").split() == ["fix/vat", "main"]
    page.get_by_label("Back").click()
    button(page, "New task").click()
    expect(page.get_by_label("Prompt")).to_have_value("")
    expect(card).to_be_hidden()
