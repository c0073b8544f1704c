"""Guesses at the screens of agents that have no reader."""

import re

from crook.actors.adapters.agents.screens.excerpt import bottom_of
from crook.actors.adapters.agents.screens.lines import is_rule
from crook.actors.adapters.agents.screens.shown import Dialog

_ROWS = 12
_SIDES = re.compile(r"^ *+[│┃]|[│┃]$")
_MARK = "[❯›>▶▸►→●◉]"
_NUMBERED = re.compile(rf" *+({_MARK})? *+[0-9]{{1,2}}[.)] +\S")
_YES_NO = re.compile(r"[\[(]y(?:es)?/no?\b[^\])]{0,20}[\])]|\(y\)es/\(n\)o", re.IGNORECASE)
_AWAITS_LETTER = re.compile(rf"(?:{_YES_NO.pattern})[^\]]{{0,60}}?\]?[ :?]*$", re.IGNORECASE)
_POINTS_AT_ANSWER = re.compile(
    rf" *+(?:{_MARK}|\([•*x]\)) +(?:yes|no|allow|deny|trust|accept|approve|reject)\b", re.IGNORECASE
)
_NAMES_KEYS = re.compile(
    r"\b(?:enter|return|space)\W{1,3}(?:to )?(?:confirm|select|continue|accept|approve|toggle)"
    r"|press (?:enter|any key)|arrow keys|↑/?↓|\besc (?:to )?(?:decline|reject|dismiss)"
    r"|allow once|pass(?:word|phrase)[^:]{0,80}:$",
    re.IGNORECASE,
)


def _last_lines(lines: list[str]) -> list[str]:
    bare = (_SIDES.sub("", line).rstrip() for line in lines)
    return [line for line in bare if line and not is_rule(line)][-_ROWS:]


def _cursor_in_menu(lines: list[str]) -> bool:
    """Whether there are numbered lines, and some are marked. In a quoted list, all are."""
    return {bool(match[1]) for line in lines if (match := _NUMBERED.match(line))} == {True, False}


def read_dialog(lines: list[str]) -> Dialog | None:
    """A clear menu or a [y/n] that ends the screen. It errs towards None, which is quiet."""
    last = _last_lines(lines)
    if not last:
        return None
    ends_in_menu = any(map(_NUMBERED.match, last[-3:])) and (
        _NUMBERED.match(last[-1]) or any(map(_NAMES_KEYS.search, last[-2:]))
    )
    is_asking = _AWAITS_LETTER.search(last[-1]) or (ends_in_menu and _cursor_in_menu(last))
    return bottom_of(lines) if is_asking else None


def may_be_menu(lines: list[str]) -> bool:
    last = _last_lines(lines)
    return (
        _cursor_in_menu(last)
        or any((entry := _NUMBERED.match(line)) and entry[1] for line in last[-3:])
        or any(map(_POINTS_AT_ANSWER.match, last[-6:]))
        or any(_YES_NO.search(line) or _NAMES_KEYS.search(line) for line in last[-3:])
        or (any(map(_NUMBERED.match, last[-2:])) and last[-1].endswith((":", "?")))
    )
