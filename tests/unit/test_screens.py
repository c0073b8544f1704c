import pytest
from hypothesis import given
from hypothesis import strategies as st

from crook.actors.services.control.screens import PARSERS, permission_mode, question_on

CLAUDE = """\
⏺ My plan:
  1. Tidy up
────────────────────────
 Bash command
   make tidy
 Do you want to proceed?
 ❯ 1. Yes
   2. Yes, and don't ask again
      for make commands
────────────────────────
   3. No
 Esc to cancel · Tab to amend
"""
CODEX = """\
  Would you like to run the following command?
  Reason: may I tidy up?
  $ make tidy
› 1. Yes, proceed (y)
  2. No, and tell Codex what to do (esc)
  Press enter to confirm or esc to cancel
"""
OPENCODE = """\
┃  1. a line of tool output

┃  Which colour should it be?
┃
┃  1. Green
┃     Like the icon
┃  2. Blue
┃  ↑↓ select  enter submit  esc dismiss
"""
PERMISSION = "┃ △ Permission required\n┃ $ make tidy\n┃ Allow once  Allow always  Reject\n"
UNNUMBERED = (
    "──────\nTurn it on?\nIt is new.\n❯ Yes, do\n  Not now\nenter to confirm · esc to decline"
)
LONE = "──────\nTrust this folder?\n❯ 1. Yes\nEsc to cancel"


@pytest.mark.parametrize(
    ("kind", "screen", "asked", "detail", "labels"),
    [
        (
            "claude",
            CLAUDE,
            "Do you want to proceed?",
            "Bash command\nmake tidy",
            "*Yes/Yes, and don't ask again/No",
        ),
        ("claude", UNNUMBERED, "Turn it on?", "It is new.", "*Yes, do/No"),
        ("claude", LONE, "Trust this folder?", "", "*Yes/No"),
        ("claude", "1. A list\n──────\nAllow this?\nEnter to confirm", "Allow this?", "", ""),
        (
            "codex",
            CODEX,
            "Would you like to run the following command?",
            "Reason: may I tidy up?\n$ make tidy",
            "*Yes, proceed/No, and tell Codex what to do",
        ),
        ("opencode", OPENCODE, "Which colour should it be?", "", "Green/Blue/Dismiss"),
        ("opencode", PERMISSION, "Permission required", "$ make tidy", "*Allow once/Reject"),
        ("other", "Go on? [y/n]", "Go on? [y/n]", "Go on? [y/n]", ""),
    ],
)
def test_questions(kind, screen, asked, detail, labels):
    question = question_on(screen, kind)
    assert (question.text, question.detail) == (asked, detail)
    assert "/".join("*" * option.selected + option.label for option in question.options) == labels


def test_moving_the_cursor_makes_it_another_question():
    moved = CLAUDE.replace("❯ 1.", "  1.").replace("  3.", "❯ 3.")
    assert question_on(moved, "claude").fingerprint != question_on(CLAUDE, "claude").fingerprint


@given(st.lists(st.sampled_from((CLAUDE + CODEX + OPENCODE + PERMISSION).splitlines()) | st.text()))
def test_no_screen_is_an_error(lines):
    assert all(question_on("\n".join(lines), kind).fingerprint for kind in PARSERS)


def test_the_mode_is_the_last_one_named():
    assert permission_mode("I turned plan mode on.\n⏵⏵ accept edits on") == "acceptEdits"
