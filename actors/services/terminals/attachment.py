"""One client's view of one pane, for as long as its socket is open."""

import codecs
import contextlib
import json
from collections.abc import Awaitable, Callable

import trio

from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.terminals.keystrokes import calls_for
from crook.actors.services.terminals.stream import Size, find_program, open_stream, real_size
from crook.bus import Bus, Flag, Subscription, wait_until

HISTORY = 1000
QUICKEST_READ, SLOWEST_READ = 0.04, 1.0
FIRST_FRAME = 3.0
RESIZE_SETTLE = 0.1
USUAL_SIZE = Size(120, 40)
CLEAR = b"\x1b[H\x1b[2J"


class Attachment:
    def __init__(
        self,
        bus: Bus,
        panes: Panes,
        handle: PaneHandle,
        send: Callable[[str | bytes], Awaitable[None]],
        *,
        mirror: bool,
    ) -> None:
        """A mirror has the pane's own size and is told it. gothalo's app has its own size."""
        self._bus = bus
        self._panes = panes
        self._handle = handle
        self._send = send
        self._mirror = mirror
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._fit: Size | None = None
        self._typed = Flag()
        self._showing = trio.CancelScope()
        self._has_agent = handle.pane.agent is not None

    async def type(self, data: bytes) -> None:
        async with self._panes.turn(self._handle):
            for method, params in calls_for(self._decoder.decode(data)):
                await self._handle.call(method, **params)
        self._typed.set()

    def fit(self, size: Size | None) -> None:
        """Resize the real pane to this, or with None give it back."""
        if size != self._fit:
            self._fit = size
            if self._mirror or self._has_agent:
                self._showing.cancel()

    async def run(self) -> None:
        """Returns when the pane is gone. Raises HerdrError."""
        bus, pane = self._bus, self._handle.pane
        with trio.move_on_after(1):
            await wait_until(lambda: bus.shell_of(pane), bus.shells)
        while (now := bus.panes.get(pane.id)) and now.terminal_id == pane.terminal_id:
            if self._has_agent != (now.agent is not None):
                self._has_agent = not self._has_agent
                await self._send(json.dumps({"type": "mode", "agent": self._has_agent}))
            with trio.CancelScope() as self._showing:
                size = await self._real_size()
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._until_different, size)
                    await self._show(size)
            await trio.sleep(RESIZE_SETTLE)

    async def _real_size(self) -> Size | None:
        shell = self._bus.shell_of(self._handle.pane)
        return await trio.to_thread.run_sync(real_size, shell.pid) if shell else None

    async def _until_different(self, size: Size | None) -> None:
        bus, pane = self._bus, self._handle.pane
        with Subscription(bus.snapshots) as changes:
            while (now := bus.panes.get(pane.id)) and now.terminal_id == pane.terminal_id:
                resized = self._fit is None and await self._real_size() != size
                if resized or self._has_agent != (now.agent is not None):
                    break
                await changes.next()
        self._showing.cancel()

    async def _show(self, size: Size | None) -> None:
        if self._mirror or self._has_agent:
            if self._fit:
                await self._stream(self._fit, restore=size or USUAL_SIZE)
            # If another client has control of the size, watching still works.
            await self._stream(size or USUAL_SIZE, restore=None)
        await self._tell_size(size or USUAL_SIZE)
        await self._read_screens()

    async def _tell_size(self, size: Size) -> None:
        if self._mirror:
            await self._send(json.dumps({"type": "size", **size._asdict()}))

    async def _stream(self, size: Size, *, restore: Size | None) -> None:
        shell = self._bus.shell_of(self._handle.pane)
        program = await trio.to_thread.run_sync(find_program, shell.pid if shell else None)
        with contextlib.suppress(OSError):
            if program:
                async with open_stream(program, self._handle, size, restore=restore) as frames:
                    frame = None
                    with trio.move_on_after(FIRST_FRAME):
                        frame = await frames.next()
                    if frame is not None:
                        await self._tell_size(size)
                    while frame is not None:
                        await self._send(frame)
                        frame = await frames.next()

    async def _read_screens(self) -> None:
        """No event announces output, so read quickly while things move, and slowly after."""
        shown = await self._handle.screen(form="ansi")
        if self._mirror or self._has_agent:
            await self._send(CLEAR + _lines(shown))
        else:  # With colours asked for, this read never scrolls the pane.
            await self._send(
                _lines(await self._handle.screen("recent_unwrapped", "ansi", lines=HISTORY))
            )
        pause = QUICKEST_READ
        while True:
            await trio.sleep(QUICKEST_READ)
            with trio.move_on_after(pause - QUICKEST_READ):
                await self._typed.wait()
            pause = QUICKEST_READ if self._typed.is_set() else min(pause * 1.5, SLOWEST_READ)
            self._typed.clear()
            if (screen := await self._handle.screen(form="ansi")) != shown:
                shown, pause = screen, QUICKEST_READ
                await self._send(CLEAR + _lines(screen))


def _lines(text: str) -> bytes:
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return "\r\n".join(lines).encode(errors="replace")
