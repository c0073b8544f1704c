"""SuggestionProjector: keeps each pane's row current, for each caller host that is in demand."""

import math
from collections import defaultdict
from typing import NoReturn

import attrs
import structlog
import trio

from crook.actors.projectors.suggestions.observation import FactAddress, Reads
from crook.actors.projectors.suggestions.rules import RuleSet, top_suggestions
from crook.actors.support.metrics import Metrics
from crook.bus import Bus, Changes, Subscription, Writer
from crook.bus.facts.herdr import Pane
from crook.bus.facts.rows import Row, RowKey

# After `cd` the new directory takes a moment to read. A row that emptied meanwhile would flicker.
HOLD = 0.25

log = structlog.get_logger()


class SuggestionProjector:
    """Runs the rules for a pane again whenever a fact that they read last time changes."""

    def __init__(
        self, bus: Bus, rows: Writer[RowKey, Row], rules: RuleSet, metrics: Metrics
    ) -> None:
        self._bus = bus
        self._rows = rows
        self._rules = rules
        self._metrics = metrics
        self._tables = rules.tables(bus)
        self._reads: dict[str, Reads] = {}  # By pane.
        self._readers: dict[FactAddress, set[str]] = {}  # The same, the other way round.
        self._hosts: dict[str | None, set[str]] = {}  # In demand, by pane. None is every pane.
        self._held_until: dict[str, float] = {}

    async def run(self) -> NoReturn:
        bus = self._bus
        self._held_until.clear()
        with bus.projecting(Subscription(bus.panes, bus.demand, *self._tables)) as subscription:
            self._hosts = self._hosts_in_demand()
            due = dict.fromkeys({*bus.panes, *self._reads}, trio.current_time())
            while True:
                for pane_id, since in due.items():
                    self._project(pane_id, since)
                with trio.move_on_at(min(self._held_until.values(), default=math.inf)):
                    await subscription.wait()
                due = self._affected(subscription.take())

    def _affected(self, changes: Changes) -> dict[str, float]:
        """The panes whose rows may be stale, each with when the cause was first heard of."""
        bus, now = self._bus, trio.current_time()
        stale = {*changes[bus.panes], *(p for p, end in self._held_until.items() if end <= now)}
        if any(map(changes.status_changed, self._tables)):
            stale.update(self._reads)
        if bus.demand in changes and (hosts := self._hosts_in_demand()) != self._hosts:
            self._hosts = hosts
            stale.update(pane_id for pane_id, reads in self._reads.items() if reads.host)
        due = dict.fromkeys(stale, now)
        for table in self._tables:
            for key in changes[table]:
                since = self._metrics.take_signal(table.name, key)
                for pane_id in self._readers.get((table, key), ()):
                    due[pane_id] = min(since, due.get(pane_id, since))
        return due

    def _hosts_in_demand(self) -> dict[str | None, set[str]]:
        hosts = defaultdict(set)
        for interest in self._bus.demand:
            if interest.host is not None:
                hosts[interest.pane].add(interest.host)
        return dict(hosts)

    def _hosts_of(self, pane_id: str) -> set[str]:
        return self._hosts.get(pane_id, set()) | self._hosts.get(None, set())

    def _project(self, pane_id: str, since: float) -> None:
        if pane_id not in self._bus.panes:
            self._index(pane_id, None)
            self._held_until.pop(pane_id, None)
            self._metrics.forget_row(pane_id)
            return self._rows.drop(pane_id)

        pane, reads, shared = self._bus.panes.get(pane_id), Reads(), RowKey(pane_id)
        row, asks_for_hold = self._compute(pane, None, reads)
        rows = {shared: row}
        if reads.host:
            for host in self._hosts_of(pane_id):
                rows[RowKey(pane_id, host)] = self._compute(pane, host, reads)[0]
        if self._is_held(pane_id, asks_for_hold):
            rows = self._as_they_were(pane_id, rows)
        self._index(pane_id, reads)
        if any(self._rows.table.get(key) != row for key, row in rows.items()):
            self._metrics.note_row(pane_id, since)
        self._rows.replace(pane_id, rows)

    def _compute(self, pane: Pane | None, host: str | None, reads: Reads) -> tuple[Row, bool]:
        """The row, and whether an input that holds the old row is loading."""
        if pane is None:  # Its session is down.
            return Row(), False
        self._metrics.counts["rows_computed"] += 1
        try:
            seen = self._rules.observe(self._bus, pane, host, reads)
            suggestions = top_suggestions(self._rules.judge(seen))
        except Exception:
            self._metrics.counts["caught_crashes"] += 1
            log.exception("a rule crashed", pane=pane.id)
            return Row(), False
        loading = list(filter(seen.is_loading, self._rules.inputs))
        return Row(suggestions, loading=bool(loading)), any(one.holds_row for one in loading)

    def _is_held(self, pane_id: str, asks_for_hold: bool) -> bool:
        """Start, continue or end the hold on a pane's row. One spell of loading gets one hold."""
        now, old = trio.current_time(), self._rows.table.get(RowKey(pane_id))
        if not asks_for_hold or old is None or not old.suggestions:
            self._held_until.pop(pane_id, None)
            return False
        if self._held_until.setdefault(pane_id, now + HOLD) <= now:
            self._held_until[pane_id] = math.inf  # Spent, until the loading ends.
        return self._held_until[pane_id] < math.inf

    def _as_they_were(self, pane_id: str, new: dict[RowKey, Row]) -> dict[RowKey, Row]:
        """The published rows, marked as loading. A host that has none yet gets its new one."""
        keys = (RowKey(pane_id, host) for host in (None, *self._hosts_of(pane_id)))
        old = {key: row for key in keys if (row := self._rows.table.get(key))}
        return {key: attrs.evolve(row, loading=True) for key, row in (new | old).items()}

    def _index(self, pane_id: str, reads: Reads | None) -> None:
        """Record what the pane's rows were computed from. None forgets the pane."""
        for address in self._reads.pop(pane_id, Reads()).facts:
            self._readers[address].remove(pane_id)
            if not self._readers[address]:
                del self._readers[address]
        if reads is not None:
            self._reads[pane_id] = reads
            for address in reads.facts:
                self._readers.setdefault(address, set()).add(pane_id)
