"""Alerter: one alert when an agent becomes blocked or done, and one dismissal when it moves on.

Opening a finished turn on one device dismisses its alert too.
"""

import contextlib
import os
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NoReturn

import attrs
import trio

from crook.actors.adapters.database import Database
from crook.actors.adapters.herdr.client import HerdrError
from crook.actors.reactors.alerts.alert import Notice
from crook.actors.reactors.alerts.courier import Courier
from crook.actors.reactors.alerts.raised import Progress, RaisedAlerts
from crook.actors.services.control.state import AgentState
from crook.actors.services.inbox.titles import agent_name, task_in_title
from crook.actors.support.errors import UnknownPane
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Bus, Subscription
from crook.bus.facts.agents import Agent
from crook.bus.facts.herdr import Pane
from crook.bus.facts.news import turn_news_id

ALERTING = ("blocked", "done")
READ_DEADLINE = 4.0  # Enough for a dialog that Claude Code has put off.


class Alerter:
    """Follows agents' statuses, and has the courier deliver their alerts and dismissals.

    After a crash or a restart, an alert that an outage held up goes to those who lack it.
    """

    def __init__(
        self,
        bus: Bus,
        database: Database,
        courier: Courier,
        blank: Notice,
        read_state: Callable[[str], Awaitable[AgentState]],
    ) -> None:
        """`blank` is a notice that names only this machine."""
        self._bus = bus
        self._courier = courier
        self._blank = blank
        self._read_state = read_state
        self._waiting: dict[str, tuple[str, int]] = {}  # By pane: its status and seq.
        self._raised = RaisedAlerts(database)
        self._interrupted: set[str] = set()  # Panes whose alert an earlier run did not finish.

    async def run(self) -> NoReturn:
        agents, opened = self._bus.agents, self._bus.opened
        self._interrupted = self._raised.unfinished()
        with Subscription(agents, opened) as subscription:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._raised.keep_saving)
                # One task a pane, so that an alert being retried cannot follow its dismissal.
                sending = KeyedTasks[str](nursery)
                changed = {*agents, *self._waiting}
                while True:
                    for pane_id in changed:
                        self._consider(pane_id, sending)
                    changes = await subscription.next()
                    changed = {*changes[agents], *(self._waiting if changes[opened] else ())}
        raise AssertionError("unreachable")

    def _consider(self, pane_id: str, sending: KeyedTasks[str]) -> None:
        """Send an alert or a dismissal, if the change of the pane's agent calls for one."""
        pane, agent = self._bus.panes.get(pane_id), self._bus.agents.get(pane_id)
        if agent is None and pane_id in self._bus.agents:  # It is unavailable: nothing is known.
            return
        if agent and agent.status == "blocked" and agent.question is None:  # It was just answered.
            return
        is_opened = agent is not None and (turn_news_id(agent) or "") in self._bus.opened
        raised, was_interrupted = self._raised.get(pane_id), pane_id in self._interrupted
        self._interrupted.discard(pane_id)
        if pane is None or agent is None or agent.status not in ALERTING or is_opened:
            was_waiting = self._waiting.pop(pane_id, None)
            # An unread turn's alert may be from before crook restarted.
            if raised or (is_opened and was_waiting):
                self._raised.drop(pane_id)
                dismissal = attrs.evolve(self._blank, pane=pane_id)
                sending.start(pane_id, self._courier.deliver, dismissal)
            return
        has_changed = self._waiting.get(pane_id) != (agent.status, agent.seq)
        self._waiting[pane_id] = agent.status, agent.seq
        is_new = has_changed and not agent.predates_crook
        if is_new or was_interrupted:
            reached = raised.reached if raised and raised.seq == agent.seq and not is_new else ()
            self._raised.put(pane_id, Progress(seq=agent.seq, reached=reached))
            sending.start(pane_id, self._alert, pane, agent, reached)

    async def _alert(self, pane: Pane, agent: Agent, reached: tuple[str, ...]) -> None:
        notice = await self._describe(pane, agent)
        await self._courier.deliver(
            attrs.evolve(notice, is_true=partial(self._is_true, pane.id, agent)),
            skip=reached,
            on_reached=partial(self._raised.note_reached, pane.id, agent.seq),
        )
        self._raised.finish(pane.id, agent.seq)

    def _is_true(self, pane_id: str, then: Agent) -> bool | None:
        """Whether the agent still waits as it did. None while that is unknown."""
        agent = self._bus.agents.get(pane_id)
        if agent is None:
            return None if pane_id in self._bus.agents else False
        if (agent.status, agent.seq) != (then.status, then.seq):
            return False
        # An answer has been pressed. If it does not take, the question comes back.
        return None if agent.status == "blocked" and agent.question is None else True

    async def _describe(self, pane: Pane, agent: Agent) -> Notice:
        """Fill in an alert. If the agent's state cannot be read in time, it goes without."""
        notice = attrs.evolve(self._blank, pane=pane.id)
        with trio.move_on_after(READ_DEADLINE), contextlib.suppress(HerdrError, UnknownPane):
            state = await self._read_state(pane.id)
            if state.state_change_seq == agent.seq:  # Otherwise it tells of a later question.
                notice = attrs.evolve(
                    notice,
                    headline=state.headline,
                    detail=state.detail,
                    blocked=state.blocked or None,
                    question=agent.question,
                )
        directory = self._bus.directory_of(pane) or pane.reported_cwd or ""
        project = os.path.basename(getattr(self._bus.repos.get(directory), "root", directory))
        title = task_in_title(agent.kind, pane.title, directory) or agent_name(agent.kind)
        return attrs.evolve(
            notice, title=title, project=project, status=agent.status, seq=agent.seq
        )
