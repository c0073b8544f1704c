"""The home screen, with many panes."""

import re

import attrs
from playwright.sync_api import expect

from crook.bus.facts.questions import Field, Option, Question
from tests.support import network
from tests.support.browser import (
    LAPTOP,
    alter_board,
    button,
    card,
    centre,
    chip,
    expect_link,
    pair,
    visit,
)
from tests.support.desk import ASKING, FINISHED, WORKING, busy_desk
from tests.support.tasks import setup_table, start_task, task_reaches
from tests.support.waiting import eventually_sync
from tests.support.work_trees import write

NOTE_BADGES = "navigator.setAppBadge = async (count) => { window.badge = count }"
TOPS = """(rows) => Object.fromEntries(
  rows.map((row) => [row.dataset.pane, Math.round(row.getBoundingClientRect().top)]))"""
BACKGROUND = "(it) => getComputedStyle(it).backgroundColor"
# What Safari leaves of an iPhone's screen.
IN_SAFARI = {"width": 390, "height": 664}

REASON = "Apply the pending migration and seed the development database"
FORM = "Which kind of discount should a gift card give at checkout?"
RUN = "Run this command?"
ANSWERS = (
    Option(id="1", label="Yes, proceed", effect="allow"),
    Option(id="2", label="No, and tell Codex what to do differently", effect="decline"),
)


def row(page, pane):
    return page.locator(f'[data-pane="{pane.id}"]')


def section(page, name):
    return page.locator(f"[data-section={name}]")


def tops(page):
    return page.locator(".pane").evaluate_all(TOPS)


def finish(page, pane):
    expect(section(page, "working").locator(f'[data-pane="{pane.id}"]')).to_be_visible()
    pane.pose_as("claude", "idle")


def touch(page, kind, target=None):
    page.finger = getattr(page, "finger", None) or page.context.new_cdp_session(page)
    points = [dict(zip("xy", centre(target.bounding_box()), strict=True))] if target else []
    page.finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def ask_everywhere(page, kind, title, context="", body="make", **rest):
    """Have each blocked agent ask this, until `page.question` is None."""
    question = Question(
        id="q", kind=kind, title=title, context=context, body=body, options=ANSWERS, **rest
    )

    def reword(frame):
        for pane in frame.get("panes", {}).values():
            if page.question and pane["agent_status"] == "blocked":
                pane["question"] = attrs.asdict(page.question)

    if not hasattr(page, "question"):
        alter_board(page, reword)
    page.question = question
    page.reload()
    expect_link(page, "live")


