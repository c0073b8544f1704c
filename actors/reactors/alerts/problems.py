"""Why pushes last failed to reach each address. The page's menu and `crook doctor` show it."""

import contextlib

import attrs

from crook.actors.adapters.database import Database, StorageError
from crook.actors.adapters.saved import Saved

MAX_KEPT = 200


@attrs.frozen(kw_only=True)
class Problem:
    """The last failure at an address."""

    text: str
    credentials: tuple[str, ...]  # Whose address it is or was.
    has_ended: bool  # The service has ended the address, and crook has dropped it.


class Problems:
    """By address, which is a Web Push endpoint or an FCM token. They outlast a restart."""

    def __init__(self, database: Database) -> None:
        """Blocks while it loads them."""
        self._saved = Saved(database, "push_problems", dict[str, Problem])

    def at(self, address: str) -> Problem | None:
        return self._saved.items.get(address)

    def ended(self, credential: str) -> list[str]:
        """The credential's addresses that a service has ended, the latest last."""
        return [
            address
            for address, problem in self._saved.items.items()
            if problem.has_ended and credential in problem.credentials
        ]

    async def note(self, address: str, problem: Problem) -> None:
        if self.at(address) != problem:
            self._saved.put(address, problem)
            self._saved.keep_latest(MAX_KEPT)
            await self._save()

    async def clear(self, *addresses: str) -> None:
        if any(map(self.at, addresses)):
            for address in addresses:
                self._saved.drop(address)
            await self._save()

    async def _save(self) -> None:
        """A full disk must not stop alerts. What is left out goes with the next change."""
        with contextlib.suppress(StorageError):
            await self._saved.save()
