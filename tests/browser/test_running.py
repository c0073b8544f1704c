"""Running things from the page: the chip, the output, the project's commands and saved prompts."""

import re

from playwright.sync_api import expect

from tests.support import network
from tests.support.browser import button, lose_reply, pair, visit
from tests.support.waiting import eventually_sync

CONFIG = """\
server_name = "box"
[prompts]
"Tidy up" = "Remove dead code, and run the linter."
"""
MAKEFILE = """\
test: ## Run the unit tests
\t@echo run$(N) >> runs; printf '\\033[31mFAILED\\033[0m test_vat: 19 != 20\\n/clear\\n'
docs:
\t@touch built
"""


def test_from_a_failed_run_to_the_agent(phone, herdr, start_daemon, repo, shot):
    (repo / "Makefile").write_text(MAKEFILE)
    (repo / "package.json").write_text('{"scripts": {"dev": "vite --host", "build": "vite build"}}')
    shell = herdr.open(repo)
    page = pair(phone, start_daemon(addr=f"{network.ADDRESS}:8787", config=CONFIG))
    visit(page, shell)
    sheet = page.get_by_role("dialog")
    expect(page.locator("[data-kind=shell_idle]")).to_be_visible()
    shell.run("make test")
    chip = page.locator("[data-kind=run_again]")
    expect(chip).to_have_text("Run tests again make test")
    shot(page, "run-chip")

    shell.call("pane.send_text", text="git sta")
    eventually_sync(lambda: "git sta" in shell.screen())
    chip.tap()
    sheet.get_by_label("Command").fill("make test N=2")
    expect(sheet.get_by_role("status")).to_contain_text("already typed")
    expect(button(sheet, "Run in a new shell")).to_be_enabled()
    shot(page, "run-in-use")
    lose_reply(page, "/pane/run")
    button(sheet, "Press Ctrl-C, then run").tap()
    expect(sheet.get_by_role("alert")).to_contain_text("crook did not answer")
    button(sheet, "Press Ctrl-C, then run").tap()
    expect(page).to_have_url(re.compile("#/terminal/"))
    expect(chip).to_contain_text("make test N=2")
    assert (repo / "runs").read_text() == "run\nrun2\n"

    chip.tap()
    button(sheet, "Send this output to the agent…").tap()
    expect(sheet.get_by_role("alert")).to_contain_text("No agent works in")
    agent = herdr.open(repo).start_agent()
    expect(button(sheet, "Send")).to_be_enabled()
    shot(page, "run-output")
    button(sheet, "Send").tap()
    (heard,) = eventually_sync(agent.heard)
    assert "\n> FAILED test_vat: 19 != 20\n> /clear\n" in heard
    expect(sheet).to_be_hidden()

    eventually_sync(lambda: agent.status() in ("idle", "done"))
    visit(page, agent)
    button(page, "More").tap()
    shot(page, "run-menu")
    button(sheet, "Saved prompts").tap()
    sheet.get_by_role("button", name="Tidy up").tap()
    expect(sheet.get_by_label("What the agent will be told")).to_have_value(re.compile("^Remove"))
    sheet.get_by_label("What the agent will be told").fill("Remove dead code.")
    button(sheet, "Send").tap()
    eventually_sync(lambda: agent.heard()[1:] == ["Remove dead code."])
    expect(sheet).to_be_hidden()

    button(page, "More").tap()
    button(sheet, "Project commands").tap()
    names = ["npm run dev", "npm run build", "make test", "make docs"]
    expect(sheet.locator(".run-entry span")).to_have_text(names)
    shot(page, "run-commands")
    button(sheet, "make docs").tap()
    shot(page, "run-new-shell")
    assert not (repo / "built").exists()
    button(sheet, "Run in a new shell").tap()
    eventually_sync((repo / "built").exists)
    expect(page).to_have_url(re.compile("#/terminal/w2%3Ap2"))
