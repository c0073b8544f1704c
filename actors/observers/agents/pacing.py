"""When to look at an agent unasked, for what only its screen shows."""

import math
from collections.abc import Callable, Iterator

import trio

from crook.actors.adapters.system.terminal_writes import TerminalWrites
from crook.actors.observers.agents.asking import AFTERGLOW, Look
from crook.bus import Flag
from crook.bus.facts.agents import Agent

# No event announces a dialog that only the screen shows. They come after a start or a change.
LATER_LOOKS = (0.3, 0.5, 1.0, 1.0, 2.0, 4.0, 8.0, 16.0)
DIALOG_WATCHED, DIALOG_UNWATCHED = 0.5, 2.0
# For this long after a write or a change, a look may find more: Herdr's screen and the agent's
# files lag, and a question's afterglow ends.
SETTLES_IN = AFTERGLOW + 0.1


class Pace:
    """Plans the looks at one run of an agent, and skips those at a screen that has not changed."""

    def __init__(
        self, terminals: TerminalWrites, pid: int | None, is_watched: Callable[[], bool]
    ) -> None:
        self._watch = terminals.watch(pid, self._note_change) if pid else None
        self._is_watched = is_watched
        self._later_looks: Iterator[float] = iter(())
        self._look: Look | None = None
        self._fact: Agent | None = None
        self._has_changed = True
        self._settles_at = math.inf
        self._is_settled = False

    def begin_look(self) -> None:
        now = trio.current_time()
        if self._has_changed:
            self._has_changed, self._settles_at = False, now + SETTLES_IN
        is_heard = self._watch is not None and self._watch.arm()
        self._is_settled = is_heard and now >= self._settles_at

    def end_look(self, look: Look, fact: Agent, *, may_expire: bool) -> None:
        """Take in what was found. `may_expire` says that time alone can change it."""
        if self._look is None or (fact, look.listed) != (self._fact, self._look.listed):
            self._later_looks = iter(LATER_LOOKS)
            self._has_changed |= self._look is not None
        self._look, self._fact = look, fact
        self._is_settled &= not may_expire

    async def wait(self, asked: Flag) -> None:
        """Return when a look is asked for, or is due and could find something."""
        while True:
            with trio.move_on_after(self._pause()):
                await asked.wait()
            if asked.is_set() or self._has_changed or not self._is_settled:
                return

    def close(self) -> None:
        if self._watch:
            self._watch.close()

    def _note_change(self) -> None:
        self._has_changed = True

    def _pause(self) -> float:
        look, fact = self._look, self._fact
        assert look
        assert fact
        if look.is_put_off:
            return DIALOG_WATCHED
        is_told = look.report and look.report.question and not look.report.queued
        if fact.status == "blocked" and not is_told:
            is_wanted = self._is_watched() or fact.question is None
            return DIALOG_WATCHED if is_wanted else DIALOG_UNWATCHED
        # No event tells of a Codex's return to its box, if Herdr calls it "unknown" there too.
        is_away = fact.kind == "codex" and fact.process and fact.status == "unknown"
        return next(self._later_looks, DIALOG_UNWATCHED if is_away else math.inf)
