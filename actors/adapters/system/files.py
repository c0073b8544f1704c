"""The seam to file change notification."""

from collections.abc import Set
from typing import Protocol

import attrs


class WatchLimit(OSError):
    """The system, or crook's share of it, allows no more watches."""


@attrs.frozen(kw_only=True)
class FileChanges:
    """Where to look, never what is true."""

    paths: Set[str]  # Entries of watched directories, and watched directories that went away.
    directories: Set[str] = frozenset()  # Those of `paths` that are, or were, directories.
    overflowed: bool = False  # Changes were lost: anything may have happened.


class FileWatcher(Protocol):
    def watch(self, directory: str) -> None:
        """Report changes to the entries of `directory`, but none further down.

        The watch is on the directory that has this name now. If that is deleted or moved, its own
        path is reported and the watch ends. Watching a path again is harmless, and follows the
        name to its present directory. Raises WatchLimit, or another OSError if it is no directory.
        """

    def unwatch(self, directory: str) -> None:
        """Does nothing if it is not watched."""

    async def changes(self) -> FileChanges:
        """Wait for the next batch. One task may wait at a time; cancelling it loses nothing."""

    def close(self) -> None: ...
