"""A pane's screen and scrollback, as text or with colours."""

import contextlib
import copy
import itertools
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import pyte
from wcwidth import wcwidth

from crook.ops.host.rendering import Line, coloured, plain

SCROLLBACK = 1000
MAX_CELL = 16  # A character and its marks.
# pyte keeps a private mode as its number shifted left by five.
APPLICATION_CURSOR = 1 << 5
BRACKETED_PASTE = 2004 << 5
# pyte's cells cannot be dim, so its blink stands for that, and nothing blinks.
_AS_PYTE_STYLES = {2: (5,), 5: (), 22: (22, 25), 25: ()}
_ALTERNATE_SCREENS = {47, 1047, 1049}
_SYNCHRONIZED_OUTPUT = 2026


class Screen(pyte.Screen):
    """pyte's screen, with scrollback and what else full-screen agents need of a terminal.

    `reply` takes its answers to the program's queries.
    """

    def __init__(self, columns: int, lines: int, reply: Callable[[str], None]) -> None:
        self.scrollback: deque[Line] = deque(maxlen=SCROLLBACK)
        self._reply = reply
        super().__init__(columns, lines)

    def reset(self) -> None:
        self._main: Screen | None = None  # Kept while the alternate screen is shown.
        self._last_frame: list[Line] | None = None  # Shown while the next is being drawn.
        self._last_drawn = ""
        super().reset()

    @property
    def is_mid_frame(self) -> bool:
        """Whether the program has asked that what it draws be shown only once it is whole."""
        return self._last_frame is not None

    def end_frame(self) -> None:
        self._last_frame = None
        self.dirty.update(range(self.lines))

    def set_mode(self, *modes: int, **kwargs: Any) -> None:
        super().set_mode(*modes, **kwargs)
        private = set(modes if kwargs.get("private") else ())
        if _SYNCHRONIZED_OUTPUT in private and not self.is_mid_frame:
            self._last_frame = [dict(self.buffer[y]) for y in range(self.lines)]
        if private & _ALTERNATE_SCREENS and self._main is None:
            self._main = Screen(self.columns, self.lines, self._reply)
            self._main.buffer.update(self.buffer)
            self._main.cursor = copy.copy(self.cursor)
            self.buffer.clear()
            self.dirty.update(range(self.lines))

    def reset_mode(self, *modes: int, **kwargs: Any) -> None:
        super().reset_mode(*modes, **kwargs)
        private = set(modes if kwargs.get("private") else ())
        if _SYNCHRONIZED_OUTPUT in private:
            self.end_frame()
        if private & _ALTERNATE_SCREENS and self._main is not None:
            self.buffer.clear()
            self.buffer.update(self._main.buffer)
            self.scrollback.extend(self._main.scrollback)
            self._main.cursor.hidden = self.cursor.hidden
            self.cursor, self._main = self._main.cursor, None
            self.dirty.update(range(self.lines))

    def resize(self, lines: int | None = None, columns: int | None = None) -> None:
        """Lose rows below the cursor first. pyte would lose those at the top."""
        lines, columns = lines or self.lines, columns or self.columns
        if (lines, columns) == (self.lines, self.columns):
            return
        if self._main is not None:
            self._main.resize(lines, columns)
        self.margins = None
        if (excess := self.cursor.y + 1 - lines) > 0:
            self.scroll_up(excess)
            self.cursor.y -= excess
        for y in range(lines, self.lines):
            self.buffer.pop(y, None)
        self.lines = lines
        super().resize(lines, columns)
        self.ensure_hbounds()
        self.end_frame()

    def index(self) -> None:
        """Move down a line, and keep the one that scrolls off the top."""
        top, bottom = self.margins or (0, self.lines - 1)
        if self.cursor.y == bottom and top == 0 and self._main is None:
            self.scrollback.append(self.buffer[0])
        super().index()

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
            self.scrollback.clear()
        else:
            with self._erasing():
                super().erase_in_display(how)

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        with self._erasing():
            super().erase_in_line(how)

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
        for is_mark, run in [(False, data)] if data.isascii() else _runs(data):
            if not is_mark:
                super().draw(run)
                self._last_drawn = run[-1:]
            elif self.cursor.x:
                line, x = self.buffer[self.cursor.y], self.cursor.x - 1
                x -= 1 if x and not line[x].data else 0
                line[x] = line[x]._replace(data=(line[x].data + run)[:MAX_CELL])
                self.dirty.add(self.cursor.y)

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

    def rows(self, *, ansi: bool = False, history: int = 0) -> list[str]:
        """Return the visible rows, after the last `history` rows of scrollback."""
        earlier = list(self.scrollback)[-history:] if history > 0 and self._main is None else []
        visible = self._last_frame or [self.buffer[y] for y in range(self.lines)]
        render = coloured if ansi else plain
        return [render(line, self.columns) for line in (*earlier, *visible)]


def _runs(text: str) -> list[tuple[bool, str]]:
    """The text in runs, each with whether it is of marks that join the character before."""
    printable = (char for char in text if wcwidth(char) >= 0)
    groups = itertools.groupby(printable, key=lambda char: wcwidth(char) == 0)
    return [(is_mark, "".join(run)) for is_mark, run in groups]
