"""Finding the menu at the bottom of a screen."""

import re
from collections.abc import Sequence

import attrs

from crook.actors.adapters.agents.screens.lines import indent_of, is_rule
from crook.bus.facts.questions import Effect

NUMBERED = re.compile(r"( *)([❯›>↑↓]?) *([0-9]{1,2})\. +(?=\S)")
_CURSOR = re.compile(r" *[❯›] (?=\S)")
_DECLINES = re.compile(r"(no|cancel|quit|exit|back|deny|reject|not now)\b", re.IGNORECASE)
_LASTS = re.compile(r"don.t ask|always|trust|session|mode\b|\ball\b|auto|bypass", re.IGNORECASE)


@attrs.frozen(kw_only=True)
class Entry:
    """One choice as it is drawn: its first line, and the lines that hang under it."""

    number: int  # 0 in a menu without numbers.
    lines: tuple[str, ...]
    column: int  # Where its text starts.
    selected: bool


@attrs.frozen(kw_only=True)
class Menu:
    """A menu with one cursor, and what is above and below it."""

    above: list[str]
    entries: tuple[Entry, ...]
    below: list[str]
    is_whole: bool  # False if it scrolls.


def numbered_menu(lines: Sequence[str]) -> Menu | None:
    """The last run of lines that count upwards, if the cursor is on one of them."""
    found = [(at, match) for at, line in enumerate(lines) if (match := NUMBERED.match(line))]
    run = found[-1:]
    for at, match in reversed(found[:-1]):
        first = run[0][1]
        if first[3] == "1":
            break
        if match.start(3) > first.start(3) + 1:  # A description that begins with a number.
            continue
        if int(match[3]) != int(first[3]) - 1:
            break
        run.insert(0, (at, match))
    if sum(match[2] in ("❯", "›", ">") for _, match in run) != 1:
        return None
    end = run[-1][0] + 1
    while end < len(lines) and indent_of(lines[end]) > run[-1][1].start(3):
        end += 1
    entries = []
    for (at, match), stop in zip(run, [at for at, _ in run[1:]] + [end], strict=True):
        rest = [line.strip() for line in lines[at + 1 : stop] if line and not is_rule(line)]
        entries.append(
            Entry(
                number=int(match[3]),
                lines=(lines[at][match.end() :], *rest),
                column=match.end(),
                selected=match[2] in ("❯", "›", ">"),
            )
        )
    is_whole = entries[0].number == 1 and not any(match[2] in ("↑", "↓") for _, match in run)
    above, below = list(lines[: run[0][0]]), list(lines[end:])
    return Menu(above=above, entries=tuple(entries), below=below, is_whole=is_whole)


def cursor_menu(lines: Sequence[str]) -> Menu | None:
    """The last line with a cursor, and the lines next to it that start in the same column."""
    found = [(at, match) for at, line in enumerate(lines) if (match := _CURSOR.match(line))]
    if not found:
        return None
    cursor, column = found[-1][0], found[-1][1].end()
    start, end = cursor, cursor + 1
    while start and indent_of(lines[start - 1]) == column:
        start -= 1
    while end < len(lines) and indent_of(lines[end]) == column:
        end += 1
    entries = tuple(
        Entry(number=0, lines=(lines[at][column:],), column=column, selected=at == cursor)
        for at in range(start, end)
    )
    return Menu(above=list(lines[:start]), entries=entries, below=list(lines[end:]), is_whole=True)


def effect_of(label: str) -> Effect:
    """What an answer to a request for permission does. A yes with more to it is taken to last."""
    if _DECLINES.match(label):
        return "decline"
    if label.lower() in ("yes", "yes, proceed", "yes, just this once"):
        return "allow"
    return "grant" if label.lower().startswith("yes") or _LASTS.search(label) else "choose"
