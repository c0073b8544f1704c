"""Learning which keys changed."""

from collections.abc import Callable, Collection, Set
from functools import partial
from typing import Any, Self

from crook.bus.flag import Flag
from crook.bus.table import K, Table


class Changes:
    """The keys that changed since the last look, by table."""

    __slots__ = ("_keys",)

    def __init__(self, keys: dict[Table[Any, Any], set[Any]]) -> None:
        self._keys = keys

    def __getitem__(self, table: Table[K, Any]) -> Set[K]:
        return self._keys.get(table, frozenset())

    def __contains__(self, table: Table[Any, Any]) -> bool:
        """True also when only a scope's status changed, which may touch no key."""
        return table in self._keys

    def status_only(self, table: Table[Any, Any]) -> bool:
        return table in self._keys and not self._keys[table]

    def __bool__(self) -> bool:
        return bool(self._keys)


class Subscription:
    """Collects changes while its `with` block is open. Subscribe first, read the state second."""

    def __init__(self, *tables: Table[Any, Any]) -> None:
        self._listeners = {table: partial(self._note, table) for table in tables}
        self._pending: dict[Table[Any, Any], set[Any]] = {}
        self._flag = Flag()

    def __enter__(self) -> Self:
        for table, listener in self._listeners.items():
            table.add_listener(listener)
        return self

    def __exit__(self, *exc_info: object) -> None:
        for table, listener in self._listeners.items():
            table.remove_listener(listener)

    def take(self) -> Changes:
        """What has changed so far, which may be nothing."""
        pending, self._pending = self._pending, {}
        self._flag.clear()
        return Changes(pending)

    async def wait(self) -> None:
        """Return once there is something to take."""
        await self._flag.wait()

    async def next(self) -> Changes:
        await self.wait()
        return self.take()

    def _note(self, table: Table[Any, Any], keys: Collection[Any]) -> None:
        self._pending.setdefault(table, set()).update(keys)
        self._flag.set()


async def wait_until(condition: Callable[[], object], *tables: Table[Any, Any]) -> None:
    """Wait for a condition on these tables. Waiting on a transition would race; this cannot."""
    with Subscription(*tables) as changes:
        while not condition():
            await changes.next()
