"""A value for each pane, kept current at the cost of only the panes that changed."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from crook.bus import Bus, Changes, Table
from crook.bus.facts.herdr import Pane

V = TypeVar("V")


class ByPane(Generic[V]):
    """`value_of` may read the pane's own facts in `panes`, `shells` and `agents`."""

    def __init__(self, bus: Bus, value_of: Callable[[Pane], V | None]) -> None:
        self._bus = bus
        self._tables: list[Table[str, Any]] = [bus.panes, bus.shells, bus.agents]
        self._value_of = value_of
        self.values = self._read_all()  # By pane id. A pane whose value is None is left out.

    def update(self, changes: Changes) -> bool:
        """Take in changes to those tables. Returns whether any value is different."""
        if any(changes.status_changed(table) for table in self._tables):
            before, self.values = self.values, self._read_all()
            return before != self.values
        is_different = False
        for pane_id in {key for table in self._tables for key in changes[table]}:
            pane = self._bus.panes.get(pane_id)
            value = self._value_of(pane) if pane else None
            is_different |= value != self.values.get(pane_id)
            if value is None:
                self.values.pop(pane_id, None)
            else:
                self.values[pane_id] = value
        return is_different

    def _read_all(self) -> dict[str, V]:
        found = ((pane.id, self._value_of(pane)) for pane in self._bus.panes.values())
        return {pane_id: value for pane_id, value in found if value is not None}
