"""Answering a dialog with its keys, by the rules of /answer, /approve and /send."""

import attrs
import pytest
import trio

from crook.actors.adapters.agents.channel import Answer
from crook.actors.adapters.agents.dialogs import question_of
from crook.actors.adapters.agents.screens.reading import read_dialog
from crook.actors.services.control.answers import CHANGED, NO_CURSOR, TOO_LATE, Answers
from crook.actors.services.control.approval import Approval, approve
from crook.actors.services.control.input import send_text
from crook.actors.services.control.menus import drawn_dialog
from crook.actors.services.control.one_key import OneKeyQuestion
from crook.actors.services.control.panes import Panes
from crook.actors.services.control.presses import Presses
from crook.actors.support.errors import Conflict
from crook.bus.facts.agents import ProcessId
from tests.support.actors import make_pane
from tests.support.screens import RECORDED, RULE, claude_box, claude_dialog
from tests.support.typing_herdr import TypingHerdr

PANE = "w1:p1"
CUT = claude_dialog("make\n" * 3).split("\n", 5)[-1]


def trust_dialog(cursor):
    labels = ("No, exit", "Yes, I trust this folder")
    menu = [f" {'❯' if at == cursor else ' '} {label}" for at, label in enumerate(labels)]
    lines = [RULE, " Trust this folder?", "", " /shop", "", *menu, ""]
    return "\n".join([*lines, " enter to confirm · esc to cancel"])


class Asked(TypingHerdr):
    def __init__(self, rig):
        super().__init__(rig)
        self.after_key, self.coloured = {}, ""
        presses = rig.start(Presses, rig.bus, rig.writers.presses)
        self.answers = Answers(Panes(rig.bus, self), presses, {})

    def ask(self, screen, kind="claude", **fields):
        self.screen, self.dialog = screen, read_dialog(screen, kind)
        self.question = question_of(self.dialog, "q")
        fields = {"question": self.question, "process": ProcessId(7, 0)} | fields
        self.rig.show_panes(make_pane(PANE, "blocked"), **fields)
        self.rig.writers.agents.put(PANE, attrs.evolve(self.rig.bus.agents.get(PANE), kind=kind))

    async def call(self, method, params, within):
        if params.get("format") == "ansi":
            return {"read": {"text": self.coloured}}
        for key in params.get("keys") or [params.get("text")]:
            self.screen = self.after_key.get(key, self.screen)
        return await super().call(method, params, within)

    async def outcome(self, work, *arguments):
        outcome = []

        async def run():
            outcome.append(await work(*arguments))

        self.rig.nursery.start_soon(run)
        await self.rig.advance(5)
        return outcome[0]

    async def answer(self, option, question="q"):
        return await self.outcome(self.answers.give, PANE, question, Answer(option=option))

    async def approve(self, **fields):
        return await self.outcome(approve, self.answers, Approval(pane_id=PANE, seq=1, **fields))

    async def send(self, text):
        """Whether /send takes it."""

        async def attempt():
            try:
                await send_text(self.answers.panes, await self.answers.panes.find(PANE), text)
            except Conflict:
                return False
            return True

        return await self.outcome(attempt)

    def ask_as_recorded(self, name):
        self.ask(RECORDED[name], name.partition("-")[0])


@pytest.fixture
async def agent(rig):
    return Asked(rig)


async def test_a_digit_is_pressed_alone_and_only_for_the_question_that_was_named(agent, rig):
    agent.ask(claude_dialog("make"))
    assert await agent.answer("1", question="an earlier one") == TOO_LATE
    agent.screen = claude_dialog("git push")
    assert await agent.answer("1") == CHANGED
    agent.screen = claude_dialog("make", cursor=2)
    assert (await agent.answer("3"), agent.pressed) == (None, ["3"])
    assert attrs.astuple(rig.bus.presses.get(PANE)) == (1, "q", True)


async def test_enter_waits_until_the_cursor_is_seen_on_the_option(agent):
    agent.ask(trust_dialog(0))
    assert (await agent.answer("2"), agent.pressed) == (NO_CURSOR, ["down"])
    agent.after_key["down"] = trust_dialog(1)
    assert (await agent.answer("2"), agent.pressed) == (None, ["down", "down", "enter"])


async def test_a_cut_question_has_no_yes_by_either_route(agent):
    agent.ask(CUT)
    assert [option.effect for option in agent.question.options] == ["decline"]
    assert [choice.key for choice in OneKeyQuestion(agent.question, agent.dialog).choices] == [
        "esc"
    ]
    assert all([await agent.approve(), await agent.approve(option="1")])
    assert (await agent.approve(option="esc"), agent.pressed) == (None, ["esc"])


