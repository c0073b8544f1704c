"""The rows that have left the top of a screen."""

import itertools
from collections import deque
from collections.abc import Iterable

from crook.ops.host.rendering import Row

MAX_LINES = 2000
MAX_CELLS = 200_000


class Scrollback:
    """The newest rows. Its bounds are in lines and cells, so it holds as much at any width."""

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self.rows = deque(rows)
        self._lines = sum(not row.wraps for row in self.rows)
        self._cells = sum(len(row.cells) for row in self.rows)

    def add(self, row: Row) -> None:
        """Add a row, and forget the oldest ones that no longer fit."""
        self.rows.append(row)
        self._count(row, 1)
        while self._lines > MAX_LINES or self._cells > MAX_CELLS:
            self._count(self.rows.popleft(), -1)

    def last(self, count: int) -> list[Row]:
        return list(itertools.islice(reversed(self.rows), max(count, 0)))[::-1]

    def _count(self, row: Row, sign: int) -> None:
        self._lines += sign * (not row.wraps)
        self._cells += sign * len(row.cells)
