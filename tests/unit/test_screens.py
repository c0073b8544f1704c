"""Made-up screens: older versions' shapes, opencode's, and those of unknown agents."""

import pytest

from crook.actors.adapters.agents.screens.reading import permission_mode, read_dialog

CLAUDE = """\
⏺ My plan:
  1. Tidy up
────────────────────────────────
 Bash command
   make tidy
 Do you want to proceed?
 ❯ 1. Yes
   2. Yes, and don't ask again
      for make commands
   3. No
 Esc to cancel · Tab to amend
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


@pytest.mark.parametrize(
    ("kind", "screen", "title", "body", "labels"),
    [
        (
            "claude",
            CLAUDE,
            "Do you want to proceed?",
            "make tidy",
            ["Yes", "Yes, and don't ask again for make commands", "No"],
        ),
        ("opencode", OPENCODE, "Which colour should it be?", "", ["Green", "Blue", "Dismiss"]),
        ("opencode", PERMISSION, "Permission required", "make tidy", ["Allow once", "Reject"]),
        ("other", "Go on? [y/n]", "Go on?", "Go on? [y/n]", []),
    ],
)
def test_dialogs(kind, screen, title, body, labels):
    dialog = read_dialog(screen, kind)
    assert (dialog.title, dialog.body) == (title, body)
    assert [item.label for item in dialog.items] == labels


def test_moving_the_cursor_leaves_it_the_same_dialog():
    moved = CLAUDE.replace("❯ 1.", "  1.").replace("  3.", "❯ 3.")
    assert read_dialog(moved, "claude") == read_dialog(CLAUDE, "claude")


def test_the_mode_is_the_last_one_named():
    assert permission_mode("I turned plan mode on.\n⏵⏵ accept edits on") == "acceptEdits"
