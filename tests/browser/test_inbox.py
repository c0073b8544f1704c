"""The home screen, with many panes."""

import re

from playwright.sync_api import expect

from tests.support.browser import LAPTOP, button, card, centre, chip, pair
from tests.support.desk import ASKING, FINISHED, WORKING, busy_desk
from tests.support.waiting import eventually_sync

NOTE_BADGES = "navigator.setAppBadge = async (count) => { window.badge = count }"
TOPS = """(rows) => Object.fromEntries(
  rows.map((row) => [row.dataset.pane, Math.round(row.getBoundingClientRect().top)]))"""
# What Safari leaves of an iPhone's screen.
IN_SAFARI = {"width": 390, "height": 664}


def row(page, pane):
    return page.locator(f'[data-pane="{pane.id}"]')


def section(page, name):
    return page.locator(f"[data-section={name}]")


def tops(page):
    return page.locator(".pane").evaluate_all(TOPS)


def finish(page, pane):
    expect(section(page, "working").locator(f'[data-pane="{pane.id}"]')).to_be_visible()
    pane.pose_as("claude", "idle")


def test_twelve_panes_read_at_a_glance(page, launch, daemon, herdr, home, shot):
    page.evaluate(NOTE_BADGES)
    desk = busy_desk(herdr, home)
    finished, working = desk.finishing[0], desk.working[0]
    finish(page, finished)
    expect(page.locator(".bar")).to_contain_text("4 need you")
    assert (page.evaluate("badge"), page.title()) == (4, "(4) crook")

    expect(row(page, finished)).to_contain_text(
        re.compile(r"Done, unread.*shop.*vat-rounding.*now.*Fix VAT.*Totals now round once, per")
    )
    expect(row(page, working)).to_contain_text(re.compile(f"{WORKING[0][2]}.*npm test -- search"))
    expect(row(page, working).locator(".shell")).to_have_text([re.compile("python")])
    expect(row(page, working).get_by_label("Shell beside")).to_be_visible()
    expect(row(page, working).locator(".chip")).to_have_text([re.compile(f"Open :{desk.port}")])
    expect(row(page, desk.job).get_by_role("heading")).to_have_text("tail -f app.txt")
    expect(page.locator(".pane")).to_have_count(8)
    expect(page.locator(".inbox")).not_to_contain_text("bridge")
    shot(page, "twelve")

    page.set_viewport_size(IN_SAFARI)
    for pane, (*_, task, command) in zip(desk.asking, ASKING, strict=True):
        expect(row(page, pane)).to_contain_text(re.compile(f"{task}.*{re.escape(command)}"))
        expect(button(row(page, pane), "Yes")).to_be_in_viewport(ratio=1)
    button(row(page, desk.asking[1]), "No").tap()
    assert eventually_sync(lambda: desk.asking[1].heard("answer")) in (["2"], ["\x1b"])
    expect(card(page)).to_have_count(2)

    page.get_by_role("button", name="Quiet").tap()
    expect(row(page, desk.quiet[0]).locator(".chip")).to_have_text([re.compile("Start an agent")])
    page.get_by_label("Filter the list").tap()
    page.get_by_role("searchbox").fill("SHOP tótals")
    expect(page.locator(".pane").get_by_role("heading")).to_have_text([FINISHED[0][2]])
    shot(page, "filter")

    laptop = pair(launch(**LAPTOP).pages[0], daemon)
    expect(row(laptop, finished)).to_have_attribute("data-unread", "")
    row(page, finished).get_by_role("heading").tap()
    expect(row(laptop, finished)).not_to_have_attribute("data-unread", "")
    page.get_by_role("link", name=re.compile(r"\d need you")).tap()
    expect(card(page).first).to_be_in_viewport()

    row(laptop, desk.asking[0]).get_by_role("heading").click()
    expect(card(laptop.locator(".detail"))).to_contain_text(ASKING[0][3])
    expect(card(laptop.locator(".side"))).to_contain_text(ASKING[2][3])
    expect(laptop.locator("[aria-current]")).to_contain_text(ASKING[0][2])
    shot(laptop, "laptop")


def test_the_list_keeps_still(page, herdr, home, shot):
    desk = busy_desk(herdr, home, thirty=True)
    for pane in desk.finishing[1:]:
        finish(page, pane)
    expect(page.locator(".bar")).to_contain_text("6 need you")
    expect(card(page)).to_have_count(3)
    expect(chip(page, "Open :")).to_be_visible()
    shot(page, "thirty")

    # Under a finger, even at the very top.
    touch = page.context.new_cdp_session(page)
    x, y = centre(row(page, desk.finishing[1]).bounding_box())
    before = tops(page)
    touch.send(
        "Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]}
    )
    desk.working[3].pose_as("claude", "blocked")
    expect(page.locator(".bar")).to_contain_text("7 need you")
    assert tops(page) == before
    touch.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})
    expect(section(page, "asking").locator(".pane")).to_have_count(4)

    # Further down, when rows come and go above.
    last = desk.idle[-1]
    section(page, "open").evaluate("(it) => it.scrollIntoView()")
    page.evaluate("new Promise(requestAnimationFrame)")
    before = tops(page)[last.id]
    desk.working[2].pose_as("claude", "blocked")
    expect(card(page)).to_have_count(5)
    assert abs(tops(page)[last.id] - before) <= 1

    # And across Back, whatever happened meanwhile.
    for count, back in ((9, page.go_back), (10, page.get_by_label("Back").tap)):
        row(page, last).get_by_role("heading").tap()
        expect(page.get_by_label("Back")).to_be_visible()
        entries = page.evaluate("history.length")
        desk.working[count - 9].pose_as("claude", "blocked")
        expect(page.get_by_label(f"{count} need you")).to_be_visible()
        back()
        expect(card(page)).to_have_count(count - 3)
        assert abs(tops(page)[last.id] - before) <= 1
        assert page.evaluate("history.length") == entries


def test_two_agents_of_a_work_tree_have_its_chips_once(page, herdr, repo):
    herdr.open(repo).start_agent()
    herdr.open(repo).start_agent()
    herdr.open(repo)
    (repo / "new.txt").write_text("x")
    expect(page.get_by_label("Shell beside")).to_have_count(1)
    expect(page.locator(".pane")).to_have_count(2)
    expect(chip(page, "Review changes")).to_have_count(1)
    expect(chip(page, "Start an agent")).to_have_count(0)
