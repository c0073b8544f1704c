"""Shares one FileWatcher between many parties, whose directories may overlap."""

import contextlib
import os
from collections.abc import Callable, Collection, Iterator, Set
from typing import NoReturn

from crook.actors.adapters.system.files import FileWatcher


class WatchSet:
    """One party's directories."""

    def __init__(
        self, hub: "Watches", on_change: Callable[[str, bool], None], on_loss: Callable[[], None]
    ) -> None:
        self._hub = hub
        self.on_change = on_change  # Given a path, and whether it is or was a directory.
        self.on_loss = on_loss
        self.directories: set[str] = set()

    async def add(self, directories: Collection[str], key: str | None = None) -> Set[str]:
        """Watch these too, and return those that exist. Raises WatchLimit or DiskTimeout.

        `key` is the directory on whose behalf they are watched, as for `in_thread`.
        """
        watched = await self._hub.watcher.watch(directories, key) if directories else set()
        for directory in directories:
            if directory in watched:
                self.directories.add(directory)
                self._hub.parties.setdefault(directory, set()).add(self)
            else:
                self.discard(directory)
        return watched

    async def replace(self, directories: Collection[str], key: str | None = None) -> None:
        """Watch these and no others. Raises as `add` does."""
        self.retain(await self.add(directories, key))

    def discard(self, directory: str) -> None:
        """Leave a directory. Its watch ends when the last party does."""
        if directory in self.directories:
            self.directories.remove(directory)
            parties = self._hub.parties[directory]
            parties.remove(self)
            if not parties:
                del self._hub.parties[directory]
                self._hub.watcher.unwatch(directory)

    def retain(self, directories: Set[str]) -> None:
        """Leave every other directory."""
        for directory in self.directories - directories:
            self.discard(directory)

    def clear(self) -> None:
        self.retain(frozenset())


class Watches:
    """Hands each change to the parties that watch its directory."""

    def __init__(self, watcher: FileWatcher) -> None:
        self.watcher = watcher
        self.parties: dict[str, set[WatchSet]] = {}
        self.unfinished: Set[str] = frozenset()  # Of the batch that is being handed out.

    @contextlib.contextmanager
    def join(
        self, on_change: Callable[[str, bool], None], on_loss: Callable[[], None]
    ) -> Iterator[WatchSet]:
        """Make a party, whose watches end with the block.

        `on_loss` is called when changes were lost. The callbacks only take note: they must not
        add or discard watches.
        """
        party = WatchSet(self, on_change, on_loss)
        try:
            yield party
        finally:
            party.clear()

    async def dispatch(self) -> NoReturn:
        """Call the parties' callbacks as changes arrive."""
        while True:
            changes = await self.watcher.changes()
            self.unfinished = changes.unfinished
            if changes.overflowed:
                for party in set().union(*self.parties.values()):
                    party.on_loss()
            for path in changes.paths:
                is_directory = path in changes.directories
                for directory in (os.path.dirname(path), path):
                    for party in self.parties.get(directory, ()):
                        party.on_change(path, is_directory)