async def test_approve_does_not_follow_a_cursor_that_the_desk_has_moved(agent):
    agent.ask(claude_dialog("make"))
    fingerprint = OneKeyQuestion(agent.question, agent.dialog).fingerprint
    agent.screen = claude_dialog("make", cursor=2)
    assert all([await agent.approve(), await agent.approve(fingerprint=fingerprint)])
    assert agent.pressed == []


async def test_approve_with_no_fingerprint_is_refused_once_the_dialog_has_changed(agent):
    agent.ask(claude_dialog("make"), reworded=True)
    assert (await agent.approve(), agent.pressed) == ("the question has changed", [])


@pytest.mark.parametrize(
    "name",
    ["codex-trust-47x40", "claude-trust-folder", "claude-auto-offer-47x40"],
)
async def test_a_lasting_choice_that_no_alert_lists_needs_its_fingerprint(agent, name):
    agent.ask_as_recorded(name)
    assert all([await agent.approve(), await agent.approve(option="0")])
    assert agent.pressed == []
    fingerprint = OneKeyQuestion(agent.question, agent.dialog).fingerprint
    assert (await agent.approve(fingerprint=fingerprint), agent.pressed) == (None, ["enter"])


@pytest.mark.parametrize(
    ("on_screen", "asked"),
    [
        (claude_dialog("rm -rf tools"), {"body": "ls"}),
        (claude_dialog("make"), {"kind": "plan"}),
        (RECORDED["claude-edit-47x40"], {"context": "/shop/.env"}),
    ],
)
async def test_another_questions_dialog_is_neither_shown_nor_approved(agent, on_screen, asked):
    question = attrs.evolve(question_of(read_dialog(on_screen, "claude"), "q"), **asked)
    agent.ask(on_screen, question=question)
    assert OneKeyQuestion.seen(question, agent.dialog).choices == []
    assert all([await agent.approve(), await agent.approve(option="1")])
    assert agent.pressed == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("claude-command-47x40", "no, do not run that"),
        ("claude-command-47x40", "n"),
        ("claude-command-47x40", "9"),
        ("claude-tall-150x40", "no, do not run that"),
        ("claude-tall-150x40", "3"),
        ("claude-editable-field-47x40", "4"),
        ("claude-editable-field-47x40", "no"),
        ("codex-tall-80x14", "no, do not run that"),
        ("codex-trust-47x40", "2"),
        ("codex-command-47x40", "y"),
        ("opencode-command-47x40", "no"),
    ],
)
async def test_text_and_enter_that_name_no_option_are_not_sent_at_a_dialog(agent, name, text):
    agent.ask_as_recorded(name)
    assert (await agent.send(f"{text}\r"), agent.pasted, agent.pressed) == (False, [], [])


async def test_nor_at_a_question_whose_dialog_is_not_found(agent):
    agent.ask(claude_dialog("make"))
    agent.screen = ""
    assert (await agent.send("no\r"), agent.pasted, agent.pressed) == (False, [], [])


async def test_text_and_enter_are_sent_to_a_dialogs_text_field(agent):
    agent.ask_as_recorded("claude-ask-type-something-else")
    assert (await agent.send("Redis\r"), agent.pasted, agent.pressed) == (
        True,
        ["Redis"],
        ["enter"],
    )


@pytest.mark.parametrize(
    ("then", "is_sent", "pressed"),
    [
        ("Go on? [y/n] n", True, ["n", "enter"]),
        ("Stopped.\nDelete it all then? [y/n]", True, ["n"]),
        ("Go on? [y/n]", False, ["n"]),
    ],
)
async def test_at_another_kind_enter_follows_only_what_is_echoed(agent, then, is_sent, pressed):
    agent.ask("Go on? [y/n]", "aider")
    agent.after_key["n"] = then
    assert (await agent.send("a message\r"), agent.pasted) == (False, [])
    assert (await agent.send("n\r"), agent.pressed) == (is_sent, pressed)


async def test_opencodes_allow_is_pressed_only_while_it_is_lit(agent):
    agent.ask_as_recorded("opencode-command-47x40")
    agent.coloured = RECORDED["opencode-always-lit-47x40"]
    assert (await agent.answer("1"), bool(await agent.approve())) == (NO_CURSOR, True)
    agent.coloured = RECORDED["opencode-once-lit-47x40"]
    assert (await agent.answer("1"), agent.pressed) == (None, ["enter"])


@pytest.mark.parametrize(("notice", "is_seen"), [("Waiting for permission…", True), ("", False)])
async def test_a_dialog_is_awaited_longer_while_claude_puts_it_off(agent, rig, notice, is_seen):
    async def draw():
        await trio.sleep(2)
        agent.screen = claude_dialog("make")

    agent.ask(claude_dialog("make"))
    agent.screen = f"  {notice}\n{claude_box()}"
    rig.nursery.start_soon(draw)
    dialog = await agent.outcome(drawn_dialog, await agent.answers.panes.find(PANE), "claude")
    assert (dialog is not None) == is_seen
