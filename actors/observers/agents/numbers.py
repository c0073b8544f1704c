"""Hands out `state_change_seq`.

An approval names only a pane and a number, and Herdr reuses both. So these come from the clock.
Those of the agents that wait are saved, so that an alert can be approved after crook restarts.
"""

from typing import NoReturn

from crook.actors.adapters.database import Database
from crook.actors.adapters.saved import Saved
from crook.bus.feed import now_ms

KEY = "waiting_agents"
MAX_REMEMBERED = 2000


class Numbers:
    """Numbers that only rise, and the one that each waiting agent has."""

    def __init__(self, database: Database) -> None:
        """Load the saved numbers. This blocks, so call it at start-up."""
        self._waiting = Saved(database, KEY, dict[str, tuple[str, int]])
        self._last = max((seq for _, seq in self._waiting.items.values()), default=0)

    def next(self) -> int:
        """A number above every earlier one."""
        self._last = max(now_ms(), self._last + 1)
        return self._last

    def recall(self, pane_id: str, state: str) -> int | None:
        """The number that the pane had, if it was last in this very state."""
        saved, seq = self._waiting.items.get(pane_id, ("", None))
        return seq if saved == state else None

    def remember(self, pane_id: str, state: str, seq: int) -> None:
        """Keep the number of an agent that waits. `state` is a digest of all that was seen."""
        self._waiting.put(pane_id, (state, seq))
        self._waiting.keep_latest(MAX_REMEMBERED)

    def forget(self, pane_id: str) -> None:
        """The pane's agent waits no longer."""
        self._waiting.drop(pane_id)

    async def keep_saving(self) -> NoReturn:
        """Save after each change. After a failure, old alerts only go stale with a restart."""
        await self._waiting.keep_saving()
