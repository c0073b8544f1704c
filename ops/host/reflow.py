"""Breaks a terminal's lines anew for another width. No I/O."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyte.screens import Char

from crook.ops.host.rendering import Row, is_wide


class Place(NamedTuple):
    """A cell among the rows. It may be past the end of its row's text."""

    y: int
    x: int


def reflow(
    rows: Sequence[Row], columns: int, places: Sequence[Place], *, leave: int | None = None
) -> tuple[list[Row], list[Place]]:
    """Return the rows for this width, and where each of `places` is among them.

    The line that row `leave` is part of keeps its rows as they are.
    """
    flowed: list[Row] = []
    moved = list(places)
    for span in _lines(rows):
        old = rows[span.start : span.stop]
        is_left = leave is not None and leave in span
        fits = len(old) == 1 and len(old[0].cells) <= columns
        new = old if is_left or fits else _break([c for row in old for c in row.cells], columns)
        for index, (y, x) in enumerate(places):
            if y in span:
                within = Place(y - span.start, x)
                if not is_left:
                    within = _place_at(new, sum(len(row.cells) for row in old[: within.y]) + x)
                moved[index] = Place(len(flowed) + within.y, min(within.x, columns))
        flowed += new
    return flowed, moved


def _lines(rows: Sequence[Row]) -> Iterator[range]:
    """The row numbers of each line."""
    start = 0
    for end, row in enumerate(rows, start=1):
        if not row.wraps or end == len(rows):
            yield range(start, end)
            start = end


def _break(cells: Sequence[Char], columns: int) -> list[Row]:
    """Break one line into rows, and never within a wide character."""
    rows, start = [], 0
    while (end := start + columns) < len(cells):
        if is_wide(cells[end - 1]) and not cells[end].data:
            end += -1 if columns > 1 else 1
        rows.append(Row(tuple(cells[start:end]), wraps=True))
        start = end
    return [*rows, Row(tuple(cells[start:]))]


def _place_at(line: Sequence[Row], offset: int) -> Place:
    """The place that is `offset` cells into a line."""
    for y, row in enumerate(line[:-1]):
        if offset < len(row.cells):
            return Place(y, offset)
        offset -= len(row.cells)
    return Place(len(line) - 1, offset)
