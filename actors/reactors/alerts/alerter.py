"""Alerter: one alert when an agent becomes blocked or done, and one dismissal when it moves on."""

import contextlib
import os
from collections.abc import Awaitable, Callable
from typing import NoReturn

import attrs
import trio

from crook.actors.adapters.herdr.client import HerdrError
from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.courier import Courier
from crook.actors.services.control.state import AgentState
from crook.actors.support.errors import UnknownPane
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Bus, Subscription
from crook.bus.facts.herdr import ListedAgent, Pane

ALERTING = ("blocked", "done")
READ_DEADLINE = 2.0


class Alerter:
    """Follows agents' statuses, and has the courier deliver their alerts and dismissals.

    What it knows is kept across a crash, so no alert repeats.
    """

    def __init__(
        self,
        bus: Bus,
        courier: Courier,
        blank: Notice,
        read_state: Callable[[str], Awaitable[AgentState]],
    ) -> None:
        """`blank` is a notice that names only this machine."""
        self._bus = bus
        self._courier = courier
        self._blank = blank
        self._read_state = read_state
        self._sessions: set[str] = set()
        self._waiting: dict[str, tuple[str, int]] = {}  # By pane: its status and seq.
        self._announced: set[str] = set()

    async def run(self) -> NoReturn:
        panes = self._bus.panes
        with Subscription(panes, self._bus.sessions) as changes:
            async with trio.open_nursery() as nursery:
                # One task a pane, so that an alert being retried cannot follow its dismissal.
                sending = KeyedTasks[str](nursery)
                changed = {*panes, *self._waiting}
                while True:
                    for pane_id in changed:
                        self._consider(pane_id, sending)
                    self._sessions |= {session.name for session in self._bus.sessions.values()}
                    changed = set((await changes.next())[panes])
        raise AssertionError("unreachable")

    def _consider(self, pane_id: str, sending: KeyedTasks[str]) -> None:
        """Send an alert or a dismissal, if the pane's change calls for one."""
        pane = self._bus.panes.get(pane_id)
        if pane is None and pane_id in self._bus.panes:  # Herdr is down, so nothing is known.
            return
        agent = pane.listed if pane and pane.listed and pane.listed.status in ALERTING else None
        state = agent and (agent.status, agent.seq)
        unchanged = state == self._waiting.pop(pane_id, None)
        if state:
            self._waiting[pane_id] = state
        # Do not alert for a status that was already there when crook started.
        if unchanged or (pane and pane.session not in self._sessions):
            return
        if state:
            self._announced.add(pane_id)
            sending.start(pane_id, self._send, pane_id, pane)
        elif pane_id in self._announced:
            self._announced.remove(pane_id)
            sending.start(pane_id, self._send, pane_id, None)

    async def _send(self, pane_id: str, pane: Pane | None) -> None:
        """Deliver the alert for `pane`, or with None the dismissal."""
        notice = attrs.evolve(self._blank, pane=pane_id)
        if pane and pane.listed:
            notice = await self._describe(notice, pane, pane.listed)
        await self._courier.deliver(notice)

    async def _describe(self, notice: Notice, pane: Pane, agent: ListedAgent) -> Notice:
        """Fill in an alert. If the agent's state cannot be read in time, it goes without."""
        with trio.move_on_after(READ_DEADLINE), contextlib.suppress(HerdrError, UnknownPane):
            state = await self._read_state(pane.id)
            notice = attrs.evolve(
                notice, headline=state.headline, detail=state.detail, blocked=state.blocked or None
            )
        directory = self._bus.directory_of(pane) or pane.reported_cwd or ""
        project = os.path.basename(getattr(self._bus.repos.get(directory), "root", directory))
        return attrs.evolve(
            notice, title=pane.title, project=project, status=agent.status, seq=agent.seq
        )
