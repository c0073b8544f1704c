"""How the page draws each kind of question, and what it sends. The questions are made up here."""

import attrs
import pytest
from playwright.sync_api import expect

from crook.bus.facts.questions import Field, FieldChoice, Option, Question
from tests.support.browser import button, card, centre, visit

YES = Option(id="yes", label="Yes", effect="allow")
NO = Option(id="no", label="No", effect="decline", takes_text=True)
LOST = "It was answered at the desk first."
WITH_KEYBOARD = {"width": 390, "height": 470}


class Asker:
    """Stands between the page and crook for /question and /answer of one pane."""

    def __init__(self, page, pane):
        self.pane, self.question, self.answers, self.looks = pane, None, [], 0
        self.reply, self._page, self._asked = {"applied": True}, page, 0
        page.route(lambda url: "/question?" in url, self._give)
        page.route("**/answer", self._take)

    def _give(self, route):
        self.looks += 1
        route.fulfill(json={"question": self.question and attrs.asdict(self.question)})

    def _take(self, route):
        self.answers.append(route.request.post_data_json)
        self.question = self.then
        route.fulfill(json={"ok": True, **self.reply})

    def make(self, kind="command", title="Run this command?", options=(YES, NO), **rest):
        self._asked += 1
        return Question(id=f"q{self._asked}", kind=kind, title=title, options=options, **rest)

    def ask(self, *arguments, then=None, **rest):
        self.withdraw()
        self.question, self.then = self.make(*arguments, **rest), then
        self.pane.pose_as("claude", "blocked")
        expect(card(self._page)).to_be_visible()
        return card(self._page)

    def withdraw(self):
        self.pane.pose_as("claude", "working")
        expect(self._page.locator(".status[data-status=working]")).to_be_visible()

    def last_answer(self):
        expect(card(self._page)).to_have_count(0)
        answer = self.answers[-1]
        return answer["option"], answer.get("text", ""), answer["fields"]


@pytest.fixture
def asker(page, herdr, repo):
    asker = Asker(page, herdr.open(repo))
    visit(page, asker.pane)
    return asker


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_command_and_an_edit_are_shown_whole(page, asker, shot):
    command = f'for f in *.log; do\n    gzip "$f"\n\n\techo {"x" * 90}\ndone # \u202e<b>\u00a0\r'
    scope = ("Commands that start with gzip, in this project", "Edits, until the session ends")
    always = Option(id="always", label="Yes, and don't ask again", effect="grant", scope=scope)
    asked = asker.ask(body=command, context="Compress the old logs", options=(YES, always, NO))
    spelled = command.replace("\u202e", "U+202E").replace("\u00a0", "U+00A0").replace("\r", "CR")
    assert asked.locator(".command").text_content() == spelled
    expect(asked.locator("[data-effect=grant] .scope")).to_have_text(scope)
    expect(button(asked, "Yes")).to_be_enabled()
    assert fits(page)
    shot(page, "command")
    page.get_by_label("Back").tap()
    expect(page.locator(".pane .command")).to_contain_text("for f in")
    expect(card(page).get_by_role("button")).to_have_count(0)  # The inbox shows only its start.
    shot(page, "command-home")
    page.get_by_role("link", name="Read the command").tap()
    asked.get_by_role("button", name="ask again").tap()
    assert asker.last_answer() == ("always", "", [])

    hunk = " select *\n--- old note\n+++ new note\n-from carts where open\n+from orders where open"
    diff = f"--- a/q.sql\n+++ b/q.sql\n@@ -1,3 +1,203 @@\n{hunk}\n" + "+  -- more\n" * 200
    asked = asker.ask("edit", "Edit q.sql?", body=diff)
    expect(asked.locator(".line")).to_have_text(diff.splitlines())
    expect(asked.locator("[data-change=deleted]")).to_have_count(2)
    expect(asked.locator("[data-change=added]")).to_have_count(202)
    expect(asked.get_by_text("a/q.sql")).to_be_in_viewport()
    expect(button(asked, "Yes")).not_to_be_in_viewport()
    shot(page, "edit")
    button(asked, "More below").tap()
    expect(button(asked, "Yes")).to_be_in_viewport(ratio=1)
    expect(button(asked, "More below")).to_have_count(0)


