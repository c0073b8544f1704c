"""Reading and scrolling the page's terminal."""

import re

from playwright.sync_api import expect

from tests.support.browser import button, centre
from tests.support.waiting import eventually_sync

LINES = ".terminal-lines > div, .terminal-sheet:not(.without-grid) .xterm-rows > div"
TOP_LINE = """lines => {
  const top = document.querySelector(".terminal-frame").getBoundingClientRect().top;
  const first = lines.find((line) => line.getBoundingClientRect().bottom > top + 6);
  return [first.textContent.trim(), Math.round(first.getBoundingClientRect().top - top)];
}"""


def line(page, text):
    """The last line, of history or of the screen, that says just this."""
    return page.locator(LINES).filter(has_text=re.compile(rf"^{re.escape(text)}\s*$")).last


def all_lines(page):
    """Every line that is not blank, from the top of history to the bottom of the screen."""
    return [text for row in page.locator(LINES).all_text_contents() if (text := row.strip())]


def top_line(page):
    """The first line in view, and its distance from the top of the frame."""
    return page.locator(LINES).evaluate_all(TOP_LINE)


def scroll_to_top(page):
    """By the wheel, with the pointer in the middle of the frame."""
    frame = page.locator(".terminal-frame")
    page.mouse.move(*centre(frame.bounding_box()))
    page.mouse.wheel(0, -100_000)
    eventually_sync(lambda: frame.evaluate("frame => frame.scrollTop") == 0)
    expect(button(page, "Back to the prompt")).to_be_visible()
