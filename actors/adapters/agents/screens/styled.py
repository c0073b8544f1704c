"""A screen that was read with its colours, as characters and the styles that matter here."""

import re
from typing import NamedTuple

from crook.actors.adapters.agents.screens.lines import MAX_COLUMNS, MAX_ROWS

_SEQUENCE = re.compile(
    r"\x1b\[([0-9;:]{0,99})m|\x1b\[[0-?]{0,99}[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)"
)


class Row(NamedTuple):
    """A line, and the offsets in it of the characters that are dim and that are inverse."""

    text: str
    dim: frozenset[int]
    inverse: frozenset[int]


def rows_of(ansi: str) -> list[Row]:
    """The screen's rows. A style lasts from one row into the next."""
    rows, styles = [], set[str]()
    for line in ansi.rstrip("\r\n").rsplit("\n", MAX_ROWS)[-MAX_ROWS:]:
        text, dim, inverse = "", set[int](), set[int]()
        for at, part in enumerate(_SEQUENCE.split(line.rstrip("\r"), MAX_COLUMNS)):
            if at % 2 == 0:
                span = range(len(text), min(len(text) + len(part), MAX_COLUMNS))
                dim.update(span if "2" in styles else ())
                inverse.update(span if "7" in styles else ())
                text += part[: len(span)]
            elif part is not None:
                _apply(part, styles)
        rows.append(Row(text.replace("\xa0", " "), frozenset(dim), frozenset(inverse)))
    return rows


def _apply(parameters: str, styles: set[str]) -> None:
    codes = iter(code.lstrip("0") for code in parameters.split(";"))
    for code in codes:
        if code in ("38", "48", "58"):  # A colour, whose numbers are no styles.
            for _ in range(3 if next(codes, "") == "2" else 1):
                next(codes, "")
        elif not code:
            styles.clear()
        elif code in ("2", "7"):
            styles.add(code)
        elif code in ("22", "27"):
            styles.discard(code[1])
