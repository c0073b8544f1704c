"""What the rules may know about one pane, and a record of which facts that came from."""

from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence, Set
from typing import Any, Generic, NamedTuple, TypeVar

import attrs

from crook.bus import Bus, Status, Table
from crook.bus.facts.herdr import Pane
from crook.bus.inbox import K, V
from crook.bus.table import Lookup

T = TypeVar("T")

FactAddress = tuple[Table[Any, Any], Hashable]


class Loading(NamedTuple, Generic[T]):
    """What an input gives while a fact is expected in a moment, unlike one that cannot be had."""

    so_far: T


@attrs.frozen(eq=False, kw_only=True)
class Input(Generic[T]):
    """One thing about a pane that sources can ask for, read from one table.

    `read` never sees the bus, only a view of `table` that notes each key that it looks up. So
    the projector knows exactly which changes call for a new row. A key with no fact is loading,
    so an observer must publish a fact, even an empty one, for each key that `read` will ask for.
    """

    name: str
    table: Callable[[Bus], Table[Any, Any]]
    read: Callable[["Observation", Lookup[Any, Any]], T | Loading[T]]
    needs: Sequence["Input[Any]"] = ()  # The other inputs that `read` uses.
    holds_row: bool = False  # While it loads, the old row stays for a moment, to avoid a flicker.


def with_needs(inputs: Iterable[Input[Any]]) -> list[Input[Any]]:
    """These inputs and all that they need, each once and after its own needs."""
    found = (each for one in inputs for each in (*with_needs(one.needs), one))
    return list(dict.fromkeys(found))


@attrs.define
class Reads:
    """What a row was computed from."""

    facts: set[FactAddress] = attrs.Factory(set)
    host: bool = False  # If nothing asked for the caller host, the row is the same for all.


@attrs.define  # Each row makes dozens of these, and a frozen one takes far longer to make.
class Observation:
    """The inputs' values for one pane. `seen[REPO]` gives one of them."""

    pane: Pane
    _host: str | None
    _values: Mapping[Input[Any], Any]
    _loading: Set[Input[Any]] = frozenset()
    reads: Reads = attrs.Factory(Reads)
    _declared: Container[Input[Any]] | None = None  # None allows all.

    @property
    def host(self) -> str | None:
        """The caller host. None when the caller has only a loopback name for this machine."""
        self.reads.host = True
        return self._host

    def __getitem__(self, wanted: Input[T]) -> T:
        if wanted not in self._values or not (self._declared is None or wanted in self._declared):
            raise LookupError(f"The input {wanted.name} was not declared, or has crashed.")
        value: T = self._values[wanted]
        return value

    def is_loading(self, wanted: Input[Any]) -> bool:
        """Whether this input, or one that it needs, is still loading."""
        return wanted in self._loading

    def limited_to(self, inputs: Container[Input[Any]]) -> "Observation":
        """The same observation, in which reading any other input is an error."""
        return Observation(self.pane, self._host, self._values, self._loading, self.reads, inputs)


@attrs.define
class NotedLookup(Generic[K, V]):
    """A view of a table that notes each key that is looked up."""

    table: Table[K, V]
    reads: Reads

    def get(self, key: K) -> V | None:
        self.reads.facts.add((self.table, key))
        return self.table.get(key)

    def status_of(self, key: K) -> Status:
        self.reads.facts.add((self.table, key))
        return self.table.status_of(key)
