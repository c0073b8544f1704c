"""One table of facts, and the one writer that may change it."""

import enum
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from typing import Generic, Protocol, TypeVar

from crook.bus.inbox import Inbox, K, V, Version

Key_contra = TypeVar("Key_contra", contravariant=True)
Fact_co = TypeVar("Fact_co", covariant=True)


class Status(enum.StrEnum):
    LOADING = "loading"
    LIVE = "live"
    UNAVAILABLE = "unavailable"


class Lookup(Protocol[Key_contra, Fact_co]):
    """The part of a table that answers for one key at a time."""

    def get(self, key: Key_contra) -> Fact_co | None: ...

    def status_of(self, key: Key_contra) -> Status: ...


class Table(Generic[K, V]):
    """Facts under keys, for reading. Each key lies in one scope, which is replaced as a whole.

    A scope that is not live keeps its keys, because "we cannot see it" is not "it is gone".
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.inboxes: set[Inbox[K, V]] = set()  # Subscription adds and removes them.
        self._writer: Writer[K, V] | None = None
        self._facts: dict[K, V] = {}
        self._scope_of: dict[K, Hashable] = {}
        self._status: dict[Hashable, Status] = {}
        self._status_of_unknown = Status.LOADING

    def claim(self) -> "Writer[K, V]":
        """Make the table's writer. A second claim is a mistake in the wiring, and raises."""
        if self._writer is not None:
            raise RuntimeError(f"The table {self.name} already has a writer.")
        self._writer = Writer(self)
        return self._writer

    @property
    def owner(self) -> str:
        """The name of the actor that holds the writer, for display."""
        return self._writer.owner if self._writer else ""

    def get(self, key: K) -> V | None:
        """The fact, if its scope is live."""
        fact = self._facts.get(key)
        if fact is None or self._status[self._scope_of[key]] is not Status.LIVE:
            return None
        return fact

    def items(self) -> Iterator[tuple[K, V]]:
        """Every live fact with its key, in the order in which the keys were first published."""
        for key, fact in self._facts.items():
            if self._status[self._scope_of[key]] is Status.LIVE:
                yield key, fact

    def values(self) -> Iterator[V]:
        """Every live fact."""
        return (fact for _, fact in self.items())

    def status_of(self, key: K) -> Status:
        """The status of the key's scope. A key that has no fact counts as a scope by itself."""
        return self.status_of_scope(self._scope_of.get(key, key))

    def status_of_scope(self, scope: Hashable) -> Status:
        """A scope that nobody has published is loading, or unavailable while the owner is down."""
        return self._status.get(scope, self._status_of_unknown)

    def scopes(self) -> Mapping[Hashable, Status]:
        """Every scope that was published or marked, with its status."""
        return self._status

    def version_of(self, key: K) -> Version[K, V]:
        """The key as it stands now."""
        return Version(key, self.get(key), key in self._facts)

    def __contains__(self, key: K) -> bool:
        """Whether the key is known, live or not. Iteration and `len` count the same keys."""
        return key in self._facts

    def __iter__(self) -> Iterator[K]:
        return iter(self._facts)

    def __len__(self) -> int:
        return len(self._facts)


class Writer(Generic[K, V]):
    """The right to publish to one table. Whoever is handed it owns that table."""

    def __init__(self, table: Table[K, V]) -> None:
        """Use `Table.claim`, which sees to it that there is only one."""
        self.table = table
        self.owner = ""  # The supervisor fills it in.
        self._keys_in: dict[Hashable, set[K]] = {}

    def replace(self, scope: Hashable, facts: Mapping[K, V]) -> None:
        """Make `facts` the whole of `scope`, and the scope live. Takes keys from other scopes."""
        table = self.table
        revived = table._status.get(scope) is not Status.LIVE
        changed = self._keys_in.get(scope, set()) - facts.keys()
        for key in changed:
            del table._facts[key], table._scope_of[key]
        for key, fact in facts.items():
            if table.get(key) != fact:
                changed.add(key)
            if (previous := table._scope_of.get(key, scope)) != scope:
                self._keys_in[previous].discard(key)
            table._facts[key] = fact
            table._scope_of[key] = scope
        self._keys_in[scope] = set(facts)
        table._status[scope] = Status.LIVE
        if changed or revived:
            self._announce(changed, status_changed=not changed)

    def put(self, key: K, fact: V) -> None:
        """Publish a fact that is a scope by itself. `drop(key)` withdraws it."""
        if self.table.get(key) != fact:
            self.replace(key, {key: fact})

    def mark(self, scope: Hashable, status: Status) -> None:
        """Set a scope's status and keep its keys. It need not have any facts yet."""
        if self.table._status.get(scope) is not status:
            self.table._status[scope] = status
            keys = self._keys_in.setdefault(scope, set())
            self._announce(keys, status_changed=not keys)

    def drop(self, scope: Hashable) -> None:
        """Forget a scope and its facts: they are gone."""
        table = self.table
        if table._status.pop(scope, None) is None:
            return
        keys = self._keys_in.pop(scope)
        for key in keys:
            del table._facts[key], table._scope_of[key]
        self._announce(keys, status_changed=not keys)

    def retain(self, scopes: Iterable[Hashable]) -> None:
        """Drop every other scope, such as those that a crashed owner left behind."""
        for scope in self.table._status.keys() - set(scopes):
            self.drop(scope)

    def owner_started(self) -> None:
        """For the supervisor: what has not been published is loading again."""
        if self.table._status_of_unknown is not Status.LOADING:
            self.table._status_of_unknown = Status.LOADING
            self._announce((), status_changed=True)

    def owner_stopped(self) -> None:
        """For the supervisor: everything is unavailable until it is published again."""
        table = self.table
        table._status_of_unknown = Status.UNAVAILABLE
        table._status = dict.fromkeys(table._status, Status.UNAVAILABLE)
        self._announce(table._facts.keys(), status_changed=True)

    def _announce(self, keys: Collection[K], *, status_changed: bool) -> None:
        for inbox in self.table.inboxes:
            inbox.keys.update(keys)
            inbox.status_changed |= status_changed
            if inbox.history is not None:
                inbox.record(map(self.table.version_of, keys))
            inbox.wake.set()
