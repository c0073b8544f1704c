"""One client's view of one pane, for as long as its socket is open."""

import contextlib
import math
from collections.abc import Awaitable, Callable
from typing import Literal, NoReturn, Self

import structlog
import trio

from crook.actors.adapters.herdr.program import WrongVersion, find_programs
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.terminals.fitting import PaneSize, PaneSizes
from crook.actors.services.terminals.frames import (
    ModeFrame,
    NoticeFrame,
    SizeFrame,
    TerminalOutput,
    UnfitFrame,
)
from crook.actors.services.terminals.keyboard import Keyboard
from crook.actors.services.terminals.stream import Size, open_stream, real_size
from crook.actors.services.terminals.text import MAX_ROWS, TextFeed
from crook.actors.support.threads import in_thread
from crook.bus import Bus, Flag, Subscription, wait_until

QUICKEST_READ, SLOWEST_READ = 0.04, 1.0
FIRST_FRAME_DEADLINE = 3.0
RESIZE_SETTLE = 0.1
FIT_LASTS = 15.0  # A phone that drops off the network closes no socket.
DEFAULT_SIZE = Size(120, 40)  # For showing a pane of unknown size. No pane is ever set to it.
CLEAR = b"\x1b[H\x1b[2J"
NO_STREAM = "The screen may lag, and Fit is off."

log = structlog.get_logger()

Send = Callable[[TerminalOutput], Awaitable[None]]


