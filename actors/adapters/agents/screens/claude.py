"""Claude Code's dialogs: whether one is there, where it starts, and which reader it is for."""

import re
from itertools import takewhile

import attrs

from crook.actors.adapters.agents.screens import claude_approvals, claude_questions
from crook.actors.adapters.agents.screens.boxes import find_claude_box, is_box_rule
from crook.actors.adapters.agents.screens.excerpt import bottom_of, excerpt
from crook.actors.adapters.agents.screens.lines import (
    is_in_margin,
    is_rule,
    sentence,
    trimmed,
    widest,
)
from crook.actors.adapters.agents.screens.menus import CANCEL, Menu, numbered_menu, yes_no_menu
from crook.actors.adapters.agents.screens.shown import Dialog

_FOOTER_ROWS = 3
_ESCAPE = re.compile(
    r"(?:^|· )esc to(?: (?:cancel|decline|close|go back)\b|\b ?\w*…)", re.IGNORECASE | re.MULTILINE
)
_ENTER_OR_EXIT = re.compile(
    r"(?:^|· )(?:enter to (?:confirm|select|continue)|esc to exit)\b", re.IGNORECASE | re.MULTILINE
)
_KEY_HINTS = re.compile(r"\S+ to \w|esc to")
_MORE_LINES = re.compile(r"more (?:line|option)s?\b")
_SCROLLED_AWAY = re.compile(r" +Waiting for your answer\b")
_HELD_BY_DRAFT = re.compile(r" +Send or clear your message")
_READERS = (
    claude_questions.read_question,
    claude_questions.read_submit_page,
    claude_approvals.read_plan,
    claude_approvals.read_setting,
    claude_approvals.read_permission,
)


def read_dialog(lines: list[str]) -> Dialog | None:
    """The dialog that ends the screen, or that waits above a draft."""
    if box := find_claude_box(lines):
        return None if _ends_in_shell(lines) else _held_by_draft(lines[: box.start - 1])
    if lines and _SCROLLED_AWAY.match(lines[-1]):
        return bottom_of(lines)
    if lines and is_box_rule(lines[-1]):  # A named session's rule stays below its dialogs.
        lines = trimmed(lines[:-1])
    if _ends_in_shell(lines):
        return None
    menu = numbered_menu(lines)
    if menu is None or len(trimmed(menu.below)) > _FOOTER_ROWS:
        menu = yes_no_menu(lines)
    if menu and not _ends_in(menu):
        menu = None
    footer = _footer(lines)
    if not (_ESCAPE.search(footer) or _ENTER_OR_EXIT.search(footer) or (menu and _is_yes_no(menu))):
        return None
    top = _top_edge(menu.above if menu else lines)
    if menu and top is not None and (dialog := _read_whole(menu, top)):
        return dialog
    shown = lines[0 if top is None else top + 1 :]
    if menu:  # The keys that it names depend on where the cursor is.
        shown = shown[: len(shown) - len(menu.below)]
        shown += [line for line in menu.below if _MORE_LINES.search(line)]
    dialog = excerpt(shown, *([CANCEL] if _ESCAPE.search(footer) else []))
    heading = "" if top is None else sentence(trimmed(shown)[:1])
    return attrs.evolve(dialog, title=dialog.title or heading)


def _read_whole(menu: Menu, top: int) -> Dialog | None:
    """The dialog, if all of it is on the screen and one of the readers understands it."""
    content, width = trimmed(menu.above[top + 1 :]), widest(menu.above[top : top + 1])
    footer = sentence(menu.below)
    if not content or not menu.is_whole or _MORE_LINES.search(footer) or "not shown" in footer:
        return None
    return next(filter(None, (read(content, menu, width) for read in _READERS)), None)


def _is_edge(line: str) -> bool:
    """Whatever the model writes is indented, so a rule in the first column is Claude Code's own."""
    return line.startswith(("───", "▔▔▔"))


def _ends_in_shell(lines: list[str]) -> bool:
    """Whether a shell has written where a footer would be, below what a dead agent left."""
    last = takewhile(lambda line: line and not _is_edge(line), reversed(lines[-_FOOTER_ROWS:]))
    return any(map(is_in_margin, last))


def _top_edge(lines: list[str]) -> int | None:
    return max((at for at, line in enumerate(lines) if _is_edge(line)), default=None)


def _footer(lines: list[str]) -> str:
    """The last line, and also as the end of the lines that it may have been wrapped from."""
    rows = range(1, _FOOTER_ROWS + 1)
    wrapped = [lines[-count:] for count in rows if all(lines[-count:])]
    return "\n".join(sentence(tail) for tail in wrapped if not any(map(is_rule, tail)))


def _ends_in(menu: Menu) -> bool:
    below = trimmed(menu.below)
    return not below or (len(below) <= _FOOTER_ROWS and bool(_KEY_HINTS.search(sentence(below))))


def _is_yes_no(menu: Menu) -> bool:
    """Older versions name no keys. A prompt in the conversation has its mark in column 0."""
    first, *others = menu.entries
    return first.column > len("❯ 1. ") and first.lines[0].startswith("Yes") and bool(others)


def _held_by_draft(lines: list[str]) -> Dialog | None:
    """While there is a draft, the box keeps the keys. Emptying it would hand them to the dialog."""
    notices = [
        at for at in range(len(lines))[-_FOOTER_ROWS - 1 :] if _HELD_BY_DRAFT.match(lines[at])
    ]
    if not notices:
        return None
    top = _top_edge(lines)
    return excerpt(lines[0 if top is None else top + 1 : notices[-1] + 1])
