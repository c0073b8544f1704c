"""Showing part of a screen as it is, when it cannot be read."""

import re
from collections.abc import Sequence

from crook.actors.adapters.agents.screens.lines import block, is_rule, paragraphs, sentence
from crook.actors.adapters.agents.screens.shown import Dialog, MenuItem

BOTTOM_ROWS = 24
_CURSOR = re.compile(r"^( *)[❯›](?= +\S)")
_BLINKING = re.compile(r"^( *)[●⏺•◦](?= )")
_SPINNER = re.compile(r"^[·✢✳✶✻✽*] \S+…|^ *+[⠀-⣿]|esc (to )?interrupt")
_TIMER = re.compile(r"\((?:[0-9]+[hm] )*+[0-9.]+s\b[^()]*\)|(?<=  )(?:[0-9]+[hm] )*+[0-9]+s$")
_QUESTION = re.compile(r"[^\s?]\?(?=\s|$)")
_OPENING = re.compile(r"Do you|Would you")


def excerpt(lines: Sequence[str], *items: MenuItem, title: str = "") -> Dialog:
    """An unreadable dialog of these lines. Its cursor is left out, so that it may move."""
    steady = [_CURSOR.sub(r"\1 ", line) for line in lines]
    title = title or _guess_question(steady)
    return Dialog(kind="unreadable", title=title, body=block(steady), items=items)


def bottom_of(lines: Sequence[str], *items: MenuItem) -> Dialog:
    """An unreadable dialog of the screen's last lines, less whatever blinks, spins or counts."""
    steady = [
        "" if _SPINNER.search(line) else _TIMER.sub("", _BLINKING.sub(r"\1 ", line)).rstrip()
        for line in lines
    ]
    closed_up = [line for run in paragraphs(steady) for line in ("", *run)]
    return excerpt(closed_up[-BOTTOM_ROWS:], *items)


def _guess_question(lines: list[str]) -> str:
    """The last line that asks something, with the line before if the question was wrapped."""
    texts = ["" if is_rule(line) else line.strip().removeprefix("│ ") for line in lines]
    for at in reversed(range(len(texts))):
        if mark := _QUESTION.search(texts[at]):
            before = texts[at - 1] if at else ""
            is_wrapped = texts[at][0].islower() or (_OPENING.match(before) and "?" not in before)
            return sentence([before if is_wrapped else "", texts[at][: mark.end()]])
    return ""
