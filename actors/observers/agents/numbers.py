"""Hands out `state_change_seq`.

An approval names only a pane and a number, and Herdr reuses both. So these come from the clock.
Those of the agents that wait are saved, so that an alert can be approved after crook restarts.
"""

import contextlib
import json
from typing import NoReturn

import msgspec

from crook.actors.adapters.database import Database, StorageError
from crook.actors.support.json_objects import decoded
from crook.bus import Flag
from crook.bus.feed import now_ms

KEY = "waiting_agents"
MAX_REMEMBERED = 2000


class Numbers:
    """Numbers that only rise, and the one that each waiting agent has."""

    def __init__(self, database: Database) -> None:
        """Load the saved numbers. This blocks, so call it at start-up."""
        self._database = database
        try:
            stored = decoded(database.setting(KEY, lambda: "{}"))
            self._waiting = msgspec.convert(stored, dict[str, tuple[str, int]])
        except msgspec.ValidationError as error:
            raise database.damaged(f"its record of {KEY} cannot be read ({error})") from None
        self._last = max((seq for _, seq in self._waiting.values()), default=0)
        self._unsaved = Flag()

    def next(self) -> int:
        """A number above every earlier one."""
        self._last = max(now_ms(), self._last + 1)
        return self._last

    def recall(self, pane_id: str, state: str) -> int | None:
        """The number that the pane had, if it was last in this very state."""
        saved, seq = self._waiting.get(pane_id, ("", None))
        return seq if saved == state else None

    def remember(self, pane_id: str, state: str, seq: int) -> None:
        """Keep the number of an agent that waits. `state` is a digest of all that was seen."""
        if self._waiting.get(pane_id) != (state, seq):
            self._waiting[pane_id] = state, seq
            if len(self._waiting) > MAX_REMEMBERED:
                del self._waiting[next(iter(self._waiting))]
            self._unsaved.set()

    def forget(self, pane_id: str) -> None:
        """The pane's agent waits no longer."""
        if self._waiting.pop(pane_id, None):
            self._unsaved.set()

    async def keep_saving(self) -> NoReturn:
        """Save after each change. After a failure, old alerts only go stale with a restart."""
        while True:
            await self._unsaved.wait()
            self._unsaved.clear()
            with contextlib.suppress(StorageError):
                saved = json.dumps(self._waiting)
                await self._database.write("UPDATE meta SET value = ? WHERE key = ?", saved, KEY)
