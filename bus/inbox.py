"""Where a table leaves word of its changes for one subscriber.

An inbox holds data and no callback, so a publisher never runs a subscriber's code.
"""

from collections.abc import Hashable, Iterable
from typing import Generic, NamedTuple, TypeVar

from crook.bus.flag import Flag

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

MAX_HISTORY = 4096


class Version(NamedTuple, Generic[K, V]):
    """One key as it stood just after a change."""

    key: K
    fact: V | None  # None if the key is gone or unavailable.
    exists: bool  # True with no fact means unavailable.


class Inbox(Generic[K, V]):
    """The changes to one table that its subscriber has not taken yet."""

    __slots__ = ("history", "keys", "status_changed", "wake")

    def __init__(self, wake: Flag, *, keeps_history: bool) -> None:
        self.wake = wake
        self.keys: set[K] = set()
        self.status_changed = False  # Of keys that have no fact, and so cannot be listed.
        self.history: list[Version[K, V]] | None = [] if keeps_history else None

    def record(self, versions: Iterable[Version[K, V]]) -> None:
        """Add to the history. Past its bound, only each key's latest version is kept."""
        if self.history is not None:
            self.history += versions
            if len(self.history) > MAX_HISTORY:
                self.history = list({version.key: version for version in self.history}.values())
