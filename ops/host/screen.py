"""A pane's screen and scrollback, as text or with colours."""

import contextlib
import copy
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pyte
from pyte.charsets import LAT1_MAP, VT100_MAP
from pyte.modes import DECAWM, IRM
from pyte.screens import Cursor, Savepoint
from wcwidth import wcwidth

from crook.ops.host.live_row import LiveRow
from crook.ops.host.reflow import Place, reflow
from crook.ops.host.rendering import Row, render
from crook.ops.host.scrollback import Scrollback

MAX_CELL = 16  # A character and its marks.
# pyte keeps a private mode as its number shifted left by five.
APPLICATION_CURSOR = 1 << 5
BRACKETED_PASTE = 2004 << 5
# pyte's cells cannot be dim, so its blink stands for that, and nothing blinks.
_AS_PYTE_STYLES = {2: (5,), 5: (), 22: (22, 25), 25: ()}
_ALTERNATE_SCREENS = {47, 1047, 1049}
_SAVED_CURSOR = 1048
_SYNCHRONIZED_OUTPUT = 2026
# Herdr drops these too. A browser would obey them, and show a row's text in another order.
_DIRECTION_MARKS = frozenset(map(chr, [*range(0x202A, 0x202F), *range(0x2066, 0x206A)]))
# pyte's is the Linux console's, which also turns a zero and some signs into shapes.
_LINE_DRAWING = LAT1_MAP[: ord("_")] + VT100_MAP[ord("_") :]


class _MainScreen(NamedTuple):
    """The parts of the main screen that the alternate one has its own of."""

    buffer: defaultdict[int, LiveRow]
    cursor: Cursor
    savepoints: list[Savepoint]