def test_twelve_panes_read_at_a_glance(page, launch, daemon, herdr, home, shot):
    page.evaluate(NOTE_BADGES)
    desk = busy_desk(herdr, daemon, home)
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
    relayed = row(page, working).locator("[data-kind=dev_server_local]")
    expect(relayed).to_have_css("color", page.locator(".new-task > span").evaluate(BACKGROUND))
    expect(row(page, desk.job).get_by_role("heading")).to_have_text("tail -f app.txt")
    expect(page.locator(".pane")).to_have_count(8)
    expect(page.locator(".inbox")).not_to_contain_text("bridge")
    shot(page, "twelve")

    page.set_viewport_size(IN_SAFARI)
    for pane, (*_, task, command) in zip(desk.asking, ASKING, strict=True):
        write(pane.folder, "begun.ts")
        expect(row(page, pane)).to_contain_text(re.compile(f"{task}.*{re.escape(command)}"))
        expect(chip(row(page, pane), "Review changes")).to_be_visible()
        expect(button(row(page, pane), "Yes")).to_be_in_viewport(ratio=1)
    ask_everywhere(page, "command", RUN, REASON, "npx prisma migrate deploy && npm run seed")
    expect(card(page).filter(has_text=REASON)).to_have_count(3)
    expect(chip(section(page, "asking"), "Review changes")).to_have_count(3)
    expect(button(page, "Yes").last).to_be_in_viewport(ratio=1)
    page.question = None
    page.reload()
    button(row(page, desk.asking[1]), "No").tap()
    assert eventually_sync(lambda: desk.asking[1].heard("answer")) in (["2"], ["\x1b"])
    expect(card(page)).to_have_count(2)

    page.get_by_role("button", name="Quiet").tap()
    expect(row(page, desk.quiet[0]).locator(".chip")).to_have_text([re.compile("Start an agent")])
    page.get_by_label("Filter the list").tap()
    page.get_by_role("searchbox").fill("SHOP tótals")
    expect(page.locator(".pane").get_by_role("heading")).to_have_text([FINISHED[0][2]])
    shot(page, "filter")
    page.get_by_role("searchbox").fill("pod-install")
    expect(page.locator(".pane").get_by_role("heading")).to_have_text([ASKING[2][2]])
    page.reload()  # Its row is not drawn until its question is known.
    expect_link(page, "live")
    expect(page.locator(".pane").get_by_role("heading")).to_have_text([ASKING[2][2]])
    page.get_by_role("searchbox").fill("totals")

    laptop = pair(launch(**LAPTOP).pages[0], daemon)
    expect(row(laptop, finished)).to_have_attribute("data-unread", "")
    row(page, finished).get_by_role("heading").tap()
    expect(row(laptop, finished)).not_to_have_attribute("data-unread", "")
    page.get_by_label("Back").tap()
    expect(section(page, "unread").locator(".pane:not([data-unread])")).to_have_count(1)
    visit(page, working)
    expect(page.locator(".screen .chip")).to_have_text([re.compile(f"Open :{desk.port}")])
    page.get_by_role("link", name=re.compile(r"\d need you")).tap()
    expect(section(page, "unread")).to_have_count(0)
    expect(card(page).first).to_be_in_viewport()

    row(laptop, desk.asking[0]).get_by_role("heading").click()
    expect(card(laptop.locator(".detail"))).to_contain_text(ASKING[0][3])
    expect(card(laptop.locator(".side"))).to_contain_text(ASKING[2][3])
    expect(laptop.locator("[aria-current]")).to_contain_text(ASKING[0][2])
    shot(laptop, "laptop")


def test_the_list_keeps_still(page, daemon, herdr, home, shot):
    desk = busy_desk(herdr, daemon, home, thirty=True)
    for pane in desk.finishing[1:]:
        finish(page, pane)
    expect(page.locator(".bar")).to_contain_text("6 need you")
    expect(card(page)).to_have_count(3)
    expect(chip(page, "Open :")).to_be_visible()
    shot(page, "thirty")

    # Under a finger, even at the very top.
    touch(page, "touchStart", row(page, desk.finishing[1]))
    before = tops(page)
    desk.working[3].pose_as("claude", "blocked")
    expect(page.locator(".bar")).to_contain_text("7 need you")
    assert tops(page) == before
    touch(page, "touchCancel")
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

    # What waited for the finger to lift must not slide another Yes under the next tap.
    yes = button(row(page, desk.asking[0]), "Yes")

    def ask_again():
        page.route("**/question?*", lambda route: route.abort())
        for status, count in (("working", 9), ("blocked", 10)):
            desk.working[3].pose_as("claude", status)
            expect(page.locator(".bar")).to_contain_text(f"{count} need you")

    def be_refused():
        page.route("**/answer", lambda route: route.fulfill(json={"ok": True, "applied": False}))
        yes.dispatch_event("click")
        expect(card(row(page, desk.asking[0]))).to_contain_text("not taken")

    for change in (be_refused, ask_again):
        expect(yes).to_be_enabled()
        page.locator(".inbox").dispatch_event("mousedown")
        change()
        expect(yes).to_be_enabled()
        page.locator(".inbox").dispatch_event("mouseup")
        page.wait_for_function("(yes) => yes.disabled", arg=yes.element_handle())


