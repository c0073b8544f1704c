"""The seam to file change notification."""

from collections.abc import Collection, Set
from typing import Protocol

import attrs

WATCH_DEADLINE = 5.0


class WatchLimit(OSError):
    """The system, or crook's share of it, allows no more watches."""


@attrs.frozen(kw_only=True)
class FileChanges:
    """A batch of paths that may have changed. It says where to look, never what is true."""

    paths: Set[str]  # Entries of watched directories, and watched directories that went away.
    directories: Set[str] = frozenset()  # Those of `paths` that are, or were, directories.
    # Those of `paths` whose writer is likely to go on at once, as far as the watcher can tell.
    unfinished: Set[str] = frozenset()
    overflowed: bool = False  # Changes were lost: anything may have happened.


class FileWatcher(Protocol):
    """Reports changes in a set of directories. No method looks up a path on the event loop."""

    async def watch(self, directories: Collection[str], key: str | None = None) -> Set[str]:
        """Report changes to the entries of these directories, but none further down.

        Returns those that are now watched: the rest are missing, or are no directories. Each watch
        is on the directory that has the name now. If that is deleted or moved, its own path is
        reported and the watch ends. Watching a path again is harmless, and follows the name to its
        present directory.

        `key` is the directory on whose behalf they are watched, as for `in_thread`. Raises
        WatchLimit or DiskTimeout, and then has added none.
        """

    def unwatch(self, directory: str) -> None:
        """Stop watching a directory, if it is watched."""

    async def changes(self) -> FileChanges:
        """Wait for the next batch. One task may wait at a time; cancelling it loses nothing."""

    def close(self) -> None:
        """End every watch."""
