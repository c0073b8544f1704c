"""Made-up screens: older versions' shapes, and those of unknown agents."""

import pytest

from crook.actors.adapters.agents.screens.reading import (
    looks_like_menu,
    permission_mode,
    read_dialog,
)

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
PERMISSION = (
    "Building\n┃ △ Permission required\n┃ $ make tidy\n┃ Allow once  Allow always  Reject\n"
)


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


@pytest.mark.parametrize(
    "screen",
    [
        PERMISSION.partition("\n")[2],
        PERMISSION.split("\n", 2)[2],
        OPENCODE.partition("\n\n")[2],
        "┃ echo Permission required\n┃ $ ls\n┃ Allow once  Allow always  Reject",
    ],
)
def test_opencodes_dialog_without_its_top_can_only_be_declined(screen):
    dialog = read_dialog(screen, "opencode")
    assert (dialog.kind, [item.effect for item in dialog.items]) == ("unreadable", ["decline"])


@pytest.mark.parametrize(
    "screen",
    [
        "│ Allow it? │\n│ ● 1. Yes, allow once │\n│   2. No │\n╰──────────╯",
        "Add cart.py to the chat? (Y)es/(N)o [Yes]:",
        "Overwrite? [y/N]",
        "Trust it?\n› 1. Trust and continue",
        "  Deny\n> Allow",
        "1) main\n2) next\nWhich branch?",
        "Press any key",
        "[sudo] password for dev:",
    ],
)
def test_anything_like_a_menu_is_refused(screen):
    assert looks_like_menu(screen)


@pytest.mark.parametrize("screen", ["", "Done.\n> ", "I did:\n1. This\n2. That\n\nAll pass.\n> "])
def test_a_plain_prompt_is_no_menu(screen):
    assert not looks_like_menu(screen)
    assert read_dialog(screen, "other") is None


def test_the_mode_is_the_last_one_named():
    assert permission_mode("I turned plan mode on.\n⏵⏵ accept edits on") == "acceptEdits"
