"""A pane's screen and scrollback, as text or with colours."""

import itertools
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import pyte
from pyte import graphics
from pyte.screens import Char

SCROLLBACK = 1000
# pyte keeps a private mode as its number shifted left by five.
APPLICATION_CURSOR = 1 << 5
BRACKETED_PASTE = 2004 << 5
_FOREGROUNDS = {name: code for code, name in (graphics.FG_ANSI | graphics.FG_AIXTERM).items()}
_BACKGROUNDS = {name: code for code, name in (graphics.BG_ANSI | graphics.BG_AIXTERM).items()}
_STYLES = {"bold": 1, "italics": 3, "underscore": 4, "reverse": 7, "strikethrough": 9}

Line = Mapping[int, Char]


class Screen(pyte.Screen):
    """pyte's screen, with scrollback. `reply` takes its answers to the program's queries."""

    def __init__(self, columns: int, lines: int, reply: Callable[[str], None]) -> None:
        self.scrollback: deque[Line] = deque(maxlen=SCROLLBACK)
        self._reply = reply
        super().__init__(columns, lines)

    def index(self) -> None:
        """Move down a line, and keep the one that scrolls off the top."""
        top, bottom = self.margins or (0, self.lines - 1)
        if self.cursor.y == bottom and top == 0:
            self.scrollback.append(self.buffer[0])
        super().index()

    def write_process_input(self, data: str) -> None:
        """Answer a query. Programs ask where the cursor is, and some wait for the answer."""
        self._reply(data)

    def select_graphic_rendition(self, *attrs: int, **private: Any) -> None:
        if not private:  # pyte would pass vim's private forms on, and fail on them.
            super().select_graphic_rendition(*attrs)

    def rows(self, *, ansi: bool = False, history: int = 0) -> list[str]:
        """Return the visible rows, after the last `history` rows of scrollback."""
        earlier = list(self.scrollback)[-history:] if history > 0 else []
        render = self._coloured if ansi else self._plain
        return [render(line) for line in (*earlier, *(self.buffer[y] for y in range(self.lines)))]

    def _cells(self, line: Line) -> list[Char]:
        width = min(max(line, default=-1) + 1, self.columns)
        return [line.get(x, self.default_char) for x in range(width)]

    def _plain(self, line: Line) -> str:
        return "".join(cell.data for cell in self._cells(line)).rstrip()

    def _coloured(self, line: Line) -> str:
        cells = self._cells(line)
        while cells and cells[-1] == self.default_char:
            cells.pop()
        parts = []
        for _, group in itertools.groupby(cells, key=lambda cell: cell[1:]):
            run = list(group)
            text, codes = "".join(cell.data for cell in run), _codes(run[0])
            parts.append(f"\x1b[{codes}m{text}\x1b[0m" if codes else text)
        return "".join(parts)


def _codes(cell: Char) -> str:
    """Return the SGR parameters for a cell's style and colours."""
    codes = [str(code) for style, code in _STYLES.items() if getattr(cell, style)]
    for colour, names, lead in ((cell.fg, _FOREGROUNDS, 38), (cell.bg, _BACKGROUNDS, 48)):
        if colour in names:
            codes += [str(names[colour])] if colour != "default" else []
        elif len(colour) == 6:
            codes.append("{};2;{};{};{}".format(lead, *bytes.fromhex(colour)))
    return ";".join(codes)
