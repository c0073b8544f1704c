"""What a read waits for, so that its first answer is already the right one."""

from collections.abc import Collection

import trio

from crook.actors.projectors.suggestions.observation import observe
from crook.bus import Bus, Status, wait_until
from crook.bus.demand import DemandTracker
from crook.bus.facts.demand import Interest
from crook.bus.ticker import Ticker

LOADING_WAIT = 1.0


class Freshness:
    def __init__(self, bus: Bus, ticker: Ticker, demand: DemandTracker) -> None:
        self._bus = bus
        self._ticker = ticker
        self._demand = demand

    async def prepare(self, pane_ids: Collection[str] | None, host: str | None) -> None:
        """Note the demand for these panes, or for all, and wait for what is still loading."""
        bus = self._bus
        is_fresh = self._ticker.is_fresh()
        for pane_id in (None,) if pane_ids is None else pane_ids:
            self._demand.note_read(Interest(pane_id, host))

        def loaded() -> bool:
            sessions = bus.sessions.scopes().values()  # Empty until Herdr has been looked for.
            if pane_ids is None and (not sessions or Status.LOADING in sessions):
                return False
            panes = bus.panes.values() if pane_ids is None else map(bus.panes.get, pane_ids)
            observations = (observe(bus, pane, host) for pane in panes if pane)
            return not any(
                seen.place_is_loading or seen.servers_are_loading for seen in observations
            )

        if is_fresh and loaded():
            return
        with trio.move_on_after(LOADING_WAIT):
            if not is_fresh:
                await self._ticker.sample_now()
            tables = (bus.sessions, bus.panes, bus.shells, bus.servers, bus.repos, bus.routes)
            await wait_until(loaded, *tables)