def test_a_grant_is_not_given_while_its_scope_runs_out_of_sight(page, asker):
    scope = tuple(f"Commands that start with tool{number}" for number in range(60))
    always = Option(id="always", label="Always", effect="grant", scope=scope)
    asked = asker.ask(body="make", options=(YES, always, NO))
    grant = asked.get_by_role("button", name="Always")
    expect(grant).to_be_enabled()
    asked.get_by_text("Always").tap()
    expect(asked.get_by_text(scope[-1])).to_be_in_viewport(ratio=1)
    assert asker.answers == []
    expect(grant).to_be_enabled()
    asked.get_by_text(scope[-1]).tap()
    assert asker.last_answer() == ("always", "", [])


@pytest.mark.parametrize("screen", ["pane", "terminal"])
def test_a_long_plan_is_sent_back_with_the_keyboard_up(page, asker, shot, screen):
    steps = "".join(f"{number}. Move `cart_{number}.py`\n" for number in range(1, 201))
    modes = [
        Option(id=mode, label=label, effect="allow")
        for mode, label in [("default", "Yes, and ask first"), ("edits", "Yes, and accept edits")]
    ]
    back = attrs.evolve(NO, label="Keep planning")
    visit(page, asker.pane, screen)
    body = f"# Split the cart\n\n- [ ] **Tests** first\n\n{steps}"
    asked = asker.ask("plan", "Go ahead with this plan?", (*modes, back), body=body)
    expect(asked.get_by_role("heading", name="Split the cart")).to_be_in_viewport()
    shot(page, f"plan-{screen}")
    button(asked, "More below").tap()
    expect(button(asked, "Keep planning")).to_be_enabled()
    shot(page, f"plan-end-{screen}")
    button(asked, "Send back with a comment…").tap()
    page.set_viewport_size(WITH_KEYBOARD)
    page.keyboard.type("Fewer steps")
    for part in (asked.get_by_role("textbox"), button(asked, "Send")):
        expect(part).to_be_in_viewport(ratio=1)
    shot(page, f"plan-comment-{screen}")
    page.reload()
    button(asked, "Send").tap()
    assert asker.last_answer() == ("no", "Fewer steps", [])


def test_an_unreadable_question_gives_way_to_its_reading(page, asker):
    asked = asker.ask("unreadable", options=(), body="Half drawn")
    asker.question = asker.make(body="make")
    expect(button(asked, "Yes")).to_be_enabled()


def test_a_plan_shows_what_markdown_would_drop(page, asker):
    body = "[x]: # (Then push)\n\n| Step |\n|---|\n| Test | and deploy |\n\n| Kept |\n|---|\n| a |"
    lines = ("Add a <script> if i<n, then drop it", "Delete a/*.o, b/**/*.js and 2*3*4 more")
    asked = asker.ask("plan", "Go ahead with this plan?", body="\n\n".join((body, *lines)))
    for words in ("Then push", "and deploy", *lines):
        expect(asked).to_contain_text(words)
    expect(asked.locator("th")).to_have_text("Kept")


