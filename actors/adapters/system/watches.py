"""Shares one FileWatcher between many parties, whose directories may overlap."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Set
from typing import NoReturn

from crook.actors.adapters.system.files import FileWatcher, WatchLimit


class WatchSet:
    """One party's directories."""

    def __init__(
        self, hub: "Watches", on_change: Callable[[str, bool], None], on_loss: Callable[[], None]
    ) -> None:
        self._hub = hub
        self.on_change = on_change  # Given a path, and whether it is or was a directory.
        self.on_loss = on_loss
        self.directories: set[str] = set()

    def add(self, directory: str) -> bool:
        """False if there is no such directory to watch. Raises WatchLimit."""
        try:
            self._hub.watcher.watch(directory)
        except OSError as error:
            self.discard(directory)
            if isinstance(error, WatchLimit):
                raise
            return False
        self.directories.add(directory)
        self._hub.parties.setdefault(directory, set()).add(self)
        return True

    def discard(self, directory: str) -> None:
        if directory in self.directories:
            self.directories.remove(directory)
            parties = self._hub.parties[directory]
            parties.remove(self)
            if not parties:
                del self._hub.parties[directory]
                self._hub.watcher.unwatch(directory)

    def retain(self, directories: Set[str]) -> None:
        for directory in self.directories - directories:
            self.discard(directory)

    def replace(self, directories: Iterable[str]) -> None:
        self.retain({directory for directory in directories if self.add(directory)})

    def clear(self) -> None:
        self.retain(frozenset())


class Watches:
    def __init__(self, watcher: FileWatcher) -> None:
        self.watcher = watcher
        self.parties: dict[str, set[WatchSet]] = {}

    @contextlib.contextmanager
    def join(
        self, on_change: Callable[[str, bool], None], on_loss: Callable[[], None]
    ) -> Iterator[WatchSet]:
        """The callbacks only take note. They must not add or discard watches."""
        party = WatchSet(self, on_change, on_loss)
        try:
            yield party
        finally:
            party.clear()

    async def dispatch(self) -> NoReturn:
        while True:
            changes = await self.watcher.changes()
            if changes.overflowed:
                for party in set().union(*self.parties.values()):
                    party.on_loss()
            for path in changes.paths:
                is_directory = path in changes.directories
                for directory in (os.path.dirname(path), path):
                    for party in self.parties.get(directory, ()):
                        party.on_change(path, is_directory)
