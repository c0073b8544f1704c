"""A row that is on the screen, and so may still change."""

import functools
import itertools
from typing import Self

from pyte.screens import Char, StaticDefaultDict

from crook.ops.host.rendering import BLANK, Row


@functools.lru_cache(maxsize=4096)
def _cell(pen: Char, character: str) -> Char:
    return pen._replace(data=character)


class LiveRow(StaticDefaultDict[int, Char]):
    """A row as pyte keeps it: its cells by column."""

    wraps_at = 0  # If its line goes on in the next row, how many of its cells the line took.

    @classmethod
    def of(cls, row: Row) -> Self:
        live = cls(BLANK)
        live.update(enumerate(row.cells))
        live.wraps_at = len(row.cells) if row.wraps else 0
        return live

    def write(self, column: int, text: str, pen: Char) -> None:
        """Put each character in one cell, from this column on."""
        self.update(enumerate(map(_cell, itertools.repeat(pen), text), column))

    def frozen(self) -> Row:
        width = max(self.wraps_at, max(self, default=-1) + 1)
        cells = list(map(self.get, range(width), itertools.repeat(BLANK)))
        while len(cells) > self.wraps_at and cells[-1] == BLANK:
            cells.pop()
        return Row(tuple(cells), wraps=bool(self.wraps_at))
