"""A row of cells, and how it reads as text, with or without colours."""

import functools
import itertools
from collections.abc import Sequence

import attrs
from pyte import graphics
from pyte.screens import Char
from wcwidth import wcwidth

BLANK = Char(" ")
_FOREGROUNDS = {name: code for code, name in (graphics.FG_ANSI | graphics.FG_AIXTERM).items()}
_BACKGROUNDS = {name: code for code, name in (graphics.BG_ANSI | graphics.BG_AIXTERM).items()}
# The screen keeps dim as `blink`.
_STYLES = {"bold": 1, "blink": 2, "italics": 3, "underscore": 4, "reverse": 7, "strikethrough": 9}


@attrs.frozen
class Row:
    """A row that no longer changes, and so is rendered only once.

    A wide character's second cell is empty.
    """

    cells: tuple[Char, ...] = ()
    wraps: bool = False  # Its line goes on in the next row.

    @functools.cached_property
    def plain(self) -> str:
        return "".join(cell.data for cell in _without_halves(self.cells))

    @functools.cached_property
    def coloured(self) -> str:
        parts = []
        for _, group in itertools.groupby(_without_halves(self.cells), key=lambda cell: cell[1:]):
            run = list(group)
            text, codes = "".join(cell.data for cell in run), _codes(run[0])
            parts.append(f"\x1b[{codes}m{text}\x1b[0m" if codes else text)
        return "".join(parts)

    def cropped(self, columns: int) -> "Row":
        return self if len(self.cells) <= columns else Row(self.cells[:columns], self.wraps)


def render(rows: Sequence[Row], *, ansi: bool, unwrap: bool) -> list[str]:
    """Return the rows as text. With `unwrap`, those of one line are joined."""
    lines, line = [], ""
    for number, row in enumerate(rows, start=1):
        line += row.coloured if ansi else row.plain
        if not (unwrap and row.wraps) or number == len(rows):
            lines.append(line.rstrip(" ") if ansi else line.rstrip())
            line = ""
    return lines


def is_wide(cell: Char) -> bool:
    return cell.data > "\u10ff" and wcwidth(cell.data[0]) == 2


def _without_halves(row: Sequence[Char]) -> list[Char]:
    """The cells, with a space for what is left of a wide character that was half overwritten."""
    cells = list(row)
    for x, cell in enumerate(cells):
        if cell.data:
            is_half = is_wide(cell) and x + 1 < len(cells) and bool(cells[x + 1].data)
        else:
            is_half = not (x and is_wide(cells[x - 1]))
        if is_half:
            cells[x] = cell._replace(data=" ")
    return cells


def _codes(cell: Char) -> str:
    """Return the SGR parameters for a cell's style and colours."""
    codes = [str(code) for style, code in _STYLES.items() if getattr(cell, style)]
    for colour, names, lead in ((cell.fg, _FOREGROUNDS, 38), (cell.bg, _BACKGROUNDS, 48)):
        if colour in names:
            codes += [str(names[colour])] if colour != "default" else []
        elif len(colour) == 6:
            codes.append("{};2;{};{};{}".format(lead, *bytes.fromhex(colour)))
    return ";".join(codes)
