"""Looks at one pane's agent whenever something may have changed."""

import contextlib
import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import NoReturn

import attrs
import structlog
import trio

from crook.actors.adapters.agents.channel import AgentProcess, Channel, Link
from crook.actors.adapters.agents.presence import find_agent, foreground_pids
from crook.actors.adapters.git.location import find_repo_root
from crook.actors.adapters.herdr.client import (
    HerdrClient,
    HerdrDown,
    HerdrError,
    Refused,
    Unsupported,
    part,
)
from crook.actors.adapters.herdr.kinds import KINDS
from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.adapters.system.terminal_writes import TerminalWrites
from crook.actors.observers.agents.asking import Look
from crook.actors.observers.agents.history import History
from crook.actors.observers.agents.numbers import Numbers
from crook.actors.observers.agents.pacing import Pace
from crook.actors.observers.agents.sight import DISK_DEADLINE, Sight
from crook.actors.observers.agents.statuses import Statuses
from crook.actors.support.json_objects import Json
from crook.actors.support.threads import DiskTimeout, in_thread
from crook.bus import Bus, Rounds, Status, Writer
from crook.bus.facts.agents import Agent, ProcessId
from crook.bus.facts.herdr import Pane

MIN_GAP = 0.02
NEWS_DEADLINE = 2.0
RETRY_AFTER = 1.0

log = structlog.get_logger()


@attrs.frozen(kw_only=True)
class Surroundings:
    """What the watches of all panes share."""

    bus: Bus
    agents: Writer[str, Agent]
    processes: ProcessTable
    terminals: TerminalWrites
    channels: Mapping[str, Channel]
    numbers: Numbers
    statuses: Statuses
    someone_is_at_desk: Callable[[str], bool]  # Of a session. It blocks.
    calls: trio.CapacityLimiter  # To Herdr, which starts a thread for each.


@attrs.define
class _Run:
    """One run of the agent, from its start to its exit."""

    agent: AgentProcess | None
    history: History
    pace: Pace
    sight: Sight
    link: Link | None = None
    scope: trio.CancelScope = attrs.Factory(trio.CancelScope)


