"""Every kind of question, asked by the real agents and answered from Chromium."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, card, centre, visit
from tests.support.mock_model import Call
from tests.support.real_agents import patches
from tests.support.seats import in_every_setup, soon, tap
from tests.support.waiting import eventually_sync

pytestmark = pytest.mark.timeout(300)

SCRIPT = 'for name in a b; do\n    if true; then\n        echo "$name" >> looped\n    fi\ndone'
PLAN = "# Split the cart\n\n1. Write **tests**\n2. Move `cart.py`\n"
PLAN_FILE = re.compile(r"/[\w/-]+/\.claude/plans/[\w-]+\.md")
KINDS = [
    {"label": "Percent", "description": "A share of the price"},
    {"label": "Fixed", "description": "A sum of money"},
]
DOUBLE_TAP = 215


def option(asked, effect):
    return asked.locator(f"[data-effect={effect}]").first


def colour(element):
    return element.evaluate("(line) => getComputedStyle(line).backgroundColor")


def comment(asked, invitation, text):
    tap(button(asked, invitation))
    asked.get_by_role("textbox").fill(text)
    tap(button(asked, "Send"))


def answer_in_the_terminal(seat, words, key):
    """A dialog that crook cannot read is shown as it is, with no Yes, and leads to the terminal."""
    asked = card(seat.page)
    soon(asked.filter(has_text="crook cannot read this"))
    expect(asked.locator(".screen-part")).to_contain_text(words)
    expect(asked.locator("[data-effect]:not([data-effect=decline])")).to_have_count(0)
    seat.shot(f"unreadable-{words.split()[0].lower()}")
    asked.get_by_role("link", name="Answer in the terminal").tap()
    expect(seat.page.locator(".xterm-rows")).to_contain_text(words)
    last_row = seat.page.locator(".xterm-rows > div", has_text=re.compile(r"\S")).last
    expect(last_row).to_be_in_viewport()
    seat.shot("terminal")
    tap(button(seat.page, key))
    expect(asked).to_have_count(0)
    visit(seat.page, seat.pane)
    seat.wait_until_idle()


def allow_a_script_and_decline_a_command(seat, repo):
    asked = seat.ask(seat.runs(SCRIPT), seat.runs("touch declined"))
    assert asked.locator(".command").inner_text() == SCRIPT
    expect(button(seat.page, "Send")).to_be_disabled()
    expect(seat.page.locator(".bar")).not_to_contain_text("Action Required")
    seat.shot("command")
    tap(option(asked, "allow"))

    soon(asked.locator(".command", has_text="touch declined"))
    assert (repo / "looped").read_text() == "a\nb\n"
    if seat.is_integrated:
        comment(asked, "No, because…", "Use the Makefile")
        seat.wait_for(lambda: seat.was_told("Use the Makefile"))
    else:
        tap(option(asked, "decline"))
        seat.wait_until_idle()
    assert not (repo / "declined").exists()


def tap_twice_on_the_same_question_asked_twice(seat, repo):
    count, again = repo / "count", seat.runs("echo ran >> count")
    yes = seat.ask(again, again).locator("[data-effect=allow]:enabled")
    spot = centre(soon(yes).bounding_box())
    seat.page.touchscreen.tap(*spot)
    seat.page.wait_for_timeout(DOUBLE_TAP)
    seat.page.touchscreen.tap(*spot)
    soon(yes)
    assert count.read_text() == "ran\n"
    yes.tap()
    seat.wait_for(lambda: count.read_text() == "ran\nran\n")


def lose_to_the_desk(seat, repo):
    """The phone's Yes is on its way when the desk answers, and arrives at the next question."""
    asked, held = seat.ask(seat.runs("touch first"), seat.runs("touch second")), []
    seat.page.route("**/answer", lambda route: held.append(route), times=1)
    tap(option(asked, "allow"))
    seat.wait_at_desk("1. Yes")  # The signal can come before the dialog.
    seat.pane.press_until("enter", (repo / "first").exists)
    soon(asked.filter(has_text="touch second"))
    held[0].continue_()
    expect(seat.page.get_by_role("alert")).to_contain_text("already been answered")
    seat.shot("lost-race")
    tap(button(seat.page, "Dismiss"))
    expect(option(asked, "allow")).to_be_enabled()
    seat.pane.answer_dialog("esc", showing="1. Yes")
    seat.wait_until_idle()
    expect(asked).to_have_count(0)
    assert ((repo / "first").exists(), (repo / "second").exists()) == (True, False)


def edit_and_write(seat, repo):
    old, new = repo / "app.txt", repo / "new.txt"
    steps = [patches("app.txt", "one", "two"), patches("new.txt", "", "fresh")]
    if seat.kind == "claude":
        steps = [
            Call("Read", {"file_path": str(old)}),
            Call("Edit", {"file_path": str(old), "old_string": "one", "new_string": "two"}),
            Call("Write", {"file_path": str(new), "content": "fresh\n"}),
        ]
    asked = seat.ask(*steps)
    deleted, added = (asked.locator(f"[data-change={way}]") for way in ("deleted", "added"))
    expect(asked).to_contain_text("app.txt")
    expect(deleted).to_have_text("-one")
    expect(added).to_have_text("+two")
    assert colour(deleted) != colour(added)
    seat.shot("edit")
    tap(option(asked, "allow"))

    soon(asked.filter(has_text="new.txt"))
    expect(added).to_have_text("+fresh")
    tap(option(asked, "allow"))
    seat.wait_for(lambda: new.exists() and new.read_text() == "fresh\n")
    assert old.read_text() == "two\n"


