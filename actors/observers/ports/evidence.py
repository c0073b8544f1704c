"""Gathering what attribution needs to know of the panes and the disk."""

import contextlib
import math
import os
from collections.abc import Callable, Collection, Iterable, Set
from typing import Generic, TypeVar

from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.observers.ports.attribution import OwningPane, PaneIndex, last_shown_in
from crook.actors.observers.ports.owners import Owner, PaneName
from crook.actors.observers.ports.places import read_place
from crook.actors.support.sweeper import Sweeper
from crook.bus import Bus, Status
from crook.bus.facts.agents import Agent
from crook.bus.facts.herdr import Pane, Session
from crook.bus.facts.shells import Shell, ShellId

K = TypeVar("K")
T = TypeVar("T")

MAX_GONE_SHELLS = 100  # A pane that moves is unlisted for a moment, and must not be forgotten.


class _Reads(Generic[K, T]):
    """The results of reads that may hang, kept for as long as their keys are wanted."""

    def __init__(self, read: Callable[[K], T]) -> None:
        self.results: dict[K, T] = {}
        self.tried: set[K] = set()  # Those with no result have stalled.
        self._sweeper = Sweeper(read)

    async def update(self, wanted: Set[K], again: Set[K] = frozenset()) -> None:
        """Read the keys that are new, or wanted `again`, and forget those no longer wanted."""
        due = (wanted - self.tried) | (wanted & again)
        await self._sweeper.sweep(due)
        results = self.results | dict(self._sweeper.take())
        self.results = {key: result for key, result in results.items() if key in wanted}
        self.tried = set(wanted)

    def has_late_results(self) -> bool:
        return bool(self._sweeper.finished())


class _History:
    """What one shell has been seen to do."""

    def __init__(self, name: PaneName) -> None:
        self.first_name = name
        self.job = 0
        self.job_started = -math.inf


class Evidence:
    """Builds the PaneIndex. It reads about the panes only while some server is detached."""

    def __init__(self, bus: Bus, processes: ProcessTable) -> None:
        self._bus = bus
        self._processes = processes
        self._places = _Reads(read_place)
        self._real_paths = _Reads[str, str](os.path.realpath)
        self._names = _Reads(self._read_name)
        self._histories: dict[ShellId, _History] = {}
        self._described: dict[str, tuple[object, OwningPane]] = {}  # With the facts it came from.
        self._shown_in: dict[str, ShellId] = {}  # By conversation.
        self._of_agents: object = None  # What the agents said when the index was last built.

    def index(self) -> PaneIndex:
        """The panes as they are now, with what has been read so far."""
        panes = self._panes()
        self._shown_in = last_shown_in(self._shown_in, panes)
        self._of_agents = self._agents_say()
        if len(self._histories) > len(panes) + MAX_GONE_SHELLS:
            self._histories = {p.shell_id: self._histories[p.shell_id] for p in panes}
        return PaneIndex(
            panes,
            shown_in=self._shown_in,
            places=self._places.results,
            real_paths=self._real_paths.results,
        )

    def is_complete(self, index: PaneIndex) -> bool:
        """Whether every pane is in the index, and has been read about or has stalled."""
        shells = self._bus.shells
        return all(shells.status_of(id_) is not Status.LOADING for id_ in self._bus.panes) and all(
            shell_id in self._names.tried
            and (not owning.directory or owning.directory in self._places.tried)
            for shell_id, owning in index.by_shell.items()
        )

    def is_stale(self) -> bool:
        """Whether a read that stalled has ended."""
        return any(r.has_late_results() for r in (self._places, self._real_paths, self._names))

    def agents_have_moved(self) -> bool:
        """Whether an agent has another conversation or work tree than the last index had."""
        return self._of_agents != self._agents_say()

    async def read(self, owners: Collection[Owner], new: Collection[Owner] = ()) -> None:
        """Read what is missing for these owners.

        The directories that matter to the `new` ones are read again: `git init` changes them.
        """
        index = self.index()
        directories, again = _directories(owners), _directories(new)
        for owner in owners:  # A server that has moved to "/" takes its pane's work tree.
            if claim := index.by_ancestors(owner):
                directories.add(index.by_shell[claim.shell].directory or "")
        detached = [owner for owner in owners if not index.by_ancestors(owner)]
        if detached:
            directories |= {owning.directory or "" for owning in index.by_shell.values()}
        if not all(map(index.by_ancestors, new)):
            again = directories
        paths = {a.pane.socket_path for owner in detached for a in owner.lineage if a.pane}
        await self._places.update(directories - {""}, again)
        await self._real_paths.update(paths)
        await self._names.update(index.by_shell.keys() if detached else frozenset())
        self._described.clear()

    def _panes(self) -> list[OwningPane]:
        """Each pane that has a shell. This runs at every change, so most come from the last run."""
        bus, before, self._described = self._bus, self._described, {}
        for pane in bus.panes.values():
            shell, session = bus.shell_of(pane), bus.sessions.get(pane.session)
            if shell and session:
                facts = pane, shell, session, bus.agent_of(pane)
                if (known := before.get(pane.id)) is None or known[0] != facts:
                    known = facts, self._describe(*facts)
                self._described[pane.id] = known
        return [owning for _, owning in self._described.values()]

    def _describe(
        self, pane: Pane, shell: Shell, session: Session, agent: Agent | None
    ) -> OwningPane:
        history = self._history_of(shell, PaneName(session.socket_path, pane.local_id))
        local_id = self._names.results.get(ShellId.of(shell))
        return OwningPane(
            pane,
            shell,
            ShellId.of(shell),
            PaneName(session.socket_path, local_id) if local_id else history.first_name,
            directory=(agent and agent.directory) or shell.cwd,
            conversation=agent.conversation if agent else "",
            agent_is_working=agent is not None and agent.status == "working",
            job_started=history.job_started,
        )

    def _history_of(self, shell: Shell, name: PaneName) -> _History:
        """A shell's history, brought up to date."""
        if (history := self._histories.get(shell_id := ShellId.of(shell))) is None:
            history = self._histories[shell_id] = _History(name)
        if shell.foreground_group not in (history.job, shell.pid):
            with contextlib.suppress(OSError):  # Then it is read at the pane's next change.
                if leader := self._processes.describe(shell.foreground_group):
                    history.job_started = leader.started
                history.job = shell.foreground_group
        return history

    def _agents_say(self) -> dict[str, tuple[str, str | None]]:
        return {
            id_: (agent.conversation, agent.directory) for id_, agent in self._bus.agents.items()
        }

    def _read_name(self, shell: ShellId) -> str | None:
        """The id that the shell's pane had when it was opened, which may be before crook ran.

        Where the shell's variables are hidden, a job of its own may show what it inherited.
        """
        table = self._processes
        if variables := table.environment(shell.pid):
            return variables.get("HERDR_PANE_ID")
        with contextlib.suppress(OSError):
            jobs = (p for p in map(table.describe, table.pids()) if p and p.parent == shell.pid)
            names = (table.environment(job.pid).get("HERDR_PANE_ID") for job in jobs)
            return next(filter(None, names), None)
        return None


def _directories(owners: Iterable[Owner]) -> set[str]:
    return {ancestor.directory for owner in owners for ancestor in owner.lineage}
