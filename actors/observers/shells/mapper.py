"""PaneMapper: asks Herdr once for each pane's shell, then reads it from the OS when it speaks."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NoReturn

import trio

from crook.actors.adapters.herdr.client import HerdrClient, HerdrError, Unsupported, part
from crook.actors.adapters.system.processes import Foreground, Process, ProcessTable
from crook.actors.adapters.system.shells import is_shell, runs_a_script
from crook.actors.adapters.system.terminal_writes import TerminalWrites
from crook.actors.observers.shells.audit import Audit
from crook.actors.observers.shells.cues import Cues
from crook.actors.observers.shells.follower import Sample
from crook.actors.observers.shells.sampled import Sampled
from crook.actors.observers.shells.sampling import Sampler
from crook.actors.observers.shells.search import find_shell
from crook.actors.support.backoff import backoff
from crook.actors.support.json_objects import Json
from crook.actors.support.metrics import Metrics
from crook.actors.support.tasks import KeyedTasks
from crook.actors.support.threads import in_thread
from crook.bus import Bus, Status, Subscription, Writer
from crook.bus.facts.herdr import Pane
from crook.bus.facts.shells import Shell
from crook.bus.ticker import Ticker

MAX_IN_FLIGHT = 16  # In flight to one session.
FIRST_RETRY = 0.05
LAST_RETRY = 30.0
LAST_SCRIPT_CHECK = 2.0
HUNG_AFTER = 4.0  # Longer than the slowest tick, so that one late sample changes nothing.
BRIEF = 0.03  # A job that ends sooner, such as `ls`, is not worth a flicker of the row.


class PaneMapper:
    """Publishes each pane's shell, or marks it unavailable while it cannot be found."""

    def __init__(
        self,
        bus: Bus,
        shells: Writer[str, Shell],
        *,
        ticker: Ticker,
        processes: ProcessTable,
        terminals: TerminalWrites,
        metrics: Metrics,
        on_output: Callable[[], None],
        on_change: Callable[[Sample], None] | None = None,
    ) -> None:
        """`on_output` is called when a pane has spoken, which a new server usually does."""
        self._bus = bus
        self._shells = shells
        self._ticker = ticker
        self._processes = processes
        self._terminals = terminals
        self._on_output = on_output
        self._on_change = on_change
        self._audit = Audit(metrics, self._sample)
        self._sampler = Sampler()
        self._terminal_of: dict[str, str] = {}  # By pane: the terminal that is being tracked.
        self._sampled: dict[str, Sampled] = {}
        self._unheard: set[Sampled] = set()  # Too chatty to listen to, or with no way to.
        self._leaderless: set[Sampled] = set()  # No exit will announce the end of their jobs.
        self._exit_waits: KeyedTasks[Sampled]
        self._in_flight: dict[str, trio.CapacityLimiter] = {}

    def note_moved(self, directory: str) -> None:
        """A directory has come or gone, of which the shells under it say nothing."""
        for shell in self._sampled.values():
            if shell.has_been_under(directory):
                shell.cues.note_upheaval()

    async def run(self) -> NoReturn:
        self._terminal_of.clear()
        self._shells.retain(self._bus.panes)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._sample_on_ticks)
            self._exit_waits = KeyedTasks(nursery)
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
        shell = self._sampled[pane.id] = Sampled(pane, process, probe, scripted)
        shell.cues = Cues(
            partial(self._look, shell),
            partial(self._left_to_ticks, shell),
            self._ticker.expect_server,
        )
        watch = self._terminals.watch(process.pid, shell.cues.note_write)
        shell.is_heard = watch is not None
        try:
            probe.tell_group(_pid(info, "foreground_process_group_id") or process.pid)
            await self._sample([shell])
            async with trio.open_nursery() as nursery:
                nursery.start_soon(shell.cues.run, watch)
                await self._wait_for_script_to_end(shell)
                await shell.exited.wait()
                nursery.cancel_scope.cancel()
        finally:
            if self._sampled.get(pane.id) is shell:
                del self._sampled[pane.id]
            self._exit_waits.cancel(shell)
            self._leaderless.discard(shell)
            if watch:
                watch.close()
            probe.close()

    async def _runs_a_script(self, process: Process) -> bool:
        arguments = await in_thread(lambda: self._processes.arguments(process.pid), key=process)
        await trio.lowlevel.checkpoint_if_cancelled()
        return runs_a_script(arguments)

    async def _wait_for_script_to_end(self, shell: Sampled) -> None:
        """Check a scripted shell's arguments until it runs no script, or exits.

        A script may end in `exec bash`, which need change nothing but the arguments.
        """
        delays = backoff(FIRST_RETRY, LAST_SCRIPT_CHECK)
        while shell.scripted and not shell.exited.is_set():
            await trio.sleep(next(delays))
            if not await self._runs_a_script(shell.process):
                shell.scripted, shell.last = False, None
                await self._sample([shell])

    async def _look(self, shell: Sampled) -> None:
        """Sample a shell at a cue."""
        self._on_output()
        pid, seen = shell.process.pid, shell.probe.sample()
        if seen and shell.last and seen.group not in (pid, shell.last.group):
            with trio.move_on_after(BRIEF):
                await shell.cues.wait()
                self._on_output()  # A quick server does not wait for this.
                await trio.sleep_forever()
        await self._sample([shell])
        if last := shell.last:
            leader = None if last.group == pid else self._leader(last.group)
            shell.cues.shell_is_in_front = is_shell(leader.name if leader else last.shell_name)

    def _leader(self, group: int) -> Process | None:
        """A job's leader, if it can be read. Unlike a sample, this needs a free descriptor."""
        try:
            return self._processes.describe(group)
        except OSError:
            return None

    @contextlib.contextmanager
    def _left_to_ticks(self, shell: Sampled) -> Iterator[None]:
        self._unheard.add(shell)
        try:
            with self._ticker.hurried():
                yield
        finally:
            self._unheard.remove(shell)

    async def _notice_exit(self, shell: Sampled, group: int) -> None:
        """Cue a look when the job's leader exits: the next job may follow with no word between."""
        try:
            if leader := self._leader(group):
                await self._processes.wait_for_exit(leader)
            await trio.lowlevel.checkpoint_if_cancelled()
            self._leaderless.add(shell)
        finally:  # Also if a sample has found the next job first.
            if self._leader(group) is None:
                shell.cues.note_upheaval()

    async def _sample_on_ticks(self) -> NoReturn:
        with self._ticker.join() as ticks:
            while True:
                await ticks.due.wait()
                with ticks.round():
                    due = self._unheard | self._leaderless
                    others = set(self._sampled.values()) - due if ticks.is_thorough else ()
                    ticks.is_thorough = False
                    if unsure := [shell for shell in due if shell.probe.needs_group_check()]:
                        await self._ask_for_groups(unsure)
                    await self._sample(due)
                    await self._audit.check(others)
                    await self._audit.take_turn(self._sampled.values())

    async def _ask_for_groups(self, shells: list[Sampled]) -> None:
        """Ask Herdr for these shells' foreground groups, and tell their probes."""

        async def ask(shell: Sampled) -> None:
            with contextlib.suppress(HerdrError, OSError):
                if group := _pid(
                    await self._process_info(shell.pane), "foreground_process_group_id"
                ):
                    shell.probe.tell_group(group)

        async with trio.open_nursery() as nursery:
            for shell in shells:
                nursery.start_soon(ask, shell)

    async def _sample(self, shells: Iterable[Sampled]) -> None:
        """Sample these shells and publish what changed."""
        need_disk = []
        for shell in shells:
            if self._sampled.get(shell.pane.id) is not shell:
                continue  # Its pane has gone.
            if shell.probe.can_stall or (
                (seen := shell.probe.sample()) and seen.cwd_may_be_deleted
            ):
                need_disk.append(shell)
            elif seen is None or seen != shell.last:
                self._publish(shell, seen)
        if need_disk:
            await self._sample_in_threads(need_disk)

    async def _sample_in_threads(self, shells: list[Sampled]) -> None:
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

    def _publish(self, shell: Sampled, seen: Foreground | None) -> None:
        if seen is None:
            shell.exited.set()
        elif seen != shell.last:
            if shell.is_heard and not (shell.last and shell.last.group == seen.group):
                self._follow_job(shell, seen.group)
            if shell.last and shell.last.cwd != seen.cwd:
                shell.left_cwd = shell.last.cwd
            shell.last, fact = seen, shell.fact(seen)
            self._shells.put(shell.pane.id, fact)
            if self._on_change:
                self._on_change(Sample(shell.pane, fact, seen.activity))

    def _follow_job(self, shell: Sampled, group: int) -> None:
        """Go on from a change of the group that has the terminal."""
        self._exit_waits.cancel(shell)
        self._leaderless.discard(shell)
        if group != shell.process.pid:
            self._exit_waits.start(shell, self._notice_exit, shell, group)
        if group != shell.process.pid or shell.last is None:
            self._ticker.expect_server()


def _pid(info: Json, key: str) -> int | None:
    pid = info.get(key)
    return pid if isinstance(pid, int) and 0 < pid < 2**31 else None
