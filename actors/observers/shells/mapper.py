"""PaneMapper: asks Herdr once for each pane's shell, then samples that shell from the OS."""

import contextlib
from collections.abc import Callable, Iterable
from functools import partial
from typing import NoReturn

import attrs
import trio

from crook.actors.adapters.herdr.client import HerdrClient, HerdrError, Unsupported, part
from crook.actors.adapters.system.processes import Foreground, Process, ProcessTable, ShellProbe
from crook.actors.adapters.system.shells import is_shell, runs_a_script
from crook.actors.observers.shells.follower import Sample
from crook.actors.observers.shells.sampling import Sampler
from crook.actors.observers.shells.search import find_shell
from crook.actors.support.backoff import backoff
from crook.actors.support.json_objects import Json
from crook.actors.support.tasks import KeyedTasks
from crook.actors.support.threads import in_thread
from crook.bus import Bus, Flag, Status, Subscription, Writer
from crook.bus.facts.herdr import Pane
from crook.bus.facts.shells import Shell
from crook.bus.ticker import Ticker

MAX_IN_FLIGHT = 16  # In flight to one session.
FIRST_RETRY = 0.05
LAST_RETRY = 30.0
LAST_SCRIPT_CHECK = 2.0
HUNG_AFTER = 4.0  # Longer than the slowest tick, so that one late sample changes nothing.


def shell_fact(terminal_id: str, process: Process, seen: Foreground, *, scripted: bool) -> Shell:
    """The fact for one sample. A `scripted` shell is never at a prompt."""
    return Shell(
        terminal_id=terminal_id,
        pid=process.pid,
        started=process.started,
        foreground_group=seen.group,
        at_prompt=seen.group == process.pid and is_shell(seen.shell_name) and not scripted,
        cwd=seen.cwd,
    )


@attrs.define
class _Sampled:
    """A pane's shell that is being sampled."""

    pane: Pane
    process: Process
    probe: ShellProbe
    scripted: bool
    last: Foreground | None = None
    answered_at: float = attrs.Factory(trio.current_time)
    exited: Flag = attrs.Factory(Flag)