class AgentWatch:
    """Publishes the agent of one pane, for as long as Herdr lists one of that kind there."""

    def __init__(self, shared: Surroundings, pane: Pane, *, predates_crook: bool) -> None:
        self.looks = Rounds()
        self.subject = subject_of(pane)
        self._shared = shared
        self._id = pane.id
        self._session = pane.session
        self._predates_crook = predates_crook
        self._run: _Run | None = None
        self._is_only_reported: bool | None = None

    async def run(self) -> NoReturn:
        try:
            async with trio.open_nursery() as nursery:
                while True:
                    with self.looks.round():
                        retry_in = await self._look_or_say_why_not(nursery)
                    await trio.sleep(MIN_GAP)
                    if self._run and retry_in is None:
                        await self._run.pace.wait(self.looks.due)
                    else:
                        with trio.move_on_after(retry_in or math.inf):
                            await self.looks.due.wait()
        finally:
            self.looks.release()
        raise AssertionError("unreachable")

    async def _look_or_say_why_not(self, nursery: trio.Nursery) -> float | None:
        """Publish the agent, or else that it cannot be seen, and return how soon to try again."""
        try:
            await self._look(nursery)
        except (HerdrError, OSError) as error:
            await self._wait_for_news(error)
            await trio.lowlevel.checkpoint_if_cancelled()
            was_known = self._shared.bus.agents.status_of(self._id) is not Status.UNAVAILABLE
            if was_known and isinstance(error, OSError):
                log.warning("cannot look at an agent", pane=self._id, reason=str(error))
            self._shared.agents.mark(self._id, Status.UNAVAILABLE)
            return RETRY_AFTER if self._shared.bus.panes.get(self._id) else math.inf
        return None

    async def _wait_for_news(self, error: Exception) -> None:
        """Let the observer end this watch first, if the look failed because the agent has left.

        Otherwise its leaving would pass for an outage, of which the timeline records nothing.
        """
        bus = self._shared.bus
        if isinstance(error, Refused) and error.not_found:
            with trio.move_on_after(NEWS_DEADLINE):
                await bus.look_again_at_herdr.at([self._session])
        await bus.look_again_at_agents.listing.request().wait()

    async def _look(self, nursery: trio.Nursery) -> None:
        shared = self._shared
        if (run := await self._current_run(nursery)) is None:
            await trio.lowlevel.checkpoint_if_cancelled()
            shared.agents.replace(self._id, {})
            shared.numbers.forget(self._id)
            return
        history = run.history
        run.pace.begin_look()
        history.note_press(shared.bus.presses.get(self._id), trio.current_time())
        look = await run.sight.see(run.agent, run.link)
        directory = await self._other_work_tree(run, look)
        attended = False
        if history.take_in(look, self._pane()):
            with contextlib.suppress(OSError):
                is_attended = partial(shared.someone_is_at_desk, self._session)
                attended = await in_thread(is_attended, within=DISK_DEADLINE)
        await trio.lowlevel.checkpoint_if_cancelled()
        fact = history.conclude(look, self._pane(), directory, attended=attended)
        shared.agents.put(self._id, fact)
        is_answered = history.asking.is_open() and fact.question is None
        run.pace.end_look(look, fact, may_expire=is_answered or look.is_starting)

    def _pane(self) -> Pane:
        pane = self._shared.bus.panes.get(self._id)
        if pane is None or subject_of(pane) != self.subject:
            raise HerdrDown("The pane cannot be seen.")
        return pane

    async def _call(self, method: str, **params: str) -> Json:
        pane = self._pane()
        if (session := self._shared.bus.sessions.get(pane.session)) is None:
            raise HerdrDown("Its session is down.")
        async with self._shared.calls:
            client = HerdrClient(session.socket_path)
            key = "target" if method.startswith("agent.") else "pane_id"
            return await client.call(method, {key: pane.local_id, **params})

    async def _current_run(self, nursery: trio.Nursery) -> _Run | None:
        """The run that is in front now, or None if the agent has gone, whatever Herdr says."""
        agent, shell_is_in_front = await self._front()
        if self._is_only_reported is None or agent:
            # Herdr goes on listing an agent after another program has taken its terminal.
            may_be_stale = self._predates_crook and not shell_is_in_front and self._kind in KINDS
            self._is_only_reported = agent is None and not may_be_stale
        is_there = agent is not None or self._is_only_reported
        if self._run and (not is_there or _identity(self._run.agent) != _identity(agent)):
            self._run.scope.cancel()
            self._run = None
        if self._run is None and is_there:
            process = agent.process if agent else None
            history = History(
                self._shared.numbers,
                self._shared.statuses,
                process,
                predates_crook=self._predates_crook,
            )
            shared, pid = self._shared, process.pid if process else None
            pace = Pace(shared.terminals, pid, lambda: bool(shared.bus.demand))
            sight = Sight(self._kind, self._pane, self._call, shared.processes, history)
            self._run = _Run(agent, history, pace, sight)
            if agent:
                await nursery.start(self._listen, self._run, agent)
        if self._run:
            self._run.agent = agent  # Its directory may have changed.
        self._predates_crook = False
        return self._run

    @property
    def _kind(self) -> str:
        return self.subject[1]

    async def _front(self) -> tuple[AgentProcess | None, bool]:
        """The agent's process if it has the terminal, and whether the pane's own shell has."""
        try:
            info = part(await self._call("pane.process_info"), "process_info")
        except Unsupported:
            shell = self._shared.bus.shell_of(self._pane())
            info = {"shell_pid": shell and shell.pid}
            info["foreground_process_group_id"] = shell and shell.foreground_group
        search = partial(find_agent, self._kind, foreground_pids(info), self._shared.processes)
        agent = await in_thread(search, key=self, within=DISK_DEADLINE)
        return agent, info.get("shell_pid") == info.get("foreground_process_group_id")

    async def _listen(
        self,
        run: _Run,
        agent: AgentProcess,
        task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED,
    ) -> None:
        """Keep the agent's link open, if its kind has one, and ask for a look when it exits."""

        def changed() -> None:
            self.looks.request()
            run.sight.note_word()

        with run.scope, contextlib.closing(run.pace):
            async with contextlib.AsyncExitStack() as opened:
                if channel := self._shared.channels.get(self._kind):
                    following = channel.follow(agent, changed)
                    run.link = await opened.enter_async_context(following)
                task_status.started()
                await self._shared.processes.wait_for_exit(agent.process)
                self.looks.request()
                await trio.sleep_forever()

    async def _other_work_tree(self, run: _Run, look: Look) -> str | None:
        """The work tree that the agent says it works in, if its process is not in that one."""
        if not (run.agent and look.report and (said := look.report.directory)):
            return None
        if said == (own := run.agent.cwd):
            return None

        def compare() -> str | None:
            root = find_repo_root(said)
            return None if root == find_repo_root(own) else root

        try:
            return await in_thread(compare, key=said, within=DISK_DEADLINE)
        except DiskTimeout:
            return run.history.fact.directory if run.history.fact else None


def subject_of(pane: Pane) -> tuple[str, str]:
    """What a watch is about: a terminal, and the kind that Herdr lists in it."""
    return pane.terminal_id, pane.listed.kind if pane.listed else ""


def _identity(agent: AgentProcess | None) -> ProcessId | None:
    return ProcessId(agent.process.pid, agent.process.started) if agent else None