class Attachment:
    """Shows a pane's terminal to one client, and takes that client's keys.

    A mirror has the pane's own size and is told it. gothalo's app has its own size.
    Use it in a `with` block, for which it counts among the pane's viewers.
    """

    _send: Send  # Set by `run`.
    _shared: PaneSize  # Set by `__enter__`.

    def __init__(
        self, bus: Bus, panes: Panes, sizes: PaneSizes, handle: PaneHandle, *, mirror: bool
    ) -> None:
        self.text = TextFeed(handle)
        self._bus = bus
        self._sizes = sizes
        self._handle = handle
        self._mirror = mirror
        self._keyboard = Keyboard(panes, handle)
        self._requested_size: Size | None = None
        self._fit_ends_at = math.inf  # Finite while the size is one that `fit` asked for.
        self._unfit: UnfitFrame | None = None  # Yet to be sent.
        self._fit_changed = Flag()
        self._size_in_doubt = Flag()
        self._view_scope = trio.CancelScope()
        self._has_agent = bus.may_have_agent(handle.pane)

    def __enter__(self) -> Self:
        self._shared = self._sizes.join(self._handle.pane, self)
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._sizes.leave(self._handle.pane, self)

    @property
    def _takes_stream(self) -> bool:
        return self._mirror or self._has_agent

    async def type(self, data: bytes) -> None:
        """Type one message from the client. Raises as `run` does."""
        await self._keyboard.type(data)

    def resize(self, size: Size | None, client: str = "") -> None:
        """Resize the real pane, whoever has sized it before. None gives it its own size back."""
        self._fit_ends_at = math.inf
        if size is None:
            self._shared.release(self)
        elif self._takes_stream:
            self._shared.take(self, client)
        if size != self._requested_size:
            self._requested_size = size
            if self._takes_stream:
                self._view_scope.cancel()

    def fit(self, size: Size, client: str, *, take: bool) -> None:
        """Resize the real pane for FIT_LASTS. Without `take`, give way to another client."""
        if take or self._shared.is_free_for(client):
            self.resize(size, client)
            self._fit_ends_at, self._unfit = trio.current_time() + FIT_LASTS, None
        else:
            self._unfit = UnfitFrame(reason="taken")
        self._fit_changed.set()

    def lose_size(self, reason: Literal["taken", "refused"] = "taken") -> None:
        """Stop sizing the pane, and tell a client that asked with `fit`."""
        if self._fit_ends_at != math.inf:
            self._unfit = UnfitFrame(reason=reason)
            self._fit_changed.set()
        self.resize(None)

    def check_size(self) -> None:
        self._size_in_doubt.set()

    async def run(self, send: Send) -> None:
        """Send the pane's output until the pane is gone. Raises HerdrError, Busy or BadPaste."""
        self._send = send
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._keyboard.run)
            nursery.start_soon(self.text.run, send)
            nursery.start_soon(self._watch_fit)
            await self._show_until_gone()
            nursery.cancel_scope.cancel()

    async def _watch_fit(self) -> NoReturn:
        """End a fit that was not renewed, and tell the client of one that it has lost."""
        while True:
            with trio.move_on_at(self._fit_ends_at):
                await self._fit_changed.wait()
            self._fit_changed.clear()
            if trio.current_time() >= self._fit_ends_at:
                self.resize(None)
            frame, self._unfit = self._unfit, None
            if frame:
                await self._send(frame)

    async def _show_until_gone(self) -> None:
        """Show the pane, and start afresh whenever its size or its mode changes."""
        bus, pane = self._bus, self._handle.pane
        with trio.move_on_after(1):
            await wait_until(lambda: bus.shell_of(pane), bus.shells)
        while (now := bus.panes.get(pane.id)) and now.terminal_id == pane.terminal_id:
            if self._has_agent != bus.may_have_agent(now):
                self._has_agent = not self._has_agent
                await self._send(ModeFrame(agent=self._has_agent))
            with trio.CancelScope() as self._view_scope:
                size = await self._real_size()
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._restart_on_change)
                    nursery.start_soon(self._restart_on_resize, size)
                    await self._show(size)
            await trio.sleep(RESIZE_SETTLE)

    async def _real_size(self) -> Size | None:
        shell = self._bus.shell_of(self._handle.pane)
        return await in_thread(lambda: real_size(shell.pid)) if shell else None

    async def _restart_on_change(self) -> None:
        """Cancel the view when the pane gains or loses its agent, or closes."""
        bus, pane = self._bus, self._handle.pane
        with Subscription(bus.snapshots, bus.agents) as changes:
            while (now := bus.panes.get(pane.id)) and now.terminal_id == pane.terminal_id:
                if self._has_agent != bus.may_have_agent(now):
                    break
                self.check_size()
                await changes.next()
        self._view_scope.cancel()

    async def _restart_on_resize(self, size: Size | None) -> None:
        """Cancel the view when the desk or another client resizes the pane."""
        while self._requested_size or await self._real_size() == size:
            await self._size_in_doubt.wait()
            await trio.sleep(RESIZE_SETTLE)
            self._size_in_doubt.clear()
        self._view_scope.cancel()

    async def _show(self, size: Size | None) -> None:
        """Stream the pane if this client takes a stream, and fall back to polling its screen."""
        if self._takes_stream:
            if requested := self._requested_size:
                if self._shared.holder is not self:  # It asked before the pane had an agent.
                    self._shared.take(self, "")
                with contextlib.suppress(WrongVersion):  # Watching will meet it too, and say so.
                    async with self._shared.control(size) as desk_size:
                        if desk_size:
                            await self._stream(requested, restore=desk_size)
                self.lose_size("refused")  # The view starts afresh, and only watches.
                await trio.lowlevel.checkpoint()
            try:
                await self._stream(size or DEFAULT_SIZE, restore=None)
            except WrongVersion as error:
                log.warning("no terminal stream", pane=self._handle.pane.id, reason=str(error))
                if self._mirror:
                    await self._send(NoticeFrame(text=f"{NO_STREAM} {error}"))
        await self._send_size(size or DEFAULT_SIZE)
        await self._poll_screen()

    async def _send_size(self, size: Size) -> None:
        self.text.screen_rows = size.rows
        if self._mirror:
            await self._send(SizeFrame(cols=size.cols, rows=size.rows))

    async def _send_output(self, output: bytes) -> None:
        self.text.invalidate()
        await self._send(output)

    async def _stream(self, size: Size, *, restore: Size | None) -> None:
        """Forward Herdr's stream until it ends. Return early if there is none to be had.

        Raises WrongVersion if no `herdr` program fits the server.
        """
        shell = self._bus.shell_of(self._handle.pane)
        programs = find_programs(self._handle.client.socket_path, shell.pid if shell else None)
        mismatch = None
        while program := await in_thread(lambda: next(programs, None)):
            try:
                return await self._stream_from(program, size, restore)
            except WrongVersion as error:
                mismatch = mismatch or error
            except OSError:
                continue
        if mismatch:
            raise mismatch

    async def _stream_from(self, program: str, size: Size, restore: Size | None) -> None:
        async with open_stream(program, self._handle, size, restore=restore) as frames:
            frame = None
            with trio.move_on_after(FIRST_FRAME_DEADLINE):
                frame = await frames.next()
            if frame is not None:
                self._shared.announce()
                await self._send_size(size)
            while frame is not None:
                await self._send_output(frame)
                frame = await frames.next()

    async def _poll_screen(self) -> None:
        """Send the screen whenever it differs.

        No event announces output, so it is read quickly while it changes, and slowly after.
        """
        shown = await self._handle.screen(form="ansi")
        if self._takes_stream:
            await self._send_output(CLEAR + _encode_screen(shown))
        else:  # With colours asked for, this read never scrolls the pane.
            await self._send(
                _encode_screen(
                    await self._handle.screen("recent_unwrapped", "ansi", lines=MAX_ROWS)
                )
            )
        pause, typed = QUICKEST_READ, self._keyboard.typed
        while True:
            await trio.sleep(QUICKEST_READ)
            with trio.move_on_after(pause - QUICKEST_READ):
                await typed.wait()
            pause = QUICKEST_READ if typed.is_set() else min(pause * 1.5, SLOWEST_READ)
            typed.clear()
            if (screen := await self._handle.screen(form="ansi")) != shown:
                shown, pause = screen, QUICKEST_READ
                await self._send_output(CLEAR + _encode_screen(screen))


def _encode_screen(text: str) -> bytes:
    """Encode a screen for a terminal: CRLF between its lines, and none after the last."""
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return "\r\n".join(lines).encode(errors="replace")
