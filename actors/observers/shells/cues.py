"""When one shell is worth a look: its terminal is written to, or its job exits."""

import math
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AbstractContextManager
from typing import NoReturn

import trio

from crook.actors.adapters.system.terminal_writes import TerminalWatch
from crook.bus import Flag

# A command is echoed before its job takes the terminal, and a job exits before it is taken back.
LOOKS_AFTER_SHELL = (0.01, 0.05, 0.2, 1.0, 4.0)
FIRST_LOOKS = (0.1, 1.0)  # For a write just before the watch began.
MIN_GAP = 0.002
BURST = 60  # Looks in a row. A pane that has had them all is chatty, and waits for the ticks.
EARNED_BY_SHELL, EARNED_BY_JOB = 20, 2  # Looks a second. Typing takes many.
QUIET_AFTER = 2.0


class Cues:
    """Calls `look` at each cue and a few times after a shell's, or leaves it to the ticks."""

    def __init__(
        self,
        look: Callable[[], Awaitable[None]],
        left_to_ticks: Callable[[], AbstractContextManager[None]],
        on_command: Callable[[], None],
    ) -> None:
        """`on_command` is called when a shell has spoken, as it does when a line is entered."""
        self.count = 0
        self.shell_is_in_front = True  # The pane's own, or one within it. `look` sets it.
        self.is_at_rest = False  # No look is planned, so only an audit can find a change.
        self._look = look
        self._left_to_ticks = left_to_ticks
        self._on_command = on_command
        self._cued, self._upheaval = Flag(), Flag()
        self._allowance, self._earned_at = float(BURST), trio.current_time()

    def note_write(self) -> None:
        self.count += 1
        self.is_at_rest = False
        self._cued.set()

    def note_upheaval(self) -> None:
        """Its job has exited, or its directory has moved. More may follow with no word."""
        self._upheaval.set()
        self.note_write()

    async def wait(self) -> None:
        """For `look`: return at the first cue since it was called."""
        await self._cued.wait()

    async def run(self, watch: TerminalWatch | None) -> NoReturn:
        while watch:
            await self._look_at_each_cue(watch)
            with self._left_to_ticks():
                await self._wait_for_quiet(watch)
        with self._left_to_ticks():
            await trio.sleep_forever()

    async def _look_at_each_cue(self, watch: TerminalWatch) -> None:
        """Returns when the pane turns out to be chatty, or cannot be heard."""
        later = _from_now(FIRST_LOOKS)
        while self._may_look() and watch.arm():
            was_cued = self._cued.is_set()
            may_change_job = self.shell_is_in_front or self._upheaval.is_set()
            self._cued.clear()
            self._upheaval.clear()
            await self._look()
            if was_cued and (may_change_job or self.shell_is_in_front):
                self._on_command()
                later = _from_now(LOOKS_AFTER_SHELL)
                await trio.sleep(MIN_GAP)
            while later and later[0] <= trio.current_time():
                later.pop(0)
            self.is_at_rest = not later and not self._cued.is_set()
            with trio.move_on_at(later[0] if later else math.inf):
                await self._cued.wait()

    async def _wait_for_quiet(self, watch: TerminalWatch) -> None:
        """Return after a spell with no cue. An upheaval is still looked at, as it is rare."""
        while True:
            self._cued.clear()
            is_heard = watch.arm()
            # At an even second, so that all chatty panes wake the daemon together.
            with trio.move_on_at(math.ceil(trio.current_time() / QUIET_AFTER + 0.5) * QUIET_AFTER):
                while True:
                    await self._upheaval.wait()
                    self._upheaval.clear()
                    if self._may_look():
                        await self._look()
            if is_heard and not self._cued.is_set():
                return

    def _may_look(self) -> bool:
        """Take one look from the allowance, if it has one."""
        now = trio.current_time()
        rate = EARNED_BY_SHELL if self.shell_is_in_front else EARNED_BY_JOB
        self._allowance = min(BURST, self._allowance + (now - self._earned_at) * rate)
        self._earned_at = now
        if is_allowed := self._allowance >= 1:
            self._allowance -= 1
        return is_allowed


def _from_now(delays: Iterable[float]) -> list[float]:
    return [trio.current_time() + delay for delay in delays]
