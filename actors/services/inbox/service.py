"""Inbox: keeps a summary of each pane while a client follows them, and does nothing otherwise."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator, Set
from functools import partial
from typing import NamedTuple, NoReturn

import trio

from crook.actors.services.inbox.listener import Listener, subject_of
from crook.actors.services.inbox.summary import (
    PaneSummary,
    command_of,
    directory_of,
    out_of_sight,
    summarise,
)
from crook.actors.services.inbox.unread import needs_person
from crook.actors.services.tasks.store import TaskStore
from crook.actors.services.transcripts.library import TranscriptLibrary
from crook.actors.support.shapes import evolve
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Bus, Changes, Rounds, Subscription, Table, Writer, wait_until
from crook.bus.demand import DemandTracker
from crook.bus.facts.demand import INBOX
from crook.bus.facts.herdr import Pane
from crook.bus.inbox import K

FIRST_LOOKS_WAIT = 0.25  # Then a client gets what is known, and the rest as it comes.
START_WAIT = 2.0  # In case the actor is being restarted.


class _Prompt(NamedTuple):
    """A new task's."""

    text: str
    kind: str
    is_done: bool


class Inbox:
    """Summarises a pane again when a fact about it changes, or its conversation grows.

    Its tables are not on the bus: they hold agents' words, which `crook facts` would print.
    """

    def __init__(
        self, bus: Bus, demand: DemandTracker, library: TranscriptLibrary, tasks: TaskStore
    ) -> None:
        self._bus = bus
        self._demand = demand
        self._library = library
        self._tasks = tasks
        self.summaries = Table[str, PaneSummary]("summaries")  # By pane id.
        self._summaries = self.summaries.claim()
        self.counted = Table[tuple[str, str], bool]("counted")  # Panes and tasks.
        self._counted = self.counted.claim()
        self._pending = Table[str, bool]("pending").claim()  # Panes that have not been read yet.
        self._listeners: dict[str, Listener] = {}  # They outlast the demand, with their places.
        self._listening: set[str] = set()
        self._panes_in: dict[str, set[str]] = {}  # By directory.
        self._directory_of: dict[str, str] = {}
        self._unsure: set[str] = set()  # Panes whose agents cannot be seen at present.
        self._prompts: dict[tuple[str, str], _Prompt] = {}  # By session and terminal.
        self._work: KeyedTasks[str] | None = None  # None while nobody follows.
        self._started = Rounds()

    @property
    def count(self) -> int:
        """How many things need the person. Like `summaries`, it is current while followed."""
        return len(self.counted)

    def count_now(self) -> int:
        """The same, worked out afresh, for when nobody may be following."""
        panes = sum(needs_person(self._bus, pane) for pane in self._bus.panes.values())
        return panes + len(self._failed_tasks())

    async def catch_up(self) -> None:
        """Note the demand, and wait a moment for summaries that are being read for it."""
        self._demand.note_read(INBOX)
        with trio.move_on_after(START_WAIT):
            while self._work is None:
                await self._started.request().wait()
        with trio.move_on_after(FIRST_LOOKS_WAIT):
            await self._bus.projected()
            await wait_until(lambda: not self._pending.table, self._pending.table)

    @contextlib.contextmanager
    def following(self) -> Iterator[Callable[[], Awaitable[Set[str]]]]:
        """Keep the inbox current. Gives a function that awaits a change, and names its panes."""
        with (
            self._demand.watching([INBOX]),
            Subscription(self.summaries, self.counted) as changes,
        ):

            async def changed() -> Set[str]:
                return (await changes.next())[self.summaries]

            yield changed

    async def run(self) -> NoReturn:
        demand = self._bus.demand
        while True:
            await wait_until(lambda: INBOX in demand, demand)
            try:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._follow_facts, nursery)
                    await wait_until(lambda: INBOX not in demand, demand)
                    nursery.cancel_scope.cancel()
            finally:
                self._work = None
                self._listening.clear()

    async def _follow_facts(self, nursery: trio.Nursery) -> NoReturn:
        bus = self._bus
        by_pane = bus.panes, bus.shells, bus.agents, bus.commands, bus.waiting_prompts
        with bus.projecting(Subscription(*by_pane, bus.repos, bus.pull_news, bus.opened)) as facts:
            self._work = KeyedTasks[str](nursery)
            self._note_tasks()
            nursery.start_soon(self._follow_tasks, self._tasks.changed)
            for pane_id in {*bus.panes, *self.summaries}:
                self._update(pane_id, is_continuous=False)
            self._started.release()
            while True:
                changes = await facts.next()
                self._carry_over_moved(changes[bus.panes])
                named = {pane_id for table in by_pane for pane_id in changes[table]}
                for pane_id in named | self._also_affected(changes):
                    self._update(pane_id)

    def _carry_over_moved(self, pane_ids: Set[str]) -> None:
        """Give a pane that has moved what it had under its old id, until its agent is seen."""
        panes = self._bus.panes
        closed = ((old, self.summaries.get(old)) for old in pane_ids if old not in panes)
        by_terminal = {summary.terminal_id: (old, summary) for old, summary in closed if summary}
        for pane in filter(None, map(panes.get, pane_ids)):
            if found := by_terminal.get(pane.terminal_id):
                old, summary = found
                self._summaries.put(pane.id, summary)
                _set(self._counted, ("pane", pane.id), is_on=("pane", old) in self.counted)

    def _also_affected(self, changes: Changes) -> set[str]:
        """The panes that these changes are about, although they do not name them."""
        bus = self._bus
        directories = self._panes_in if changes.status_changed(bus.repos) else changes[bus.repos]
        panes = {pane for directory in directories for pane in self._panes_in.get(directory, ())}
        if changes.status_changed(bus.agents):
            panes |= self._unsure
        if bus.pull_news in changes:
            panes.update(bus.agents)
        if bus.opened in changes:  # News is never unread again, so only these can change.
            panes.update(key for kind, key in self.counted if kind == "pane")
        return panes

    async def _follow_tasks(self, changed: trio.Event) -> NoReturn:
        while True:
            await changed.wait()
            changed, before = self._tasks.changed, self._prompts
            self._note_tasks()
            if before != self._prompts:
                for pane_id in self._bus.panes:
                    self._update(pane_id)

    def _note_tasks(self) -> None:
        self._counted.replace("tasks", {("task", one): True for one in self._failed_tasks()})
        self._prompts = {
            (task.session, task.terminal_id): _Prompt(task.prompt, task.kind, task.state == "done")
            for task in self._tasks.tasks.values()
        }

    def _failed_tasks(self) -> list[str]:
        return [task.id for task in self._tasks.tasks.values() if task.state == "failed"]

    def _update(self, pane_id: str, *, is_continuous: bool = True) -> None:
        """Publish the pane's summary. Unless `is_continuous`, the last one may be long outdated."""
        bus, before = self._bus, self.summaries.get(pane_id)
        if (pane := bus.panes.get(pane_id)) is None:
            self._lose(pane_id, before if pane_id in bus.panes else None)
            return
        if not is_continuous or (before and before.terminal_id != pane.terminal_id):
            before = None
        self._file_under(pane_id, directory_of(bus, pane))
        if bus.is_agent_known(pane):
            self._unsure.discard(pane_id)
        else:
            self._unsure.add(pane_id)
            if before:  # Not knowing is neither the end of its news nor of its task.
                return
        listener = self._listen(pane)
        gist, prompt = listener.gist if listener else None, self._prompt_of(pane)
        summary = summarise(bus, pane, gist=gist, prompt=prompt, before=before)
        if before and listener and not listener.has_looked:  # A row does not empty and fill again.
            summary = evolve(
                summary, task=summary.task or before.task, says=summary.says or before.says
            )
        self._summaries.put(pane_id, summary)
        _set(self._counted, ("pane", pane_id), is_on=needs_person(bus, pane))
        shell = bus.shell_of(pane)
        is_unread_job = bool(shell and not shell.at_prompt and not command_of(bus, pane))
        _set(self._pending, pane_id, is_on=not listener.has_looked if listener else is_unread_job)

    def _lose(self, pane_id: str, last: PaneSummary | None) -> None:
        """The pane has closed, or with a `last` summary, its session is down."""
        self._stop_listening(pane_id)
        self._file_under(pane_id, None)
        self._unsure.discard(pane_id)
        self._pending.drop(pane_id)
        self._counted.drop(("pane", pane_id))
        if last:
            self._summaries.put(pane_id, out_of_sight(last))
        else:
            self._summaries.drop(pane_id)

    def _file_under(self, pane_id: str, directory: str | None) -> None:
        if (old := self._directory_of.pop(pane_id, None)) is not None:
            self._panes_in[old].remove(pane_id)
            if not self._panes_in[old]:
                del self._panes_in[old]
        if directory is not None:
            self._directory_of[pane_id] = directory
            self._panes_in.setdefault(directory, set()).add(pane_id)

    def _listen(self, pane: Pane) -> Listener | None:
        """The running listener for the pane's present agent and conversation, if it has one."""
        agent, listener = self._bus.agent_of(pane), self._listeners.get(pane.id)
        if listener and (agent is None or listener.subject != subject_of(pane, agent)):
            self._stop_listening(pane.id)
            listener = None
        if agent is None or self._work is None:
            return None
        if listener is None:
            changed = partial(self._update, pane.id)
            listener = Listener(self._bus, self._library, pane, agent, changed)
            self._listeners[pane.id] = listener
        if pane.id not in self._listening:
            self._listening.add(pane.id)
            listener.has_looked = False
            self._work.start(pane.id, listener.run)
        listener.note_agent(agent)
        return listener

    def _stop_listening(self, pane_id: str) -> None:
        self._listeners.pop(pane_id, None)
        self._listening.discard(pane_id)
        if self._work:
            self._work.cancel(pane_id)

    def _prompt_of(self, pane: Pane) -> str:
        """What crook was asked to start the pane's agent with, while that is still its work."""
        agent, waiting = self._bus.agent_of(pane), self._bus.waiting_prompts.get(pane.id)
        task = self._prompts.get((pane.session, pane.terminal_id))
        if task and (not task.is_done or (agent and agent.kind == task.kind)):
            return task.text
        return waiting.text if waiting and waiting.state == "waiting" else ""


def _set(table: Writer[K, bool], key: K, *, is_on: bool) -> None:
    if is_on:
        table.put(key, True)
    else:
        table.drop(key)
