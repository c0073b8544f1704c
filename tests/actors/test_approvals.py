"""Approvals: a key is pressed once, and only for the question that was shown."""

import pytest

from crook.actors.services.control.approval import LOOK_AGAIN_AFTER, Answer, Approvals
from crook.actors.services.control.panes import Panes
from crook.actors.services.control.screens import question_on
from crook.bus.facts.questions import NewQuestion
from tests.support.actors import make_pane
from tests.support.typing_herdr import TypingHerdr


def dialog(command):
    return f"────────\n {command}\n Do you want to proceed?\n ❯ 1. Yes\n   2. No\n"


@pytest.fixture
async def herdr(rig):
    herdr = TypingHerdr(rig.bus)
    herdr.screen = dialog("make test")
    rig.show_panes(make_pane("p", "blocked", seq=7))
    herdr.approvals = rig.start(Approvals, rig.bus, rig.writers.new_questions, Panes(rig.bus, herdr))
    await rig.settle()
    return herdr


async def approve(herdr, **answer):
    return await herdr.approvals.apply(Answer(**{"pane_id": "p", "seq": 7} | answer))


@pytest.mark.parametrize(("option", "key"), [("", "enter"), ("1", "enter"), ("2", "2")])
async def test_an_answer_is_one_key_and_counts_once_even_across_a_crash(rig, herdr, option, key):
    assert await approve(herdr, option=option) is None
    await rig.crash(herdr.approvals)
    await rig.restart(herdr.approvals)
    assert await approve(herdr, option=option) == "already answered"
    assert herdr.pressed == [key]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"pane_id": "other"}, "no such agent"),
        ({"seq": 6}, "stale seq: approve carried 6, agent now at 7"),
        ({"option": "3"}, "there is no such option"),
        (
            {"fingerprint": question_on(dialog("rm -rf ."), "claude").fingerprint},
            "the question has changed",
        ),
    ],
)
async def test_nothing_is_pressed_for_another_question(herdr, answer, reason):
    assert (await approve(herdr, **answer), herdr.pressed) == (reason, [])


@pytest.mark.parametrize(
    ("next_screen", "status", "published"),
    [
        (dialog("make deploy"), "blocked", NewQuestion(answered_seq=7)),
        (dialog("make test"), "blocked", None),
        (dialog("make deploy"), "working", None),
    ],
)
async def test_only_a_question_straight_after_another_is_published_until_its_pane_closes(
    rig, herdr, next_screen, status, published
):
    await approve(herdr)
    herdr.screen = next_screen
    rig.show_panes(make_pane("p", status, seq=7))
    await rig.advance(sum(LOOK_AGAIN_AFTER))
    assert rig.bus.new_questions.get("p") == published
    rig.show_panes()
    await rig.settle()
    assert len(rig.bus.new_questions) == 0
