"""Answering a dialog with its keys, by /answer's rules and by /approve's."""

import attrs
import pytest

from crook.actors.adapters.agents.channel import Answer
from crook.actors.adapters.agents.dialogs import question_of
from crook.actors.adapters.agents.screens.reading import read_dialog
from crook.actors.services.control.answers import CHANGED, NO_CURSOR, TOO_LATE, Answers
from crook.actors.services.control.approval import Approval, approve
from crook.actors.services.control.one_key import OneKeyQuestion
from crook.actors.services.control.panes import Panes
from crook.actors.services.control.presses import Presses
from crook.bus.facts.agents import ProcessId
from tests.support.actors import make_pane
from tests.support.screens import RULE, claude_dialog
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
        self.after_down = None
        presses = rig.start(Presses, rig.bus, rig.writers.presses)
        self.answers = Answers(Panes(rig.bus, self), presses, {})

    def ask(self, screen, **fields):
        self.screen, self.dialog = screen, read_dialog(screen, "claude")
        self.question = question_of(self.dialog, "q")
        fields = {"question": self.question, "process": ProcessId(7, 0)} | fields
        self.rig.show_panes(make_pane(PANE, "blocked"), **fields)

    async def call(self, method, params, within):
        if "down" in params.get("keys", ()) and self.after_down:
            self.screen = self.after_down
        return await super().call(method, params, within)

    async def _outcome(self, work, *arguments):
        outcome = []

        async def run():
            outcome.append(await work(*arguments))

        self.rig.nursery.start_soon(run)
        await self.rig.advance(5)
        return outcome[0]

    async def answer(self, option, question="q"):
        return await self._outcome(self.answers.give, PANE, question, Answer(option=option))

    async def approve(self, **fields):
        return await self._outcome(approve, self.answers, Approval(pane_id=PANE, seq=1, **fields))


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
    agent.after_down = trust_dialog(1)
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
