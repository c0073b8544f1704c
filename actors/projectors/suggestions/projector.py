"""SuggestionProjector: keeps each pane's row current, for each caller host that is in demand."""

from collections import defaultdict
from typing import NoReturn

import trio

from crook.actors.projectors.suggestions.loading import LoadingTimes
from crook.actors.projectors.suggestions.observation import FactAddress, Reads
from crook.actors.projectors.suggestions.rules import RuleSet, row_from
from crook.actors.support.metrics import Metrics
from crook.bus import Bus, Changes, Subscription, Writer
from crook.bus.facts.herdr import Pane
from crook.bus.facts.rows import Row, RowKey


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
        self._holding = {one.name for one in rules.inputs if one.holds_row}
        self._reads: dict[str, Reads] = {}  # By pane.
        self._readers: dict[FactAddress, set[str]] = {}  # The same, the other way round.
        self._hosts: dict[str | None, set[str]] = {}  # In demand, by pane. None is every pane.
        self._loading = LoadingTimes(metrics)

    async def run(self) -> NoReturn:
        bus = self._bus
        with bus.projecting(Subscription(bus.panes, bus.demand, *self._tables)) as subscription:
            self._hosts = self._hosts_in_demand()
            due = dict.fromkeys({*bus.panes, *self._reads}, trio.current_time())
            while True:
                for pane_id, since in due.items():
                    self._project(pane_id, since)
                with trio.move_on_at(self._loading.next_look()):
                    await subscription.wait()
                due = self._affected(subscription.take())

    def _affected(self, changes: Changes) -> dict[str, float]:
        """The panes whose rows may be stale, each with when the cause was first heard of."""
        bus, now = self._bus, trio.current_time()
        stale = {*changes[bus.panes], *self._loading.due()}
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
        """Publish a pane's rows, or withdraw them if it is gone."""
        if pane_id not in self._bus.panes:
            self._index(pane_id, None)
            self._loading.update(pane_id, set(), set())
            self._metrics.forget_row(pane_id)
            return self._rows.drop(pane_id)

        pane, reads = self._bus.panes.get(pane_id), Reads()
        by_host = self._judge(pane, reads)
        loading = {name for row in by_host.values() for name in row.loading}
        awaited, held = self._loading.update(pane_id, loading, loading & self._holding)
        for host, old in self._published(pane_id).items() if held else ():
            by_host[host] = Row(old.offered, by_host.get(host, by_host[None]).loading)
        rows = {
            RowKey(pane_id, host): Row(row.offered, row.loading & awaited)
            for host, row in by_host.items()
        }
        self._index(pane_id, reads)
        if any(self._rows.table.get(key) != row for key, row in rows.items()):
            self._metrics.note_row(pane_id, since)
        self._rows.replace(pane_id, rows)

    def _judge(self, pane: Pane | None, reads: Reads) -> dict[str | None, Row]:
        """The pane's row for no caller host and, if its rules ask for that, for each in demand."""
        if pane is None:  # Its session is down.
            return {None: Row()}
        rows: dict[str | None, Row] = {}
        for host in (None, *self._hosts_of(pane.id)):
            self._metrics.counts["rows_computed"] += 1
            seen = self._rules.observe(self._bus, pane, host, reads)
            loading = frozenset(one.name for one in self._rules.inputs if seen.is_loading(one))
            rows[host] = row_from(self._rules.judge(seen), loading)
            if not reads.host:
                break
        return rows

    def _published(self, pane_id: str) -> dict[str | None, Row]:
        """The rows that a hold keeps: those of the hosts in demand, if the pane has any chip."""
        found = (
            (h, self._rows.table.get(RowKey(pane_id, h))) for h in (None, *self._hosts_of(pane_id))
        )
        rows = {host: row for host, row in found if row}
        return rows if rows.get(None, Row()).offered else {}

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
