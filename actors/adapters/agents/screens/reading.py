"""What the rest of crook asks of a screen."""

import re

import attrs

from crook.actors.adapters.agents.screens import boxes, claude, codex, opencode, other_kinds
from crook.actors.adapters.agents.screens.excerpt import bottom_of
from crook.actors.adapters.agents.screens.lines import is_rule, lines_of
from crook.actors.adapters.agents.screens.shown import Dialog, InputBox
from crook.actors.adapters.agents.screens.styled import rows_of

_DIALOGS = {
    "claude": claude.read_dialog,
    "codex": codex.read_dialog,
    "opencode": opencode.read_dialog,
}
_BOXES = {"claude": boxes.claude_box, "codex": boxes.codex_box}
_CURSORS = {"opencode": opencode.with_cursor}
KNOWN_KINDS = frozenset(_DIALOGS)
KNOWN_BOXES = frozenset(_BOXES)
MARKED_BY_COLOUR = frozenset(_CURSORS)
MODES = {
    "manual mode on": "default",
    "default mode on": "default",
    "accept edits on": "acceptEdits",
    "plan mode on": "plan",
    "auto mode on": "auto",
    "bypass permissions on": "bypassPermissions",
}
_MAX_TEXT_LINES = 80
_SIDES = re.compile(r"^│ ?|│$")


def read_dialog(screen: str, kind: str) -> Dialog | None:
    """The dialog that this kind of agent shows. None unless one is positively there."""
    return _DIALOGS.get(kind, other_kinds.read_dialog)(lines_of(screen))


def is_dialog_put_off(screen: str) -> bool:
    """Whether Claude Code holds a dialog back, as it does just after keys at its input box."""
    lines = lines_of(screen)
    box = boxes.find_claude_box(lines)
    above = lines[max(0, box.start - 3) : box.start] if box else []
    return any(line.strip() == "Waiting for permission…" for line in above)


def with_cursor(dialog: Dialog, ansi: str, kind: str) -> Dialog:
    """The dialog with its selected item, for a kind that marks it by colour alone."""
    return _CURSORS[kind](dialog, rows_of(ansi))


def unreadable(screen: str) -> Dialog:
    """The bottom of the screen as it is, for when an agent waits and no dialog is found."""
    return bottom_of(lines_of(screen))


def read_box(ansi: str, kind: str) -> InputBox | None:
    """The input box on a screen read with its colours. None unless it is there, with the focus."""
    screen = "\n".join(row.text for row in rows_of(ansi))
    box = None if read_dialog(screen, kind) else find_box(ansi, kind)
    return attrs.evolve(box, is_ready=False) if box and is_dialog_put_off(screen) else box


def find_box(ansi: str, kind: str) -> InputBox | None:
    """As `read_box`, but also under a dialog, which a draft in Claude Code's box holds back."""
    return _BOXES[kind](rows_of(ansi)) if kind in _BOXES else None


def resting_codex_box(ansi: str) -> InputBox | None:
    """As `read_box`, but None while the last entry above Codex's box is a running timer."""
    return (
        None if codex.is_working([row.text for row in rows_of(ansi)]) else read_box(ansi, "codex")
    )


def looks_like_menu(screen: str) -> bool:
    """Whether a prompt typed here might answer something. It errs towards yes."""
    return other_kinds.may_be_menu(lines_of(screen))


def text_lines(screen: str) -> list[str]:
    """The screen's last lines that have words, unindented and without the sides of any box."""
    lines = [_SIDES.sub("", line.strip()).strip() for line in lines_of(screen)]
    return [line for line in lines if line and not is_rule(line)][-_MAX_TEXT_LINES:]


def permission_mode(screen: str) -> str | None:
    """The mode that Claude Code's footer shows, if any."""
    lines = lines_of(screen)
    box = boxes.find_claude_box(lines)
    footer = "\n".join(lines[box.stop :] if box else text_lines(screen)[-6:]).lower()
    found = re.findall("|".join(MODES), footer)
    return MODES[found[-1]] if found else None


def last_message(screen: str) -> str:
    """What an agent last said, going by the bullets that Claude Code and Codex put before it."""
    lines = lines_of(screen)
    if box := boxes.find_claude_box(lines):  # The row above its rule is for notices.
        lines = lines[: max(0, box.start - 2)]
    lines = [line for line in lines if line]
    starts = [at for at, line in enumerate(lines) if line.startswith(("⏺", "●", "•"))]
    if not starts:
        return ""
    said = [lines[starts[-1]][1:]]
    for line in lines[starts[-1] + 1 :]:
        if not line.startswith("  "):
            break
        said.append(line)
    return "\n".join(line.strip() for line in said if not is_rule(line))
