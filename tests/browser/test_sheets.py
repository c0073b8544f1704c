"""No sheet loses what was typed in it, and none is closed by another."""

import re

from playwright.sync_api import expect

from tests.support.browser import button, chip, lose_reply, visit
from tests.support.diff_screen import line
from tests.support.repos import commit, git, make_repo
from tests.support.waiting import eventually_sync


def test_text_outlasts_each_way_out_and_stays_with_its_subject(page, herdr, repo, home, shot):
    pane, other = herdr.open(repo), herdr.open(make_repo(home / "infra"))
    sheet, field = page.get_by_role("dialog"), page.get_by_label("First prompt")

    def open_start(at):
        visit(page, at)
        expect(page.locator(".viewport .chip")).to_be_visible()
        chip(page, "Start an agent").tap()

    open_start(pane)
    field.fill("fix the cart")
    shot(page, "kept")
    for leave in (lambda: page.keyboard.press("Escape"), page.go_back, page.reload):
        leave()
        expect(sheet).to_have_count(0)
        open_start(pane)
        expect(field).to_have_value("fix the cart")
    button(sheet, "Discard text").tap()
    expect(field).to_have_value("")
    button(sheet, "Undo").tap()
    expect(field).to_have_value("fix the cart")

    held = []
    page.route("**/agent/start", lambda route: held.append(route))
    button(sheet, "Start claude").tap()
    button(sheet, "Close").tap()
    page.go_back()
    open_start(other)
    expect(field).to_have_value("")
    field.fill("add a queue")
    held.pop().abort()
    expect(page.locator(".toast")).to_contain_text("“Start an agent”: crook did not answer")
    page.set_viewport_size({"width": 1280, "height": 800})
    shot(page, "kept-laptop")
    page.set_viewport_size({"width": 390, "height": 844})

    page.go_back()
    open_start(pane)
    expect(sheet).to_contain_text("may have been sent already")
    button(sheet, "Start claude").tap()
    page.go_back()
    open_start(other)
    held.pop().continue_()
    expect(page.locator(".toast")).to_have_text("Started claude")
    expect(field).to_have_value("add a queue")
    assert eventually_sync(pane.heard) == ["fix the cart"]
    button(sheet, "Close").tap()
    pane.reach_prompt()
    page.go_back()
    open_start(pane)
    expect(field).to_have_value("")


def test_a_prompt_a_command_and_a_comment(page, herdr, repo):
    git(repo, "switch", "--quiet", "--create", "feat")
    commit(repo, {"Makefile": "docs:\n\t@echo ran >> ../runs\n"})
    agent, sheet = herdr.open(repo).start_agent(), page.get_by_role("dialog")
    field = sheet.get_by_role("textbox")
    visit(page, agent)
    expect(page.locator(".viewport")).to_be_visible()
    chip(page, "Create PR").tap()
    field.fill("my own words")
    page.keyboard.press("Escape")
    chip(page, "Create PR").tap()
    expect(field).to_have_value("my own words")
    button(sheet, "Send").tap()
    expect(sheet).to_have_count(0)
    assert agent.heard() == ["my own words"]
    chip(page, "Create PR").tap()
    expect(field).to_have_value(re.compile("feat"))
    page.keyboard.press("Escape")

    def open_command():
        for name in ("More", "Project commands", "make docs"):
            button(page, name).tap()

    open_command()
    field.fill("make docs N=2")
    lose_reply(page, "/pane/run")
    button(sheet, "Run in a new shell").tap()
    expect(sheet.get_by_role("alert")).to_contain_text("not be done twice")
    page.reload()
    open_command()
    expect(field).to_have_value("make docs N=2")
    button(sheet, "Run in a new shell").tap()
    expect(page).to_have_url(re.compile("#/terminal/"))
    assert len(herdr.call("pane.list")["panes"]) == 2

    lines = "def tax():\n    pass\ndef fee():\n    pass\n"
    (repo / "cart.py").write_text(lines)
    visit(page, agent, "diff")
    twins = page.locator(".line", has_text="pass")
    twins.first.tap()
    field.fill("Say why")
    page.keyboard.press("Escape")
    (repo / "cart.py").write_text(f"import os\nimport re\n{lines}")
    expect(line(page, "import re")).to_be_visible()
    twins.last.tap()
    expect(field).to_have_value("")
    page.keyboard.press("Escape")
    twins.first.tap()
    expect(field).to_have_value("Say why")
    lose_reply(page, "/comments/add")
    button(sheet, "Add to the review").tap()
    expect(page.locator("main .line-comment")).to_contain_text("Say why")
    page.keyboard.press("Escape")
    page.locator(".floating").tap()
    button(sheet, "Remove").tap()
    expect(page.locator("main .line-comment")).to_have_count(0)
    page.keyboard.press("Escape")
    twins.first.tap()
    expect(field).to_have_value("")