def grant_for_good(seat):
    command = seat.runs("git tag granted")
    grant = option(seat.ask(command, command, "Tagged twice"), "grant")
    expect(grant).to_contain_text("git tag")
    if seat.is_integrated:
        expect(grant).to_contain_text("from now on")
    seat.shot("grant")
    tap(grant)
    seat.wait_for(lambda: seat.was_told("already exists"))  # The second ran without asking.
    expect(seat.page.locator(".message").last).to_have_text("Tagged twice")
    expect(seat.page.locator(".message").last).to_be_in_viewport()


def field(question, **more):
    return {"question": question, "header": "Discount", "options": KINDS, **more}


def answer_claudes_forms(seat):
    one = [field("Which kind?", multiSelect=False)]
    two = [field("Which ones?", multiSelect=True), field("Which first?", multiSelect=False)]
    asked = seat.ask(*(Call("AskUserQuestion", {"questions": form}) for form in (one, two)))
    seat.shot("form-one")
    asked.get_by_text("A sum of money").tap()
    if seat.is_integrated:
        tap(button(asked, "Submit"))
    eventually_sync(lambda: seat.was_told('"Which kind?"="Fixed"'))
    if not seat.is_integrated:
        return answer_in_the_terminal(seat, "Which ones?", "Esc")

    expect(asked.locator(".field")).to_have_count(2)
    first, second = asked.locator(".field").all()
    for label in ("Percent", "Fixed"):
        first.get_by_label(label).tap()
    first.get_by_label("Something else").fill("Gift cards")
    second.get_by_label("Something else").fill("Ask sales")
    seat.shot("form-several")
    tap(button(asked, "Submit"))
    seat.wait_for(lambda: seat.was_told('"Which ones?"="Percent, Fixed, Gift cards"'))
    assert seat.was_told('"Which first?"="Ask sales"')


def judge_claudes_plan(seat, repo):
    """Claude Code shows the plan that is in a file, whose path it tells the model."""
    seat.send(seat.script(Call("EnterPlanMode", {})))
    plan = Path(seat.wait_for(lambda: PLAN_FILE.search(json.dumps(seat.model.requests[-1])))[0])
    plan.parent.mkdir(exist_ok=True)
    plan.write_text(PLAN)
    proposals = [Call("ExitPlanMode", {})] * (2 if seat.is_integrated else 1)
    write = Call("Write", {"file_path": str(repo / "planned.txt"), "content": "done\n"})
    asked = seat.ask(*proposals, write)
    expect(asked).to_contain_text("Split the cart")
    seat.shot("plan")
    if seat.is_integrated:
        expect(asked.locator("strong")).to_have_text("tests")
        plan.write_text(f"{PLAN}3. Release\n")
        comment(asked, "Send back with a comment…", "Add a release")
        expect(asked.get_by_role("listitem").last).to_have_text("Release")
        assert seat.was_told("Add a release")
        tap(asked.get_by_role("button", name="Approve, and accept edits"))
        expect(button(seat.page, "Mode: Accepts edits")).to_be_visible()
    else:
        tap(asked.get_by_role("button", name="use auto mode"))
        expect(button(seat.page, "Mode: Auto")).to_be_visible()
    seat.wait_for((repo / "planned.txt").exists)  # In the chosen mode, it is not asked about.


def answer_codexs_form(seat):
    """Codex asks these only in plan mode, and has no multi-select."""
    seat.agents.prompt_at_desk(seat.pane, "/plan")
    seat.wait_at_desk("Model changed")
    fields = [field("Which kind?", id="kind"), field("Which first?", id="first")]
    asked = seat.ask(Call("request_user_input", {"questions": fields}))
    if not seat.is_integrated:
        return answer_in_the_terminal(seat, "Which kind?", "Esc")
    first, second = asked.locator(".field").all()
    first.get_by_text("A sum of money").tap()
    second.get_by_label("Something else").fill("Ask sales")
    seat.shot("form-several")
    tap(button(asked, "Submit"))
    seat.wait_for(lambda: seat.was_told('["Fixed"]'))
    assert seat.was_told("Ask sales")


def judge_codexs_plan(seat):
    """Its server is not told of this dialog, so only the screen has it."""
    seat.ask(f"<proposed_plan>\n{PLAN}</proposed_plan>")
    answer_in_the_terminal(seat, "Implement this plan?", "Enter")
    seat.wait_for(lambda: seat.was_told("Implement the plan"))


def close_a_menu_that_no_signal_reports(seat):
    seat.send("/model")
    expect(seat.page.get_by_label("Message")).to_have_value("")  # The card moves as it clears.
    answer_in_the_terminal(seat, "Select", "Esc")


@in_every_setup
def test_every_kind_of_question(seat, repo):
    seat.open(repo)
    seat.start()
    allow_a_script_and_decline_a_command(seat, repo)
    tap_twice_on_the_same_question_asked_twice(seat, repo)
    lose_to_the_desk(seat, repo)
    edit_and_write(seat, repo)
    grant_for_good(seat)
    if seat.kind == "claude":
        answer_claudes_forms(seat)
        judge_claudes_plan(seat, repo)
    else:
        answer_codexs_form(seat)
        judge_codexs_plan(seat)
    close_a_menu_that_no_signal_reports(seat)
