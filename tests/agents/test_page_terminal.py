"""The page's terminal on the real agents."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, visit
from tests.support.seats import Setup
from tests.support.terminal_page import all_lines
from tests.support.waiting import eventually_sync

pytestmark = pytest.mark.timeout(300)

ITEMS = [f"item{number:03}" for number in range(1, 121)]
TURN_TOOK = re.compile(r" for <?\d+s")  # The last line that either adds to a turn.


@pytest.mark.parametrize("setup", [Setup(kind, 150, True) for kind in ("claude", "codex")], ids=str)
def test_reading_back_neither_scrolls_the_agent_nor_types_into_it(seat, repo):
    page = seat.page
    seat.open(repo)
    seat.start()
    seat.send(seat.script("\n".join(f"- {item}" for item in ITEMS)))
    seat.wait_for(lambda: TURN_TOOK.search(seat.pane.screen()))
    visit(page, seat.pane, "terminal")
    expect(page.locator(".xterm-rows")).to_contain_text(ITEMS[-1])

    def items(lines):
        return [word for text in lines for word in text.split() if word in ITEMS]

    def kept():
        read = seat.pane.call("pane.read", source="recent", format="ansi", lines=1000)["read"]
        return [item for item in ITEMS if item in read["text"]]

    desk = items(seat.pane.screen().splitlines())
    if kept() != ITEMS:  # It is on the alternate screen.
        expect(page.get_by_text("nothing above this screen")).to_be_visible()
    for view in ("grid", "wrapped"):
        expect(page.locator(".is-wrapped")).to_have_count(int(view == "wrapped"))
        eventually_sync(lambda: items(all_lines(page)) == kept())
        seat.shot(f"terminal-{view}")
        page.mouse.move(200, 400)
        page.mouse.wheel(0, -100_000)
        eventually_sync(lambda: page.locator(".terminal-frame").evaluate("e => e.scrollTop") == 0)
        seat.shot(f"terminal-{view}-top")
        button(page, "Wrap long lines").tap()
    page.locator(".terminal-frame").tap()
    page.keyboard.type("typed")  # It follows whatever the scrolling might have sent.
    seat.wait_at_desk("typed")
    assert items(seat.pane.screen().splitlines()) == desk
    assert seat.pane.call("pane.get")["pane"]["scroll"]["offset_from_bottom"] == 0
    assert any(row.strip("❯› \xa0") == "typed" for row in seat.pane.screen().splitlines())
