"""One table of facts."""

import enum
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Status(enum.StrEnum):
    LOADING = "loading"
    LIVE = "live"
    UNAVAILABLE = "unavailable"


class Table(Generic[K, V]):
    """Facts under keys. Each key lies in one scope, which its owner replaces as a whole.

    A scope that is not live keeps its keys, because "we cannot see it" is not "it is gone".
    """

    def __init__(self, name: str, *, owner: str) -> None:
        self.name = name
        self.owner = owner
        self._facts: dict[K, V] = {}
        self._scope_of: dict[K, Hashable] = {}
        self._keys_in: dict[Hashable, set[K]] = {}
        self._status: dict[Hashable, Status] = {}
        self._status_of_unknown = Status.LOADING
        self._listeners: dict[Callable[[Collection[K]], None], None] = {}

    # Reading

    def get(self, key: K) -> V | None:
        """The fact, if its scope is live."""
        fact = self._facts.get(key)
        if fact is None or self._status[self._scope_of[key]] is not Status.LIVE:
            return None
        return fact

    def items(self) -> Iterator[tuple[K, V]]:
        """Every live fact."""
        for key, fact in self._facts.items():
            if self._status[self._scope_of[key]] is Status.LIVE:
                yield key, fact

    def values(self) -> Iterator[V]:
        return (fact for _, fact in self.items())

    def status_of(self, key: K) -> Status:
        """A key that nobody has published is loading, or unavailable while the owner is down."""
        if key not in self._facts:
            return self._status_of_unknown
        return self._status[self._scope_of[key]]

    def status_of_scope(self, scope: Hashable) -> Status:
        return self._status.get(scope, self._status_of_unknown)

    def scopes(self) -> Mapping[Hashable, Status]:
        return self._status

    def __contains__(self, key: K) -> bool:
        """Whether the key is known, live or not. Iteration and `len` count the same keys."""
        return key in self._facts

    def __iter__(self) -> Iterator[K]:
        return iter(self._facts)

    def __len__(self) -> int:
        return len(self._facts)

    # Publishing: for the owner only.

    def replace(self, scope: Hashable, facts: Mapping[K, V]) -> None:
        """Make `facts` the whole of `scope`, and the scope live. Takes keys from other scopes."""
        revived = self._status.get(scope) is not Status.LIVE
        changed = self._keys_in.get(scope, set()) - facts.keys()
        for key in changed:
            del self._facts[key], self._scope_of[key]
        for key, fact in facts.items():
            if self.get(key) != fact:
                changed.add(key)
            if (previous := self._scope_of.get(key, scope)) != scope:
                self._keys_in[previous].discard(key)
            self._facts[key] = fact
            self._scope_of[key] = scope
        self._keys_in[scope] = set(facts)
        self._status[scope] = Status.LIVE
        if changed or revived:
            self._announce(changed)

    def put(self, key: K, fact: V) -> None:
        """Publish a fact that is a scope by itself. `drop(key)` withdraws it."""
        if self.get(key) != fact:
            self.replace(key, {key: fact})

    def mark(self, scope: Hashable, status: Status) -> None:
        if self._status.get(scope) is not status:
            self._status[scope] = status
            self._announce(self._keys_in.setdefault(scope, set()))

    def drop(self, scope: Hashable) -> None:
        """Forget a scope and its facts: they are gone."""
        if self._status.pop(scope, None) is None:
            return
        keys = self._keys_in.pop(scope)
        for key in keys:
            del self._facts[key], self._scope_of[key]
        self._announce(keys)

    def retain(self, scopes: Iterable[Hashable]) -> None:
        """Drop every other scope, such as those that a crashed owner left behind."""
        for scope in self._status.keys() - set(scopes):
            self.drop(scope)

    # For the supervisor and for subscriptions.

    def owner_started(self) -> None:
        self._status_of_unknown = Status.LOADING

    def owner_stopped(self) -> None:
        self._status_of_unknown = Status.UNAVAILABLE
        self._status = dict.fromkeys(self._status, Status.UNAVAILABLE)
        self._announce(self._facts.keys())

    def add_listener(self, listener: Callable[[Collection[K]], None]) -> None:
        self._listeners[listener] = None

    def remove_listener(self, listener: Callable[[Collection[K]], None]) -> None:
        del self._listeners[listener]

    def _announce(self, keys: Collection[K]) -> None:
        for listener in self._listeners:
            listener(keys)
