"""Answers that are worth keeping, within a bound."""

from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

V = TypeVar("V")


class Memo(Generic[V]):
    """Keeps the values that were used last. None is no value."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: dict[Hashable, V] = {}  # The least recently used first.

    def get(self, key: Hashable) -> V | None:
        if (value := self._values.pop(key, None)) is not None:
            self._values[key] = value
        return value

    def put(self, key: Hashable, value: V) -> None:
        self._values.pop(key, None)
        self._values[key] = value
        if len(self._values) > self._size:
            del self._values[next(iter(self._values))]

    async def recall(self, key: Hashable, find: Callable[[], Awaitable[V]]) -> V:
        """The value that was kept, or else the one that `find` gives, which is then kept."""
        if (value := self.get(key)) is None:
            self.put(key, value := await find())
        return value