def test_two_agents_of_a_monorepo(page, herdr, repo):
    (folder := repo / "packages/api").mkdir(parents=True)
    top, below = herdr.open(repo).start_agent(), herdr.open(folder).start_agent()
    herdr.open(repo)
    (repo / "new.txt").write_text("x")
    expect(page.get_by_label("Shell beside")).to_have_count(1)
    expect(page.locator(".project")).to_have_text(["shop/packages/api", "shop"])
    expect(chip(page, "Review changes")).to_have_count(1)
    expect(chip(page, "Start an agent")).to_have_count(0)

    # As the real agents word their questions.
    below.block_agent()
    codex = "Would you like to run the following command?"
    for asked, says, has_yes in (
        (("command", RUN, f"Clean\nIn {folder}"), f"{RUN} Clean · In packages/api", True),
        (("command", RUN, f"In {repo}"), f"{RUN} In {repo}", True),
        (("command", codex, f"Environment: local\nReason: {REASON}"), f"{RUN} {REASON}", True),
        (("command", codex, "Environment: prod", "a\nb\nc"), f"{RUN} Environment: prod", False),
        (("edit", "Make this edit?", f"{repo}/app.txt"), "Make this edit? app.txt", False),
        (("edit", "Edit?", "", "--- a.ts\n+++ a.ts\n@@ -1 +1 @@\n+x"), "Edit? a.ts", False),
    ):
        ask_everywhere(page, *asked)
        expect(card(page).locator("p")).to_have_text(says)
        assert button(page, "Yes").count() == has_yes
    ask_everywhere(page, "form", FORM, fields=(Field(question=FORM),))
    expect(card(page).locator("p")).to_have_text(FORM)

    page.set_viewport_size({"width": 320, "height": 568})
    state = page.locator(".bar-title p > *").last.bounding_box()
    assert state["x"] + state["width"] <= page.get_by_label("Filter the list").bounding_box()["x"]

    # A screen that was left on does not read what arrives.
    page.clock.install()
    visit(page, top)
    page.reload()
    expect(page.get_by_label("1 needs you")).to_be_visible()
    page.clock.fast_forward("01:30")
    reads = []
    page.on("request", lambda request: "inbox/read" in request.url and reads.append(request))
    top.tell_agent("hello")
    expect(page.get_by_label("2 need you")).to_be_visible()
    page.clock.run_for(1000)
    assert not reads
    page.keyboard.press("Shift")
    expect(page.get_by_label("1 needs you")).to_be_visible()


def test_cards_of_tasks_keep_still_too(phone, herdr, start_daemon, repo):
    config = f'server_name = "box"\n{setup_table({repo: "read go"})}'
    daemon = start_daemon(addr=f"{network.ADDRESS}:8787", config=config)
    page, shell = pair(phone, daemon), herdr.open(repo)
    (repo / ".git/refs/heads/second.lock").touch()
    button(page, "New task").tap()
    page.get_by_label("Prompt").fill("First")
    button(page, "Go").tap()
    first = page.get_by_label("Task first")
    expect(first.locator("pre")).to_contain_text("read go")

    touch(page, "touchStart", first.get_by_role("heading"))
    before = first.bounding_box()["y"]
    task_reaches(daemon, start_task(daemon, repo, "Second"), "failed")
    expect(page.locator(".bar")).to_contain_text("1 needs you")
    assert first.bounding_box()["y"] == before
    touch(page, "touchCancel")
    expect(page.get_by_label("Task second")).to_be_visible()

    # Back finds the list whole at once, and a task that became ready does not take it away.
    task = next(one for one in daemon.json("/tasks")["tasks"] if one["branch"] == "first")
    visit(page, shell)
    expect(page.get_by_label("Back")).to_be_visible()
    herdr.call("pane.send_input", pane_id=task["pane_id"], text="y", keys=["enter"])
    task_reaches(daemon, task, "done")
    page.go_back()
    page.locator(".inbox").wait_for()
    assert page.get_by_label("Task second").count() == 1
    page.wait_for_function("() => sessionStorage['crook.awaitedTask'] === '\"\"'")
    assert "#/pane" not in page.url