def test_a_form_is_sent_once_every_field_is_answered(page, asker, shot):
    kinds = (
        FieldChoice(label="Percent", description="Such as 10% off"),
        FieldChoice(label="Fixed"),
    )
    fields = (
        Field(header="Kinds", question="Which discounts?", choices=kinds, multiple=True),
        Field(header="Default", question="Which comes first?", choices=kinds),
    )
    submit = attrs.evolve(YES, label="Submit")
    asked = asker.ask("form", "Claude has 2 questions", (submit, NO), fields=fields)
    several, one = asked.locator(".field").all()
    several.get_by_label("Fixed").tap()
    several.get_by_label("Such as 10% off").tap()
    several.get_by_label("Something else").fill("Gift cards")
    expect(button(asked, "No")).to_be_enabled()
    expect(button(asked, "Submit")).to_be_disabled()
    one.get_by_label("Something else").fill("Neither")
    one.get_by_label("Fixed").tap()
    shot(page, "form")
    button(asked, "Submit").tap()
    answers = [{"chosen": [0, 1], "text": "Gift cards"}, {"chosen": [1], "text": ""}]
    assert asker.last_answer() == ("yes", "", answers)


def test_what_crook_cannot_read_leads_to_the_terminal(page, asker, shot):
    part = " Select model\n\n ❯ 1. Default   Opus\n   2. Haiku     Fastest"
    asked = asker.ask("unreadable", "The agent is waiting", (), body=part)
    expect(asked).to_contain_text("crook cannot read this")
    assert asked.locator("pre").text_content() == part
    shot(page, "unreadable")
    asked.get_by_role("link", name="Answer in the terminal").tap()
    expect(page.locator(".xterm-rows")).to_contain_text("$")
    expect(button(asked, "Show the question")).to_be_visible()
    shot(page, "unreadable-terminal")


def test_the_terminal_opens_at_the_end_of_a_tall_panes_dialog(page, asker, herdr):
    herdr.resize(asker.pane, 47, 90)
    asker.pane.run("seq 80; echo the-$((6*7))nd")
    asked = asker.ask("unreadable", "", (), body="the-42nd")
    expect(asked.get_by_role("heading")).to_have_text("The agent is waiting")
    asked.get_by_role("link", name="Answer in the terminal").tap()
    expect(page.locator(".xterm-rows > div", has_text="the-42nd")).to_be_in_viewport(ratio=1)


def test_a_lost_race_is_told_and_loses_no_typing(page, asker, shot):
    asker.reply = {"applied": False, "reason": LOST}
    asked = asker.ask(body="make", then=asker.make(body="git push"))
    button(asked, "No, because…").tap()
    page.keyboard.type("Use ninja")
    button(asked, "Send").tap()
    expect(asked).to_contain_text("git push")
    expect(page.locator(".notice")).to_contain_text(f"{LOST}Use ninja")
    shot(page, "lost-race")
    button(page, "Put in the message box").tap()

    button(asked, "No, because…").tap()
    page.keyboard.type("Not to main")
    asker.withdraw()
    expect(page.get_by_role("alert")).to_contain_text("That question has closed")
    button(page, "Put in the message box").tap()
    expect(page.get_by_label("Message")).to_have_value("Use ninja\n\nNot to main")


def test_a_tap_that_was_meant_for_something_else_answers_nothing(page, asker):
    asked = asker.ask(body="make", then=asker.make(body="make"))
    yes = button(asked, "Yes")
    expect(yes).to_be_enabled()
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 10"))
    spot = centre(yes.bounding_box())
    first = yes.element_handle()
    page.touchscreen.tap(*spot)
    while first.evaluate("(e) => e.isConnected"):
        page.clock.run_for(20)
    page.clock.run_for(215)
    assert centre(yes.bounding_box()) == spot
    page.touchscreen.tap(*spot)
    page.mouse.move(*spot)
    page.mouse.down()
    page.clock.run_for(1000)
    expect(yes).to_be_enabled()
    page.mouse.up()

    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(yes).to_be_disabled()
    page.touchscreen.tap(*spot)
    page.clock.run_for(1000)
    expect(yes).to_be_enabled()
    looks = asker.looks
    page.clock.run_for(3000)
    assert (len(asker.answers), asker.looks) == (1, looks)

    asker.then = None
    page.clock.resume()
    yes.tap()
    asker.last_answer()
    assert len({answer["question"] for answer in asker.answers}) == 2
