"""Keeps a client's copy of a pane's text current: its history, and its screen below that.

Herdr's stream has no history, so the text is read. Every read asks for colours, because Herdr
scrolls an agent's pane to answer one that does not.
"""

import difflib
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, NoReturn

import trio

from crook.actors.adapters.herdr.client import part
from crook.actors.services.control.panes import PaneHandle
from crook.actors.services.terminals.frames import TextFrame
from crook.bus import Flag

MAX_ROWS = 1000  # Herdr gives no more.
# In seconds. A slow read earns a longer pause, so that a busy pane does not keep Herdr busy.
SHORTEST_PAUSE, LONGEST_PAUSE, PAUSE_PER_READ = 0.08, 1.0, 3
CHECK_EVERY = 1.0


class Scroll(NamedTuple):
    """What Herdr says of a pane's scrolling, in rows."""

    above: int | None  # None if it does not say.
    desk_offset: int
    screen: int


class Text(NamedTuple):
    """One read of a pane. The fields are those of TextFrame."""

    lines: Sequence[str]
    wrapped: bool
    history: int
    cut: bool
    desk_scrolled: bool


def parse_text(read: str, scroll: Scroll, *, wrapped: bool, cut: bool) -> Text:
    """Split a read into lines, and work out how many of its rows are history."""
    lines = read.replace("\r\n", "\n").removesuffix("\n").split("\n") if read else []
    if cut:
        history = max(MAX_ROWS - scroll.screen, 0)
    elif scroll.above is None:
        history = max(len(lines) - scroll.screen, 0)
    else:
        history = min(scroll.above, MAX_ROWS)
    if not wrapped:  # A read leaves out the blank rows at its end.
        lines += [""] * (history - len(lines))
    return Text(lines, wrapped, history, cut, desk_scrolled=scroll.desk_offset > 0)


def frame_for(text: Text, previous: Sequence[str]) -> TextFrame:
    """The frame that turns the lines that a client has into these."""
    same = difflib.SequenceMatcher(None, previous, text.lines).find_longest_match()
    return TextFrame(
        before=list(text.lines[: same.b]),
        keep_from=same.a,
        keep_to=same.a + same.size,
        after=list(text.lines[same.b + same.size :]),
        wrapped=text.wrapped,
        history=text.history,
        cut=text.cut,
        desk_scrolled=text.desk_scrolled,
    )


class TextFeed:
    """Reads one pane for one client, from when the client asks for it."""

    def __init__(self, handle: PaneHandle) -> None:
        self.screen_rows = 0  # For a Herdr that does not say.
        self._handle = handle
        self._wrapped: bool | None = None  # None until the client asks.
        self._stale = Flag()

    def request(self, *, wrapped: bool) -> None:
        self._wrapped = wrapped
        self._stale.set()

    def invalidate(self) -> None:
        """Say that the pane may have changed."""
        if self._wrapped is not None:
            self._stale.set()

    async def run(self, send: Callable[[TextFrame], Awaitable[None]]) -> NoReturn:
        """Send a frame whenever the text differs. Raises HerdrError."""
        sent: Text | None = None
        await self._stale.wait()
        while True:
            self._stale.clear()
            started = trio.current_time()
            text, scroll = await self._read()
            pause = min((trio.current_time() - started) * PAUSE_PER_READ, LONGEST_PAUSE)
            if text != sent:
                await send(frame_for(text, sent.lines if sent else ()))
                sent = text
            await trio.sleep(max(pause, SHORTEST_PAUSE))
            await self._wait_for_change(scroll)

    async def _read(self) -> tuple[Text, Scroll]:
        """Read the text. If the pane scrolls meanwhile, `_wait_for_change` finds that out."""
        scroll, wrapped = await self._scroll(), bool(self._wrapped)
        source = "recent_unwrapped" if wrapped else "recent"
        reply = await self._handle.call("pane.read", source=source, format="ansi", lines=MAX_ROWS)
        read = part(reply, "read")
        cut = bool(read.get("truncated"))
        return parse_text(str(read.get("text", "")), scroll, wrapped=wrapped, cut=cut), scroll

    async def _wait_for_change(self, scroll: Scroll) -> None:
        """The stream misses some: it shows the desk's view, and only when that looks different."""
        while not self._stale.is_set() and await self._scroll() == scroll:
            with trio.move_on_after(CHECK_EVERY):
                await self._stale.wait()
            if scroll.desk_offset:
                return

    async def _scroll(self) -> Scroll:
        scroll = part(await self._handle.call("pane.get"), "pane").get("scroll") or {}
        return Scroll(
            above=scroll.get("max_offset_from_bottom"),
            desk_offset=scroll.get("offset_from_bottom", 0),
            screen=scroll.get("viewport_rows", self.screen_rows),
        )
