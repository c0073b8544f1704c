"""A row of cells as text, or as text with colours."""

import itertools
from collections.abc import Mapping

from pyte import graphics
from pyte.screens import Char
from wcwidth import wcwidth

_BLANK = Char(" ")
_FOREGROUNDS = {name: code for code, name in (graphics.FG_ANSI | graphics.FG_AIXTERM).items()}
_BACKGROUNDS = {name: code for code, name in (graphics.BG_ANSI | graphics.BG_AIXTERM).items()}
# The screen keeps dim as `blink`.
_STYLES = {"bold": 1, "blink": 2, "italics": 3, "underscore": 4, "reverse": 7, "strikethrough": 9}

Line = Mapping[int, Char]


def _cells(line: Line, columns: int) -> list[Char]:
    width = min(max(line, default=-1) + 1, columns)
    cells = [line.get(x, _BLANK) for x in range(width)]
    for x, cell in enumerate(cells):  # A wide character's second cell is empty.
        if cell.data > "\u10ff" and x + 1 < width and cells[x + 1].data and _is_wide(cell):
            cells[x] = cell._replace(data=" ")  # Half of it was overwritten.
        elif not cell.data and not (x and _is_wide(cells[x - 1])):
            cells[x] = cell._replace(data=" ")
    return cells


def plain(line: Line, columns: int) -> str:
    return "".join(cell.data for cell in _cells(line, columns)).rstrip()


def coloured(line: Line, columns: int) -> str:
    cells = _cells(line, columns)
    while cells and cells[-1] == _BLANK:
        cells.pop()
    parts = []
    for _, group in itertools.groupby(cells, key=lambda cell: cell[1:]):
        run = list(group)
        text, codes = "".join(cell.data for cell in run), _codes(run[0])
        parts.append(f"\x1b[{codes}m{text}\x1b[0m" if codes else text)
    return "".join(parts)


def _is_wide(cell: Char) -> bool:
    return bool(cell.data) and wcwidth(cell.data[0]) == 2


def _codes(cell: Char) -> str:
    """Return the SGR parameters for a cell's style and colours."""
    codes = [str(code) for style, code in _STYLES.items() if getattr(cell, style)]
    for colour, names, lead in ((cell.fg, _FOREGROUNDS, 38), (cell.bg, _BACKGROUNDS, 48)):
        if colour in names:
            codes += [str(names[colour])] if colour != "default" else []
        elif len(colour) == 6:
            codes.append("{};2;{};{};{}".format(lead, *bytes.fromhex(colour)))
    return ";".join(codes)
