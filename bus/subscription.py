"""Learning which keys changed."""

from collections.abc import Callable, Sequence, Set
from typing import Any, Self

import trio

from crook.bus.flag import Flag
from crook.bus.inbox import Inbox, K, V, Version
from crook.bus.table import Table


class Changes:
    """What changed since the last look, by table."""

    __slots__ = ("_inboxes",)

    def __init__(self, inboxes: dict[Table[Any, Any], Inbox[Any, Any]]) -> None:
        self._inboxes = inboxes

    def __getitem__(self, table: Table[K, Any]) -> Set[K]:
        """The keys that changed."""
        return inbox.keys if (inbox := self._inboxes.get(table)) else frozenset()

    def __contains__(self, table: Table[Any, Any]) -> bool:
        """Whether a key or a status changed."""
        return table in self._inboxes

    def __bool__(self) -> bool:
        return bool(self._inboxes)

    def status_changed(self, table: Table[Any, Any]) -> bool:
        """Whether keys that have no fact, and so are not listed, may have another status now."""
        return table in self._inboxes and self._inboxes[table].status_changed

    def history(self, table: Table[K, V]) -> Sequence[Version[K, V]]:
        """Each version in order, for a table that was subscribed to with `history_of`."""
        return (inbox.history if (inbox := self._inboxes.get(table)) else None) or ()


class Subscription:
    """Collects changes while its `with` block is open. Subscribe first, read the state second.

    Most subscribers need only the latest state. One that must see brief values too names those
    tables in `history_of`. Each history then starts with every key as it stands.
    """

    def __init__(
        self, *tables: Table[Any, Any], history_of: Sequence[Table[Any, Any]] = ()
    ) -> None:
        self._wake = Flag()
        self._taken: trio.Event | None = None
        self._history_of = history_of
        self._inboxes = {table: self._new_inbox(table) for table in (*tables, *history_of)}

    def __enter__(self) -> Self:
        for table, inbox in self._inboxes.items():
            table.inboxes.add(inbox)
            if table in self._history_of:
                inbox.keys.update(table)
                inbox.record(map(table.version_of, table))
                self._wake.set()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.take()
        for table, inbox in self._inboxes.items():
            table.inboxes.remove(inbox)

    def take(self) -> Changes:
        """What has changed so far, which may be nothing."""
        taken = {t: box for t, box in self._inboxes.items() if box.keys or box.status_changed}
        for table, inbox in taken.items():
            self._inboxes[table] = self._new_inbox(table)
            table.inboxes.remove(inbox)
            table.inboxes.add(self._inboxes[table])
        self._wake.clear()
        if self._taken is not None:
            self._taken.set()
            self._taken = None
        return Changes(taken)

    async def wait(self) -> None:
        """Return once there is something to take."""
        await self._wake.wait()

    async def next(self) -> Changes:
        """Wait for changes, and take them."""
        await self.wait()
        return self.take()

    async def caught_up(self) -> None:
        """For other tasks: return once the subscriber has taken what is waiting for it now."""
        if self._wake.is_set():
            if self._taken is None:
                self._taken = trio.Event()
            await self._taken.wait()

    def _new_inbox(self, table: Table[Any, Any]) -> Inbox[Any, Any]:
        return Inbox(self._wake, keeps_history=table in self._history_of)


async def wait_until(condition: Callable[[], object], *tables: Table[Any, Any]) -> None:
    """Wait for a condition on these tables. Waiting on a transition would race; this cannot."""
    with Subscription(*tables) as changes:
        while not condition():
            await changes.next()