class PaneMapper:
    """Publishes each pane's shell, or marks it unavailable while it cannot be found."""

    def __init__(
        self,
        bus: Bus,
        shells: Writer[str, Shell],
        ticker: Ticker,
        processes: ProcessTable,
        on_change: Callable[[Sample], None] | None = None,
    ) -> None:
        self._bus = bus
        self._shells = shells
        self._ticker = ticker
        self._processes = processes
        self._on_change = on_change
        self._sampler = Sampler()
        self._terminal_of: dict[str, str] = {}  # By pane: the terminal that is being tracked.
        self._sampled: dict[str, _Sampled] = {}
        self._in_flight: dict[str, trio.CapacityLimiter] = {}

    async def run(self) -> NoReturn:
        self._terminal_of.clear()
        self._shells.retain(self._bus.panes)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._sample_on_ticks)
            tasks = KeyedTasks[str](nursery)
            with Subscription(self._bus.panes) as changes:
                self._match(self._bus.panes, tasks)
                while True:
                    self._match((await changes.next())[self._bus.panes], tasks)
        raise AssertionError("unreachable")

    def _match(self, pane_ids: Iterable[str], tasks: KeyedTasks[str]) -> None:
        """Track each of these panes afresh, unless it still has the same terminal."""
        for pane_id in pane_ids:
            pane = self._bus.panes.get(pane_id)
            if pane is not None and self._terminal_of.get(pane_id) == pane.terminal_id:
                continue
            tasks.cancel(pane_id)
            self._terminal_of.pop(pane_id, None)
            self._sampled.pop(pane_id, None)
            self._shells.drop(pane_id)
            if pane is not None:
                self._terminal_of[pane_id] = pane.terminal_id
                tasks.start(pane_id, self._track, pane)

    async def _track(self, pane: Pane) -> None:
        """Find the pane's shell and sample it, and look again whenever there is none."""
        for delay in backoff(FIRST_RETRY, LAST_RETRY):
            with contextlib.suppress(HerdrError, OSError):
                info = await self._process_info(pane)
                await trio.lowlevel.checkpoint_if_cancelled()
                await self._sample_until_exit(pane, info)
            await trio.lowlevel.checkpoint_if_cancelled()
            self._shells.mark(pane.id, Status.UNAVAILABLE)
            await trio.sleep(delay)

    async def _process_info(self, pane: Pane) -> Json:
        """Ask Herdr about the pane's processes, or search for its shell if Herdr cannot say."""
        session = self._bus.sessions.get(pane.session)
        if session is None:
            return {}
        async with self._in_flight.setdefault(pane.session, trio.CapacityLimiter(MAX_IN_FLIGHT)):
            client = HerdrClient(session.socket_path)
            try:
                reply = await client.call("pane.process_info", {"pane_id": pane.local_id})
            except Unsupported:
                search = partial(find_shell, self._processes, session.socket_path, pane.local_id)
                return {"shell_pid": await in_thread(search, key=pane.id)}
        return part(reply, "process_info")

    async def _sample_until_exit(self, pane: Pane, info: Json) -> None:
        """Have the shell sampled until it exits. Returns at once if there is no such process."""
        pid = _pid(info, "shell_pid")
        process = self._processes.describe(pid) if pid else None
        if process is None:
            return
        scripted = await self._runs_a_script(process)
        if (probe := self._processes.probe_shell(process.pid)) is None:
            return
        shell = self._sampled[pane.id] = _Sampled(pane, process, probe, scripted)
        try:
            probe.tell_group(_pid(info, "foreground_process_group_id") or process.pid)
            await self._sample([shell])
            await self._wait_for_script_to_end(shell)
            await shell.exited.wait()
        finally:
            if self._sampled.get(pane.id) is shell:
                del self._sampled[pane.id]
            probe.close()

    async def _runs_a_script(self, process: Process) -> bool:
        arguments = await in_thread(lambda: self._processes.arguments(process.pid), key=process)
        await trio.lowlevel.checkpoint_if_cancelled()
        return runs_a_script(arguments)

    async def _wait_for_script_to_end(self, shell: _Sampled) -> None:
        """Check a scripted shell's arguments until it runs no script, or exits.

        A script may end in `exec bash`, which need change nothing but the arguments.
        """
        delays = backoff(FIRST_RETRY, LAST_SCRIPT_CHECK)
        while shell.scripted and not shell.exited.is_set():
            await trio.sleep(next(delays))
            if not await self._runs_a_script(shell.process):
                shell.scripted, shell.last = False, None
                await self._sample([shell])

    async def _sample_on_ticks(self) -> NoReturn:
        with self._ticker.join() as ticks:
            while True:
                await ticks.due.wait()
                with ticks.round():
                    if unsure := [s for s in self._sampled.values() if s.probe.needs_group_check()]:
                        await self._ask_for_groups(unsure)
                    await self._sample(self._sampled.values())

    async def _ask_for_groups(self, shells: list[_Sampled]) -> None:
        """Ask Herdr for these shells' foreground groups, and tell their probes."""

        async def ask(shell: _Sampled) -> None:
            with contextlib.suppress(HerdrError, OSError):
                if group := _pid(
                    await self._process_info(shell.pane), "foreground_process_group_id"
                ):
                    shell.probe.tell_group(group)

        async with trio.open_nursery() as nursery:
            for shell in shells:
                nursery.start_soon(ask, shell)

    async def _sample(self, shells: Iterable[_Sampled]) -> None:
        """Sample these shells and publish what changed. This is most of the cost of being idle."""
        need_disk = []
        for shell in shells:
            if shell.probe.can_stall or (
                (seen := shell.probe.sample()) and seen.cwd_may_be_deleted
            ):
                need_disk.append(shell)
            elif seen is None or seen != shell.last:
                self._publish(shell, seen)
        if need_disk:
            await self._sample_in_threads(need_disk)

    async def _sample_in_threads(self, shells: list[_Sampled]) -> None:
        """Sample shells that may wait for a disk. One that keeps hanging becomes unavailable."""
        samples = await self._sampler.sample({shell.probe for shell in shells})
        now = trio.current_time()
        for shell in shells:
            if self._sampled.get(shell.pane.id) is not shell:
                continue  # Its pane went away meanwhile.
            if shell.probe in samples:
                shell.answered_at = now
                self._publish(shell, samples[shell.probe])
            elif now - shell.answered_at > HUNG_AFTER:
                shell.last = None
                self._shells.mark(shell.pane.id, Status.UNAVAILABLE)

    def _publish(self, shell: _Sampled, seen: Foreground | None) -> None:
        if seen is None:
            shell.exited.set()
        elif seen != shell.last:
            shell.last = seen
            fact = shell_fact(shell.pane.terminal_id, shell.process, seen, scripted=shell.scripted)
            self._shells.put(shell.pane.id, fact)
            if self._on_change:
                self._on_change(Sample(shell.pane, fact, seen.activity))


def _pid(info: Json, key: str) -> int | None:
    pid = info.get(key)
    return pid if isinstance(pid, int) and 0 < pid < 2**31 else None
