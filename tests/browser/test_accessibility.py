"""axe-core on each of the page's main screens, in both themes."""

from playwright.sync_api import expect

from tests.support.axe import violations
from tests.support.browser import LAPTOP, button, card, chip, visit
from tests.support.desk import FINISHED, busy_desk


def test_no_screen_breaks_a_rule(page, daemon, herdr, home):
    desk, found = busy_desk(herdr, daemon, home), {}

    def check(name, sign):
        expect(sign.first).to_be_visible()
        found[name] = violations(page)

    expect(card(page)).to_have_count(3)
    desk.finishing[0].pose_as("claude", "idle")
    page.get_by_role("button", name="Quiet").tap()
    page.get_by_label("Filter the list").tap()
    check("inbox", page.locator("[data-unread]"))
    button(page, "New task").tap()
    check("new task", page.get_by_role("dialog").get_by_role("textbox"))
    page.keyboard.press("Escape")
    chip(page, "Review changes").tap()
    check("diff", page.locator(".line"))
    visit(page, desk.asking[0])
    check("question", button(card(page), "Yes"))
    visit(page, desk.shell)
    check("terminal", page.locator(".xterm-rows", has_text="$"))
    page.evaluate("location.hash = '#/timeline'")
    check("timeline", page.locator(".timeline").get_by_text(FINISHED[0][2]))
    page.set_viewport_size(LAPTOP["viewport"])
    visit(page, desk.working[0])
    check("beside the list", button(page, "Stop"))
    assert {name: broken for name, broken in found.items() if broken} == {}
