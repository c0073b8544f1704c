"""AgentObserver: keeps a watch on each pane in which Herdr lists an agent."""

from collections.abc import Callable, Iterable, Mapping
from typing import NoReturn

import trio

from crook.actors.adapters.agents.channel import Channel
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.adapters.system.terminal_writes import TerminalWrites
from crook.actors.observers.agents.numbers import Numbers
from crook.actors.observers.agents.statuses import Statuses
from crook.actors.observers.agents.watch import AgentWatch, Surroundings, subject_of
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Bus, Status, Subscription, Writer
from crook.bus.facts.agents import Agent

MAX_IN_FLIGHT = 16


class AgentObserver:
    """Publishes what each pane's agent is doing, and answers `bus.look_again_at_agents`.

    It believes the agent's own signals first, then Herdr's status, then the screen. As to whether
    an agent is there at all, it believes the process table over Herdr.
    """

    def __init__(
        self,
        bus: Bus,
        agents: Writer[str, Agent],
        *,
        processes: ProcessTable,
        terminals: TerminalWrites,
        channels: Mapping[str, Channel],
        numbers: Numbers,
        statuses: Statuses,
        someone_is_at_desk: Callable[[str], bool],
    ) -> None:
        self._bus = bus
        self._agents = agents
        self._shared = Surroundings(
            bus=bus,
            agents=agents,
            processes=processes,
            terminals=terminals,
            channels=channels,
            numbers=numbers,
            statuses=statuses,
            someone_is_at_desk=someone_is_at_desk,
            calls=trio.CapacityLimiter(MAX_IN_FLIGHT),
        )
        self._watches: dict[str, AgentWatch] = {}
        self._sessions_seen: set[str] = set()

    async def run(self) -> NoReturn:
        bus, again = self._bus, self._bus.look_again_at_agents
        try:
            with Subscription(bus.panes, bus.sessions, bus.shells, bus.presses) as subscription:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._shared.numbers.keep_saving)
                    nursery.start_soon(self._shared.statuses.keep_saving)
                    nursery.start_soon(self._answer_listings, subscription)
                    tasks = KeyedTasks[str](nursery)
                    self._match({*bus.panes, *map(str, bus.agents.scopes())}, tasks)
                    while True:
                        changes = await subscription.next()
                        changed = {*changes[bus.panes], *changes[bus.shells], *changes[bus.presses]}
                        self._match(changed, tasks)
        finally:
            self._watches.clear()
            again.scopes.clear()
            again.listing.release()
        raise AssertionError("unreachable")

    async def _answer_listings(self, subscription: Subscription) -> NoReturn:
        """Let go of those who wait for the watches to match the panes, once they do."""
        listing = self._bus.look_again_at_agents.listing
        while True:
            await listing.due.wait()
            with listing.round():
                await subscription.caught_up()

    def _match(self, pane_ids: Iterable[str], tasks: KeyedTasks[str]) -> None:
        """Have these panes looked at, by a new watch where the old one is about something else."""
        bus, scopes = self._bus, self._bus.look_again_at_agents.scopes
        for pane_id in pane_ids:
            pane, watch = bus.panes.get(pane_id), self._watches.get(pane_id)
            if pane is None and pane_id in bus.panes:  # Herdr is down.
                if pane_id in bus.agents.scopes():
                    self._agents.mark(pane_id, Status.UNAVAILABLE)
                continue
            if pane and watch and watch.subject == subject_of(pane):
                watch.looks.request()
                continue
            if watch:
                tasks.cancel(pane_id)
                watch.looks.release()
                del self._watches[pane_id], scopes[pane_id]
            if pane is None or pane.listed is None:
                self._agents.drop(pane_id)
                self._shared.numbers.forget(pane_id)
                continue
            self._agents.mark(pane_id, Status.LOADING)
            is_first = pane.session not in self._sessions_seen
            watch = self._watches[pane_id] = AgentWatch(self._shared, pane, predates_crook=is_first)
            scopes[pane_id] = watch.looks
            tasks.start(pane_id, watch.run)
        self._sessions_seen.update(session.name for session in bus.sessions.values())
