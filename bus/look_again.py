"""Asking an observer for a new reading, without knowing the observer."""

from collections.abc import Hashable, Iterable

from crook.bus.rounds import Rounds


class LookAgain:
    """Requests to one observer, which lists its scopes and then reads each by itself.

    The observer answers `listing`, and keeps an entry in `scopes` for each one that it follows.
    No wait here has a deadline of its own.
    """

    def __init__(self) -> None:
        self.listing = Rounds()
        self.scopes: dict[Hashable, Rounds] = {}

    async def at(self, scopes: Iterable[Hashable]) -> None:
        """Return once those of these scopes that exist have been read since this call."""
        wanted = set(scopes)
        if not wanted <= self.scopes.keys():
            await self.listing.request().wait()
        while readers := {scope: self.scopes[scope] for scope in wanted & self.scopes.keys()}:
            for read in [reader.request() for reader in readers.values()]:
                await read.wait()
            # A reader that is replaced lets go of those who wait, without having read.
            wanted = {scope for scope, was in readers.items() if self.scopes.get(scope) is not was}

    async def at_everything(self) -> None:
        """Return once the scopes have been listed, and each one read, since this call."""
        await self.listing.request().wait()
        await self.at(self.scopes)
