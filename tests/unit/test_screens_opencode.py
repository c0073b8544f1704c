"""Screens recorded from the real opencode 2."""

import pytest

from crook.actors.adapters.agents.screens.reading import read_dialog
from tests.support.screens import RECORDED

SIZES = ["47x40", "150x40"]


def read(name):
    return read_dialog(RECORDED[f"opencode-{name}"], "opencode")


@pytest.mark.parametrize("size", SIZES)
def test_a_short_command_is_read_whole(size):
    dialog = read(f"command-{size}")
    assert (dialog.kind, dialog.body) == ("command", "touch built")


@pytest.mark.parametrize("name", ["tall-47x40", "tall-150x40", "heredoc-80x10", "edit-150x40"])
def test_a_dialog_that_may_scroll_can_only_be_declined(name):
    dialog = read(name)
    assert (dialog.kind, [item.effect for item in dialog.items]) == ("unreadable", ["decline"])


@pytest.mark.parametrize("name", ["question-47x40", "question-150x40", "questions-47x40"])
def test_a_question_is_read_beside_a_sidebar_and_above_wrapped_keys(name):
    dialog = read(name)
    assert dialog.title == "Which fruit?"
    assert [(item.label, item.description) for item in dialog.items if item.digit] == [
        ("Apple", "Red"),
        ("Pear", "Green"),
    ]
    assert dialog.items[-2].description == ""


@pytest.mark.parametrize("size", SIZES)
def test_its_input_box_is_no_dialog(size):
    assert read(f"idle-{size}") is None
