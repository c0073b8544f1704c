"""The one call with which a request asks for fresh facts."""

from collections.abc import Collection, Set
from typing import Any

import attrs
import trio

from crook.actors.adapters.herdr import ids
from crook.actors.projectors.suggestions.inputs import DIRECTORY
from crook.actors.projectors.suggestions.observation import Input
from crook.bus import Bus, Status, Subscription
from crook.bus.demand import DemandTracker
from crook.bus.facts.demand import Interest
from crook.bus.facts.herdr import Pane
from crook.bus.facts.rows import RowKey
from crook.bus.ticker import Ticker

HERDR_WAIT = 1.0
SAMPLE_WAIT = 3.0
LOADING_WAIT = 1.0
BACKLOG = 20  # Rows that are loading, as just after the start.


@attrs.frozen
class Freshness:
    """Waits, on behalf of a request, for the observers and the projectors."""

    _bus: Bus
    _ticker: Ticker
    _demand: DemandTracker
    _row_inputs: Collection[Input[Any]]  # Those of the sources that are turned on.

    async def ensure(
        self,
        pane_ids: Collection[str] | None = None,
        host: str | None = None,
        *,
        needs: Collection[Input[Any]] | None = None,
        new_snapshot: bool = False,
        new_sample: bool = False,
        will_follow: bool = False,
    ) -> None:
        """Wait until the facts and rows of these panes, or of all, are fit to answer with.

        It notes the demand, looks for any named pane that is not known yet, and waits for what
        is loading. Each wait has a deadline, past which the caller answers with what there is.

        It waits for all that the rows need, or else for the inputs in `needs` alone.
        A `host` asks for that caller's routes too, which may open relays. `new_snapshot` reads
        Herdr again, for the fields that it sends no event for, such as a label. `new_sample`
        reads shells and ports again, for a caller that acts on where a pane is at this moment.
        A caller that `will_follow` the rows does not wait for a backlog: it gets each as it comes.
        """
        bus, sampling_is_quick = self._bus, self._ticker.is_fresh()
        interests = [Interest(pane, host) for pane in ((None,) if pane_ids is None else pane_ids)]
        for interest in interests:
            self._demand.note_read(interest)
        unknown = {ids.split(pane)[0] for pane in pane_ids or () if pane not in bus.panes}
        if new_snapshot or unknown:
            with trio.move_on_after(HERDR_WAIT):
                herdr = bus.look_again_at_herdr
                await (herdr.at_everything() if new_snapshot else herdr.at(unknown))
        if new_sample or not sampling_is_quick:
            with trio.move_on_after(SAMPLE_WAIT if new_sample else LOADING_WAIT):
                await self._ticker.sample_now()
        awaited = {one.name for one in (self._row_inputs if needs is None else needs)}
        await bus.projected()
        if not self._is_loading(pane_ids, host, awaited):
            return
        if will_follow and sum(bool(row.loading) for row in bus.rows.values()) > BACKLOG:
            return
        with (
            trio.move_on_after(LOADING_WAIT),
            self._demand.watching(interests),  # So that other callers cannot push this host out.
            Subscription(bus.sessions, bus.rows) as changes,
        ):
            while self._is_loading(pane_ids, host, awaited):
                await changes.next()
                await bus.projected()

    async def directory_of(self, pane: Pane) -> str | None:
        """Where the pane, or its agent, works at this moment. None if that cannot be known."""
        await self.ensure([pane.id], needs=[DIRECTORY], new_sample=True)
        return self._bus.directory_of(pane)

    def _is_loading(
        self, pane_ids: Collection[str] | None, host: str | None, awaited: Set[str]
    ) -> bool:
        """Whether any of these rows waits for one of these inputs, or for the projector itself."""
        bus = self._bus
        if pane_ids is None:
            sessions = bus.sessions.scopes().values()  # Empty until Herdr has been looked for.
            if not sessions or Status.LOADING in sessions:
                return True
        known = bus.panes if pane_ids is None else filter(bus.panes.__contains__, pane_ids)
        rows = (bus.rows.get(RowKey(pane, host)) or bus.rows.get(RowKey(pane)) for pane in known)
        return any(row is None or not awaited.isdisjoint(row.loading) for row in rows)
