"""A screen that was read with its colours, as characters and the styles that matter here."""

import re
from typing import NamedTuple

from crook.actors.adapters.agents.screens.lines import MAX_COLUMNS, MAX_ROWS

_SEQUENCE = re.compile(
    r"\x1b\[([0-9;:]{0,99})m|\x1b\[[0-?]{0,99}[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)"
)
_STARTS = (
    {"2": "dim", "7": "inverse"}
    | {str(code): "colour" for code in (*range(30, 39), *range(90, 98))}
    | {str(code): "background" for code in (*range(40, 49), *range(100, 108))}
)
_ENDS = {"22": "dim", "27": "inverse", "39": "colour", "49": "background"}


class Row(NamedTuple):
    """A line, and the offsets in it of the characters that are dim, inverse and coloured."""

    text: str
    dim: frozenset[int]
    inverse: frozenset[int]
    coloured: frozenset[int]
    shades: tuple[str, ...]  # Each character's background colour, or "".

    @property
    def shade(self) -> str:
        """The background colour of its first cell, if it has one."""
        return self.shades[0] if self.shades else ""


def rows_of(ansi: str) -> list[Row]:
    """The screen's rows. A style lasts from one row into the next."""
    rows, styles = [], dict[str, str]()
    for line in ansi.rstrip("\r\n").rsplit("\n", MAX_ROWS)[-MAX_ROWS:]:
        text, dim, inverse, coloured = "", set[int](), set[int](), set[int]()
        shades: list[str] = []
        for at, part in enumerate(_SEQUENCE.split(line.rstrip("\r"), MAX_COLUMNS)):
            if at % 2 == 0:
                span = range(len(text), min(len(text) + len(part), MAX_COLUMNS))
                dim.update(span if "dim" in styles else ())
                inverse.update(span if "inverse" in styles else ())
                coloured.update(span if "colour" in styles else ())
                shades += [styles.get("background", "")] * len(span)
                text += part[: len(span)]
            elif part is not None:
                _apply(part, styles)
        offsets = frozenset(dim), frozenset(inverse), frozenset(coloured)
        rows.append(Row(text.replace("\xa0", " "), *offsets, tuple(shades)))
    return rows


def _apply(parameters: str, styles: dict[str, str]) -> None:
    """Keep each style that is on, with the codes that turned it on."""
    codes = iter(code.lstrip("0") for code in parameters.split(";"))
    for code in codes:
        colour = []
        if code in ("38", "48", "58"):  # A colour, whose numbers are no styles.
            colour = [next(codes, "") for _ in range(3 if next(codes, "") == "2" else 1)]
        if not code:
            styles.clear()
        elif code in _STARTS:
            styles[_STARTS[code]] = ";".join([code, *colour])
        elif code in _ENDS:
            styles.pop(_ENDS[code], None)
