"""One client's view of one pane, for as long as its socket is open."""

import contextlib
from collections.abc import Awaitable, Callable

import trio

from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.terminals.frames import ModeFrame, SizeFrame, TerminalOutput
from crook.actors.services.terminals.keyboard import Keyboard
from crook.actors.services.terminals.stream import Size, find_program, open_stream, real_size
from crook.actors.support.threads import in_thread
from crook.bus import Bus, Subscription, wait_until

HISTORY_LINES = 1000
QUICKEST_READ, SLOWEST_READ = 0.04, 1.0
FIRST_FRAME_DEADLINE = 3.0
RESIZE_SETTLE = 0.1
DEFAULT_SIZE = Size(120, 40)
CLEAR = b"\x1b[H\x1b[2J"


Send = Callable[[TerminalOutput], Awaitable[None]]


class Attachment:
    """Shows a pane's terminal to one client, and takes that client's keys.

    A mirror has the pane's own size and is told it. gothalo's app has its own size.
    """

    _send: Send  # Set by `run`.

    def __init__(self, bus: Bus, panes: Panes, handle: PaneHandle, *, mirror: bool) -> None:
        self._bus = bus
        self._handle = handle
        self._mirror = mirror
        self._keyboard = Keyboard(panes, handle)
        self._requested_size: Size | None = None
        self._view_scope = trio.CancelScope()
        self._has_agent = bus.may_have_agent(handle.pane)

    async def type(self, data: bytes) -> None:
        """Type one message from the client. Raises as `run` does."""
        await self._keyboard.type(data)

    def resize(self, size: Size | None) -> None:
        """Resize the real pane. None gives it its own size back."""
        if size != self._requested_size:
            self._requested_size = size
            if self._mirror or self._has_agent:
                self._view_scope.cancel()

    async def run(self, send: Send) -> None:
        """Send the pane's output until the pane is gone. Raises HerdrError, Busy or BadPaste."""
        self._send = send
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._keyboard.run)
            await self._show_until_gone()
            nursery.cancel_scope.cancel()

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
                    nursery.start_soon(self._restart_on_change, size)
                    await self._show(size)
            await trio.sleep(RESIZE_SETTLE)

    async def _real_size(self) -> Size | None:
        shell = self._bus.shell_of(self._handle.pane)
        return await in_thread(lambda: real_size(shell.pid)) if shell else None

    async def _restart_on_change(self, size: Size | None) -> None:
        """Cancel the view when the pane is resized, gains or loses its agent, or closes."""
        bus, pane = self._bus, self._handle.pane
        with Subscription(bus.snapshots, bus.agents) as changes:
            while (now := bus.panes.get(pane.id)) and now.terminal_id == pane.terminal_id:
                resized = self._requested_size is None and await self._real_size() != size
                if resized or self._has_agent != bus.may_have_agent(now):
                    break
                await changes.next()
        self._view_scope.cancel()

    async def _show(self, size: Size | None) -> None:
        """Stream the pane if this client takes a stream, and fall back to polling its screen."""
        if self._mirror or self._has_agent:
            if self._requested_size:
                await self._stream(self._requested_size, restore=size or DEFAULT_SIZE)
            # If another client has control of the size, watching still works.
            await self._stream(size or DEFAULT_SIZE, restore=None)
        await self._send_size(size or DEFAULT_SIZE)
        await self._poll_screen()

    async def _send_size(self, size: Size) -> None:
        if self._mirror:
            await self._send(SizeFrame(cols=size.cols, rows=size.rows))

    async def _stream(self, size: Size, *, restore: Size | None) -> None:
        """Forward Herdr's stream until it ends. Return early if there is none to be had."""
        shell = self._bus.shell_of(self._handle.pane)
        program = await in_thread(lambda: find_program(shell.pid if shell else None))
        with contextlib.suppress(OSError):
            if program:
                async with open_stream(program, self._handle, size, restore=restore) as frames:
                    frame = None
                    with trio.move_on_after(FIRST_FRAME_DEADLINE):
                        frame = await frames.next()
                    if frame is not None:
                        await self._send_size(size)
                    while frame is not None:
                        await self._send(frame)
                        frame = await frames.next()

    async def _poll_screen(self) -> None:
        """Send the screen whenever it differs.

        No event announces output, so it is read quickly while it changes, and slowly after.
        """
        shown = await self._handle.screen(form="ansi")
        if self._mirror or self._has_agent:
            await self._send(CLEAR + _encode_screen(shown))
        else:  # With colours asked for, this read never scrolls the pane.
            await self._send(
                _encode_screen(
                    await self._handle.screen("recent_unwrapped", "ansi", lines=HISTORY_LINES)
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
                await self._send(CLEAR + _encode_screen(screen))


def _encode_screen(text: str) -> bytes:
    """Encode a screen for a terminal: CRLF between its lines, and none after the last."""
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return "\r\n".join(lines).encode(errors="replace")
