"""Types one client's input into a pane."""

import contextlib
import itertools
import math
from collections.abc import Iterable
from typing import NoReturn

import trio

from crook.actors.adapters.herdr.client import HerdrError
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.terminals.keystrokes import Call, KeystrokeParser
from crook.actors.support.errors import Busy
from crook.bus import Flag

# A large message is parsed and typed in parts, so that it holds neither the loop nor the pane.
PARSE_BYTES = 32 * 1024
CALLS_PER_TURN = 64


class Keyboard:
    """Sends what a KeystrokeParser finds to Herdr, and keeps the parser's timeouts."""

    def __init__(self, panes: Panes, handle: PaneHandle) -> None:
        self.typed = Flag()  # Set whenever input has reached the pane.
        self._panes = panes
        self._handle = handle
        self._parser = KeystrokeParser()
        self._expires_at = math.inf
        self._expiry_changed = Flag()

    async def type(self, data: bytes) -> None:
        """Type one message. Calls must not overlap. Raises HerdrError, Busy or BadPaste."""
        self._expires_at = math.inf
        parts = (data[at : at + PARSE_BYTES] for at in range(0, len(data), PARSE_BYTES))
        await self._send(call for part in parts for call in self._parser.feed(part))
        if (timeout := self._parser.timeout) is not None:
            self._expires_at = trio.current_time() + timeout
            self._expiry_changed.set()

    async def run(self) -> NoReturn:
        """Expire held input when its time is up. Raises as `type` does."""
        try:
            while True:
                with trio.move_on_at(self._expires_at):
                    await self._expiry_changed.wait()
                self._expiry_changed.clear()
                if trio.current_time() >= self._expires_at:
                    await self._expire()
        finally:
            # An Esc that was pressed just before hanging up still counts.
            if self._expires_at != math.inf and not self._parser.in_paste:
                with contextlib.suppress(HerdrError, Busy):
                    await self._expire()

    async def _expire(self) -> None:
        self._expires_at = math.inf
        await self._send(self._parser.expire())

    async def _send(self, calls: Iterable[Call]) -> None:
        remaining = iter(calls)
        while batch := list(itertools.islice(remaining, CALLS_PER_TURN)):
            async with self._panes.turn(self._handle):
                for method, params in batch:
                    await self._handle.call(method, **params)
            self.typed.set()
            await trio.lowlevel.checkpoint_if_cancelled()  # A turn itself ignores a hang-up.
