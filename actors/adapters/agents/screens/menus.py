"""Finding the menu at the bottom of a screen."""

import itertools
import re
from collections.abc import Sequence

import attrs

from crook.actors.adapters.agents.screens.lines import indent_of, is_rule, width_of
from crook.actors.adapters.agents.screens.shown import MenuItem
from crook.bus.facts.questions import Effect

_NUMBERED = re.compile(r"( *+)([❯›>↑↓]?) *+([0-9]{1,2})\. +(?=\S)")
_CURSOR = re.compile(r" *[❯›] (?=\S)")
_CURSORS = ("❯", "›", ">")
_YES_OR_NO = re.compile(r"(Yes|No)\b")
_HOT_KEY = re.compile(r" \((?:[a-z]|esc|shift\+tab)\)$")
_DECLINES = re.compile(r"(No|Cancel|Quit|Back|Continue without)\b")
_ONCE = ("Yes", "Yes, proceed", "Yes, just this once", "Yes, manually approve edits")
_RIGHT_MARGIN = 2

CANCEL = MenuItem(label="Cancel", effect="decline", escape=True, in_menu=False)


@attrs.frozen(kw_only=True)
class Entry:
    """One choice as it is drawn: its first line, and the lines that hang under it."""

    number: int  # 0 in a menu without numbers.
    lines: tuple[str, ...]
    column: int  # Where its text starts.
    selected: bool

    def label(self, width: int) -> str:
        """All of its lines as one, without a hot key. `width` is the screen's."""
        return _HOT_KEY.sub("", self._joined(self.lines, width))

    def label_and_description(self, width: int) -> tuple[str, str]:
        """Only their colours differ, so the label ends at a line that had room for more."""
        end = 1
        while end < len(self.lines):
            with_next_word = f"{self.lines[end - 1]} {self.lines[end].partition(' ')[0]}"
            if width_of(with_next_word) <= self._room(width):
                break
            end += 1
        return self._joined(self.lines[:end], width), self._joined(self.lines[end:], width)

    def _room(self, width: int) -> int:
        return width - _RIGHT_MARGIN - self.column

    def _joined(self, lines: Sequence[str], width: int) -> str:
        text, room = "".join(lines[:1]), self._room(width)
        for before, line in itertools.pairwise(lines):
            text += line if _is_broken_word(before, line, room) else f" {line}"
        return text


def _is_broken_word(before: str, after: str, room: int) -> bool:
    """A word is broken after a hyphen, or anywhere if it is longer than a line."""
    start, end = before.rpartition(" ")[2], after.partition(" ")[0]
    if start.endswith("-") and start[-2:-1].isalnum():
        return True
    if start.endswith(",") or end in ("*", "*,"):  # A grant's list, and its wildcard.
        return False
    return width_of(before) >= room and width_of(start + end) > room


@attrs.frozen(kw_only=True)
class Menu:
    """A menu with one cursor, and what is above and below it."""

    above: list[str]
    entries: tuple[Entry, ...]
    below: list[str]
    is_whole: bool  # False if it scrolls.


def numbered_menu(lines: Sequence[str]) -> Menu | None:
    """The last run of lines that count upwards, if the cursor is on one of them."""
    found = [(at, match) for at, line in enumerate(lines) if (match := _NUMBERED.match(line))]
    cursors = [match.start(3) for _, match in found if match[2] in _CURSORS]
    if not cursors:
        return None
    # A description may begin with a number too, but further in.
    found = [(at, match) for at, match in found if match.start(3) <= cursors[-1] + 1]
    run = found[-1:]
    for at, match in reversed(found[:-1]):
        first = run[0][1]
        if first[3] == "1" or int(match[3]) != int(first[3]) - 1:
            break
        run.insert(0, (at, match))
    if sum(match[2] in _CURSORS for _, match in run) != 1:
        return None
    end = run[-1][0] + 1
    while end < len(lines) and indent_of(lines[end]) > run[-1][1].start(3):
        end += 1
    entries = []
    for (at, match), stop in zip(run, [at for at, _ in run[1:]] + [end], strict=True):
        rest = [line.strip() for line in lines[at + 1 : stop] if line.strip() and not is_rule(line)]
        entries.append(
            Entry(
                number=int(match[3]),
                lines=(lines[at][match.end() :], *rest),
                column=match.end(),
                selected=match[2] in _CURSORS,
            )
        )
    is_whole = entries[0].number == 1 and not any(match[2] in ("↑", "↓") for _, match in run)
    above, below = list(lines[: run[0][0]]), list(lines[end:])
    return Menu(above=above, entries=tuple(entries), below=below, is_whole=is_whole)


def yes_no_menu(lines: Sequence[str]) -> Menu | None:
    """A menu without numbers, of answers that start with Yes or No, at the last cursor."""
    found = [(at, match) for at, line in enumerate(lines) if (match := _CURSOR.match(line))]
    if not found:
        return None
    cursor, column = found[-1][0], found[-1][1].end()
    start, end = cursor, cursor + 1
    while start and indent_of(lines[start - 1]) == column:
        start -= 1
    while end < len(lines) and indent_of(lines[end]) == column:
        end += 1
    starts = [at for at in range(start, end) if _YES_OR_NO.match(lines[at], column)]
    if start not in starts or cursor not in starts:
        return None
    entries = tuple(
        Entry(
            number=0,
            lines=tuple(line[column:] for line in lines[at:stop]),
            column=column,
            selected=at == cursor,
        )
        for at, stop in itertools.pairwise([*starts, end])
    )
    return Menu(above=list(lines[:start]), entries=entries, below=list(lines[end:]), is_whole=True)


def effect_of(label: str) -> Effect:
    """What an answer to a request for leave does. Any yes with more to it is taken to last."""
    if _DECLINES.match(label):
        return "decline"
    return "allow" if label in _ONCE else "grant"
