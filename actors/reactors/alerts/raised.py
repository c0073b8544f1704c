"""The agents' alerts that have been raised and not dismissed, and how far each has got."""

from typing import NoReturn

import attrs

from crook.actors.adapters.database import Database
from crook.actors.adapters.saved import Saved

MAX_KEPT = 200


@attrs.frozen(kw_only=True)
class Progress:
    """How far one alert has got."""

    seq: int
    reached: tuple[str, ...] = ()  # The addresses that have it, while others still wait.
    is_finished: bool = False


class RaisedAlerts:
    """By pane. They outlast a restart, so that crook can still finish or dismiss each."""

    def __init__(self, database: Database) -> None:
        """Blocks while it loads them."""
        self._saved = Saved(database, "raised_alerts", dict[str, Progress])

    def get(self, pane_id: str) -> Progress | None:
        return self._saved.items.get(pane_id)

    def unfinished(self) -> set[str]:
        return {pane_id for pane_id, one in self._saved.items.items() if not one.is_finished}

    def put(self, pane_id: str, progress: Progress) -> None:
        self._saved.put(pane_id, progress)
        self._saved.keep_latest(MAX_KEPT)

    def drop(self, pane_id: str) -> None:
        self._saved.drop(pane_id)

    def note_reached(self, pane_id: str, seq: int, address: str) -> None:
        """It changes nothing if a later alert has replaced that one. Nor does `finish`."""
        if (progress := self.get(pane_id)) and progress.seq == seq:
            self.put(pane_id, attrs.evolve(progress, reached=(*progress.reached, address)))

    def finish(self, pane_id: str, seq: int) -> None:
        if (progress := self.get(pane_id)) and progress.seq == seq:
            self.put(pane_id, Progress(seq=seq, is_finished=True))

    async def keep_saving(self) -> NoReturn:
        await self._saved.keep_saving()