class Screen(pyte.Screen):
    """pyte's screen, with scrollback and what else full-screen agents need of a terminal.

    `reply` takes its answers to the program's queries. What a resize leaves no room for stays in
    `buffer`, beyond the edges, until it is erased or there is room again.
    """

    buffer: defaultdict[int, LiveRow]  # type: ignore[assignment]

    def __init__(self, columns: int, lines: int, reply: Callable[[str], None]) -> None:
        self._scrollback = Scrollback()
        self._reply = reply
        self._is_drawing = False
        super().__init__(columns, lines)

    def reset(self) -> None:
        self._main: _MainScreen | None = None  # Kept while the alternate screen is shown.
        self._last_frame: list[Row] | None = None  # Shown while the next is being drawn.
        self._scrolled_in_frame = 0
        self._last_drawn = ""
        self.buffer = self._new_buffer()
        super().reset()
        self.g1_charset = LAT1_MAP  # As in xterm, or a stray Ctrl-N would garble all that follows.

    def _new_buffer(self) -> defaultdict[int, LiveRow]:
        return defaultdict(lambda: LiveRow(self.default_char))

    @property
    def history_rows(self) -> int:
        """How many rows are above the screen. The alternate screen has none."""
        return 0 if self._main else max(len(self._scrollback.rows) - self._scrolled_in_frame, 0)

    @property
    def is_mid_frame(self) -> bool:
        """Whether the program has asked that what it draws be shown only once it is whole."""
        return self._last_frame is not None

    def end_frame(self) -> None:
        self._last_frame, self._scrolled_in_frame = None, 0

    def set_mode(self, *modes: int, **kwargs: Any) -> None:
        super().set_mode(*modes, **kwargs)
        private = set(modes if kwargs.get("private") else ())
        if _SYNCHRONIZED_OUTPUT in private and not self.is_mid_frame:
            self._last_frame = self._visible()
        if _SAVED_CURSOR in private:
            self.save_cursor()
        if private & _ALTERNATE_SCREENS and self._main is None:
            self._main = _MainScreen(self.buffer, copy.copy(self.cursor), self.savepoints)
            self.buffer, self.savepoints = self._new_buffer(), []

    def reset_mode(self, *modes: int, **kwargs: Any) -> None:
        super().reset_mode(*modes, **kwargs)
        private = set(modes if kwargs.get("private") else ())
        if _SYNCHRONIZED_OUTPUT in private:
            self.end_frame()
        if private & _ALTERNATE_SCREENS and self._main is not None:
            self._main.cursor.hidden = self.cursor.hidden
            (self.buffer, self.cursor, self.savepoints), self._main = self._main, None
        if _SAVED_CURSOR in private:
            self.restore_cursor()

    def resize(
        self, lines: int | None = None, columns: int | None = None, *, is_editing: bool = False
    ) -> None:
        """Take another size, and lose no text. The alternate screen is left to its program.

        With `is_editing`, so is the cursor's line. A line editor erases as many rows as it drew
        before it draws them again, and would take output with them if they had become fewer.
        """
        lines, columns = lines or self.lines, columns or self.columns
        if (lines, columns) == (self.lines, self.columns):
            return
        main = self._main or _MainScreen(self.buffer, self.cursor, self.savepoints)
        self._reflow(main, lines, columns, is_editing=is_editing and not self._main)
        self.tabstops |= set(range(-(-self.columns // 8) * 8, columns, 8))
        self.lines, self.columns, self.margins = lines, columns, None
        self.cursor.x, self.cursor.y = min(self.cursor.x, columns), min(self.cursor.y, lines - 1)
        self.end_frame()

    def _reflow(self, main: _MainScreen, lines: int, columns: int, *, is_editing: bool) -> None:
        """Share the main screen's text out anew between the scrollback and that screen."""
        cursors = [main.cursor, *(point.cursor for point in main.savepoints)]
        visible = [main.buffer[y].frozen() for y in range(max([self.lines - 1, *main.buffer]) + 1)]
        while len(visible) > main.cursor.y + 1 and not visible[-1].cells:
            visible.pop()
        above = len(self._scrollback.rows)
        rows, (old_top, *places) = reflow(
            [*self._scrollback.rows, *visible],
            columns,
            [Place(above, 0), *(Place(above + cursor.y, cursor.x) for cursor in cursors)],
            leave=above + main.cursor.y if is_editing else None,
        )
        # A full screen stays full. Any other keeps its top row, for as long as all of it fits.
        least = 0 if len(visible) >= self.lines else old_top.y
        top = min(max(len(rows) - lines, least), places[0].y)
        self._scrollback = Scrollback(rows[:top])
        main.buffer.clear()
        main.buffer.update(enumerate(map(LiveRow.of, rows[top:])))
        for cursor, place in zip(cursors, places, strict=True):
            cursor.x, cursor.y = place.x, min(max(place.y - top, 0), lines - 1)

    def _forget_rows_below(self) -> None:
        for y in [y for y in self.buffer if y >= self.lines]:
            del self.buffer[y]

    def index(self) -> None:
        """Move down a line, and keep the one that scrolls off the top."""
        top, bottom = self.margins or (0, self.lines - 1)
        if self.cursor.y == bottom and top == 0 and self._main is None:
            self._scrollback.add(self.buffer[0].frozen())
            self._scrolled_in_frame += self.is_mid_frame
            if self.lines in self.buffer:
                self._forget_rows_below()
        super().index()

    def linefeed(self) -> None:
        if self._is_drawing:  # This is how pyte wraps.
            self.buffer[self.cursor.y].wraps_at = self.columns
        super().linefeed()

    def next_line(self) -> None:
        self.index()
        self.carriage_return()

    def scroll_up(self, count: int = 1) -> None:
        self._scroll(self.index, self.margins.bottom if self.margins else self.lines - 1, count)

    def scroll_down(self, count: int = 1) -> None:
        self._scroll(self.reverse_index, self.margins.top if self.margins else 0, count)

    def _scroll(self, step: Callable[[], None], edge: int, count: int) -> None:
        y, self.cursor.y = self.cursor.y, edge
        for _ in range(min(count or 1, self.lines)):
            step()
        self.cursor.y = y

    def delete_lines(self, count: int | None = None) -> None:
        for y in range(self.lines):  # pyte moves up only the rows that exist.
            self.buffer[y] = self.buffer[y]
        super().delete_lines(count)

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        if how == 3:
            if self._main is None:
                self._scrollback = Scrollback()
            return
        y = self.cursor.y
        with self._erasing():
            super().erase_in_display(how)
        for erased in (range(y + 1, self.lines), range(y), range(self.lines))[how]:
            self.buffer[erased].wraps_at = 0
        if how != 1:
            self._forget_rows_below()

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        with self._erasing():
            super().erase_in_line(how)
        if how != 1:
            row = self.buffer[self.cursor.y]
            row.wraps_at = 0
            for x in [x for x in row if x >= self.columns]:
                del row[x]

    def erase_characters(self, count: int | None = None) -> None:
        with self._erasing():
            super().erase_characters(count)

    @contextlib.contextmanager
    def _erasing(self) -> Iterator[None]:
        """An erased cell takes the pen's background, where pyte would give it every style."""
        pen = self.cursor.attrs
        self.cursor.attrs = self.default_char._replace(bg=pen.bg)
        try:
            yield
        finally:
            self.cursor.attrs = pen

    def draw(self, data: str) -> None:
        """Draw text. pyte would stop at a joiner or a variation selector, and lose the rest."""
        if self._is_plain(data):  # Most output is, and pyte takes several times as long over it.
            self.buffer[self.cursor.y].write(self.cursor.x, data, self.cursor.attrs)
            self.cursor.x += len(data)
            self._last_drawn = data[-1:]
            return
        for is_mark, run in [(False, data)] if data.isascii() else _runs(data):
            if not is_mark:
                self._draw_cells(run)
                self._last_drawn = run[-1:]
            elif self.cursor.x:
                line, x = self.buffer[self.cursor.y], self.cursor.x - 1
                x -= 1 if x and not line[x].data else 0
                line[x] = line[x]._replace(data=(line[x].data + run)[:MAX_CELL])

    def _is_plain(self, text: str) -> bool:
        """Whether each character takes the next cell of this row, as it is."""
        fits = self.cursor.x + len(text) <= self.columns and IRM not in self.mode
        is_untranslated = not self.charset and self.g0_charset is LAT1_MAP
        return fits and is_untranslated and text.isascii() and text.isprintable()

    def _draw_cells(self, text: str) -> None:
        """Draw text, and note where it wraps. pyte would cut a wide character at the edge."""
        self._is_drawing = True
        try:
            for piece in [text] if text.isascii() else text:
                is_at_edge = 0 < self.cursor.x == self.columns - 1 and DECAWM in self.mode
                if is_at_edge and not piece.isascii() and wcwidth(piece) == 2:
                    self.buffer[self.cursor.y].wraps_at = self.cursor.x
                    self.next_line()
                super().draw(piece)
        finally:
            self._is_drawing = False

    def define_charset(self, code: str, mode: str) -> None:
        """Any set but line drawing is plain text. pyte would ignore some, and garble others."""
        charset = _LINE_DRAWING if code == "0" else LAT1_MAP
        if mode == "(":
            self.g0_charset = charset
        else:
            self.g1_charset = charset

    def repeat(self, count: int = 1) -> None:
        self.draw(self._last_drawn * min(count or 1, self.columns))

    def save_cursor(self, *_: int) -> None:
        self.savepoints.clear()
        super().save_cursor()

    def restore_cursor(self, *_: int) -> None:
        """A terminal has one saved cursor, which lasts. pyte has a stack."""
        saved = [point._replace(cursor=copy.copy(point.cursor)) for point in self.savepoints]
        hidden = self.cursor.hidden
        super().restore_cursor()
        self.savepoints, self.cursor.hidden = saved, hidden
        if saved:  # After a full row it is past the edge, where pyte would not leave it.
            self.cursor.x = min(saved[-1].cursor.x, self.columns)

    def select_graphic_rendition(self, *attrs: int) -> None:
        codes, known = iter(attrs or (0,)), list[int]()
        for code in codes:
            if code in (38, 48, 58):  # A colour follows. pyte has none for underlines.
                form = next(codes, 0)
                colour = [code, form, *itertools.islice(codes, 3 if form == 2 else 1)]
                known += colour if code != 58 else ()
            else:
                known += _AS_PYTE_STYLES.get(code, (code,))
        if known:
            super().select_graphic_rendition(*known)

    def write_process_input(self, data: str) -> None:
        """Answer a query. Programs ask where the cursor is, and some wait for the answer."""
        self._reply(data)

    def report_device_status(self, mode: int, private: bool = False) -> None:
        if not private:
            super().report_device_status(mode)

    def report_mode(self, mode: int) -> None:
        """Answer whether a private mode is set (1), reset (2) or unknown (0)."""
        state = 0 if mode != _SYNCHRONIZED_OUTPUT else 1 if self.is_mid_frame else 2
        self._reply(f"\x1b[?{mode};{state}$y")

    def rows(self, *, ansi: bool = False, last: int = 0, unwrap: bool = False) -> list[str]:
        """Return the visible rows, or the `last` so many of the scrollback and the screen.

        With `unwrap`, the rows of one line are joined.
        """
        count = min(last - self.lines, self.history_rows)
        earlier = self._scrollback.last(count + self._scrolled_in_frame)[: max(count, 0)]
        rows = [*earlier, *(self._last_frame or self._visible())][-last:]
        if not unwrap:
            rows = [row.cropped(self.columns) for row in rows]
        return render(rows, ansi=ansi, unwrap=unwrap)

    def _visible(self) -> list[Row]:
        return [self.buffer[y].frozen() for y in range(self.lines)]


def _runs(text: str) -> list[tuple[bool, str]]:
    """The text in runs, each with whether it is of marks that join the character before."""
    printable = (char for char in text if wcwidth(char) >= 0 and char not in _DIRECTION_MARKS)
    groups = itertools.groupby(printable, key=lambda char: wcwidth(char) == 0)
    return [(is_mark, "".join(run)) for is_mark, run in groups]
