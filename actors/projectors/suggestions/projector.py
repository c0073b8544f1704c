"""SuggestionProjector: keeps each pane's row current, for each caller host that is in use."""

import contextlib
import math
from collections import Counter, OrderedDict
from collections.abc import Iterable, Iterator, Set
from typing import NoReturn

import structlog
import trio

from crook.actors.projectors.suggestions.chips import Kind, Row
from crook.actors.projectors.suggestions.observation import Observation, observe
from crook.actors.projectors.suggestions.rules import Verdicts, judge, row_of
from crook.bus import Bus, Changes, Subscription, Table

MAX_UNPINNED_HOSTS = 8
# After `cd` the new directory takes a moment to read. A row that emptied meanwhile would flicker.
HOLD = 0.25

Rows = Table[str, Row]

log = structlog.get_logger()


class SuggestionProjector:
    def __init__(self, bus: Bus, disabled: Set[Kind] = frozenset()) -> None:
        self._bus = bus
        self._disabled = disabled
        self._shared: dict[str, Row] = {}  # For no caller host, and for any if there is no server.
        self._rows: OrderedDict[str | None, Rows] = OrderedDict()  # Least recently used first.
        self._pins: Counter[str | None] = Counter()
        self._directory_of: dict[str, str] = {}
        self._panes_in: dict[str, set[str]] = {}
        self._held_until: dict[str, float] = {}
        self._signalled_at: dict[str | None, float] = {}
        self._changes: Subscription | None = None
        self._waiting = trio.CancelScope()

    def rows(self, host: str | None) -> Rows:
        """Current as of this call. The table stays current only while it is `pinned`."""
        self._catch_up()
        if host in self._rows:
            self._rows.move_to_end(host)
            return self._rows[host]
        unpinned = [other for other in self._rows if other not in self._pins]
        for other in unpinned[: max(0, len(unpinned) + 1 - MAX_UNPINNED_HOSTS)]:
            del self._rows[other]
        rows = self._rows[host] = Table(f"rows for {host}", owner="SuggestionProjector")
        for pane_id in self._shared:
            rows.put(pane_id, self._row_for(pane_id, host))
        return rows

    @contextlib.contextmanager
    def pinned(self, host: str | None) -> Iterator[Rows]:
        rows = self.rows(host)
        self._pins[host] += 1
        try:
            yield rows
        finally:
            self._pins[host] -= 1
            if not self._pins[host]:
                del self._pins[host]

    def judge(self, seen: Observation) -> Verdicts:
        return judge(seen, self._disabled)

    async def run(self) -> NoReturn:
        bus = self._bus
        self._catch_up()
        try:
            with Subscription(bus.panes, bus.shells, bus.servers, bus.repos, bus.routes) as changes:
                self._changes = changes
                while True:
                    deadline = min(filter(_is_ahead, self._held_until.values()), default=math.inf)
                    with trio.move_on_at(deadline) as self._waiting:
                        await changes.wait()
                    self._catch_up()
                    if self._waiting.cancelled_caught:
                        self._project(list(self._held_until))
        finally:
            self._changes = None

    def _catch_up(self) -> None:
        if self._changes is None:  # Not running, so nothing is known about what changed.
            self._project({*self._bus.panes, *self._shared})
        elif changes := self._changes.take():
            signalled = self._bus.signalled_at
            self._signalled_at = {
                d: signalled[d] for d in changes[self._bus.repos] if d in signalled
            }
            self._project(self._affected(changes))
            self._signalled_at = {}

    def _affected(self, changes: Changes) -> Iterable[str]:
        bus = self._bus
        if changes.status_only(bus.repos) or changes.status_only(bus.routes):
            return {*bus.panes, *self._shared}  # An owner stopped, with nothing published.
        return {
            *changes[bus.panes],
            *changes[bus.shells],
            *changes[bus.servers],
            *(key.pane for key in changes[bus.routes]),
            *(pane for place in changes[bus.repos] for pane in self._panes_in.get(place, ())),
        }

    def _project(self, pane_ids: Iterable[str]) -> None:
        for pane_id in pane_ids:
            pane = self._bus.panes.get(pane_id)
            seen = observe(self._bus, pane, None) if pane else None
            self._index(pane_id, seen.directory if seen else None)
            if self._is_held(pane_id, seen):
                continue
            if pane_id not in self._bus.panes:
                self._shared.pop(pane_id, None)
                for rows in self._rows.values():
                    rows.drop(pane_id)
                continue
            self._shared[pane_id] = self._compute(seen)
            for host, rows in self._rows.items():
                rows.put(pane_id, self._row_for(pane_id, host))

    def _row_for(self, pane_id: str, host: str | None) -> Row:
        pane, servers = self._bus.panes.get(pane_id), self._bus.servers.get(pane_id)
        if host is not None and pane and servers and servers.servers:
            return self._compute(observe(self._bus, pane, host))
        return self._shared[pane_id]

    def _compute(self, seen: Observation | None) -> Row:
        """A pane whose session is down has an empty row."""
        if seen is None:
            return Row(since=trio.current_time())
        self._bus.counts["rows_computed"] += 1
        try:
            row = row_of(self.judge(seen))
            row.since = self._signalled_at.get(seen.directory, trio.current_time())
            return row
        except Exception:
            log.exception("a rule crashed", pane=seen.pane.id)
            return Row(since=trio.current_time())

    def _is_held(self, pane_id: str, seen: Observation | None) -> bool:
        if not (seen and seen.place_is_loading and self._shared.get(pane_id, Row()).chips):
            self._held_until.pop(pane_id, None)
            return False
        if pane_id not in self._held_until:
            self._held_until[pane_id] = trio.current_time() + HOLD
            self._waiting.deadline = min(self._waiting.deadline, self._held_until[pane_id])
        return _is_ahead(self._held_until[pane_id])

    def _index(self, pane_id: str, directory: str | None) -> None:
        if (before := self._directory_of.pop(pane_id, None)) is not None:
            self._panes_in[before].remove(pane_id)
            if not self._panes_in[before]:
                del self._panes_in[before]
        if directory is not None:
            self._directory_of[pane_id] = directory
            self._panes_in.setdefault(directory, set()).add(pane_id)


def _is_ahead(moment: float) -> bool:
    return moment > trio.current_time()
