"""Who is in a work tree at this moment: its panes, and the programs in them and beside them."""

import os
import shlex
from collections.abc import Mapping, Sequence
from functools import partial

import attrs
import trio

from crook.actors.adapters.git.reader import printable
from crook.actors.adapters.herdr.client import HerdrDown
from crook.actors.adapters.system.processes import Process, ProcessTable
from crook.actors.adapters.system.shells import is_shell, runs_a_script
from crook.actors.projectors.suggestions.inputs import DIRECTORY
from crook.actors.services.cleanup.plan import PlannedPane
from crook.actors.services.control.panes import LOOK_DEADLINE
from crook.actors.services.freshness import Freshness
from crook.actors.services.herdr import HerdrSessions
from crook.actors.support.paths import relative
from crook.actors.support.text import one_line
from crook.actors.support.threads import in_thread
from crook.bus import Bus
from crook.bus.facts.herdr import Pane
from crook.bus.occupants import panes_in, why_busy

MAX_PROGRAMS = 10
MAX_COMMAND = 80


@attrs.frozen(kw_only=True)
class Occupancy:
    """The panes that a clean-up would close, and those that it would leave beside them."""

    panes: Sequence[Pane]
    neighbours: Sequence[Pane]  # Elsewhere, but in one of the same workspaces.
    shown: Mapping[str, PlannedPane]  # Both of those, by id.
    processes: Sequence[Process]  # All that run in `panes`.
    other_programs: list[str]
    busy: str  # What an agent is in the middle of, if anything.
    stamp: object  # Changes when a pane comes, goes or moves, or begins or ends a job or a turn.


@attrs.frozen
class Census:
    """Looks at Herdr, the shells and the agents afresh. Raises HerdrError or DiskTimeout."""

    _bus: Bus
    _herdr: HerdrSessions
    _freshness: Freshness
    _processes: ProcessTable

    async def take(self, root: str) -> Occupancy:
        bus = self._bus
        await self._look_again(root)
        panes = panes_in(bus, root)
        workspaces = {pane.workspace for pane in panes}
        neighbours = [p for p in bus.panes.values() if p.workspace in workspaces and p not in panes]
        shells = {p.id: shell.pid for p in (*panes, *neighbours) if (shell := bus.shell_of(p))}
        sessions, others = await in_thread(partial(self._list, root, shells), key=root)
        closing = [process for pane in panes for process in sessions.get(pane.id, ())]
        shown, stamp = {}, []
        for pane in (*panes, *neighbours):
            jobs = await in_thread(partial(self._jobs, sessions.get(pane.id, ())), key=root)
            shown[pane.id] = self._describe(pane, jobs)
            if pane in panes:
                agent = bus.agent_of(pane)
                place = pane.id, pane.terminal_id, shown[pane.id].directory
                stamp.append((place, sorted(jobs), agent and agent.seq))
        return Occupancy(
            panes=panes,
            neighbours=neighbours,
            shown=shown,
            processes=closing,
            other_programs=sorted({printable(p.name) for p in others - {*closing}})[:MAX_PROGRAMS],
            busy=next(filter(None, (why_busy(bus, pane) for pane in panes)), ""),
            stamp=stamp,
        )

    async def _look_again(self, root: str) -> None:
        bus = self._bus
        await self._freshness.ensure(needs=[DIRECTORY], new_snapshot=True, new_sample=True)
        for session in list(bus.sessions.values()):  # `ensure` goes on without a slow one.
            await self._herdr.refresh(session.name)
        with trio.move_on_after(LOOK_DEADLINE):
            listed = [pane.id for pane in panes_in(bus, root) if pane.listed]
            return await bus.look_again_at_agents.at(listed)
        raise HerdrDown("crook cannot see what the agents in this work tree are doing.")

    def _list(
        self, root: str, shells: Mapping[str, int]
    ) -> tuple[dict[str, list[Process]], set[Process]]:
        """The processes of each pane, its shell first, and all those in the folder. It blocks."""
        table = self._processes
        running = [process for process in map(table.describe, table.pids()) if process]
        sessions = {
            pane: [p for p in running if p.pid == shell]
            + [p for p in running if p.session == shell != p.pid]
            for pane, shell in shells.items()
        }
        inside = {
            process
            for process in running
            if os.getpid() not in (process.pid, process.parent)
            and relative(printable(table.cwd_name(process.pid) or ""), root) is not None
        }
        return sessions, inside

    def _jobs(self, session: Sequence[Process]) -> dict[int, str]:
        """The command of each job of a pane, in front or not, by its group. It blocks."""
        jobs: dict[int, str] = {}
        inner = {process.pid for process in session[1:]}
        for process in session:
            if process.parent in inner or process.group in jobs:
                continue
            words = self._processes.arguments(process.pid) or [process.name]
            if process is not session[0] or not is_shell(process.name) or runs_a_script(words):
                command = shlex.join([os.path.basename(words[0]), *words[1:]])
                jobs[process.group] = one_line(printable(command), MAX_COMMAND)
        return jobs

    def _describe(self, pane: Pane, jobs: Mapping[int, str]) -> PlannedPane:
        agent, shell = self._bus.agent_of(pane), self._bus.shell_of(pane)
        agents_job = shell.foreground_group if agent and agent.process and shell else None
        running = [agent.kind] if agent else []
        running += [command for group, command in jobs.items() if group != agents_job]
        directory = printable(self._bus.directory_of(pane) or "")
        return PlannedPane(pane=pane.id, directory=directory, running=running[:MAX_PROGRAMS])
