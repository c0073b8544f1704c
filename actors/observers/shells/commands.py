"""CommandObserver: what each shell runs, while a client follows the inbox."""

import contextlib
import os
from functools import partial
from typing import NoReturn

import trio

from crook.actors.adapters.system.processes import ProcessTable
from crook.actors.adapters.system.shells import is_shell, runs_a_script
from crook.actors.observers.shells.follower import LOOK_AGAIN_AFTER, READ_DEADLINE
from crook.actors.observers.shells.inspection import inspect_job
from crook.actors.observers.shells.spoken import spoken_command
from crook.actors.support.tasks import KeyedTasks
from crook.actors.support.threads import in_thread
from crook.bus import Bus, Subscription, Writer, wait_until
from crook.bus.facts.commands import RunningCommand
from crook.bus.facts.demand import INBOX
from crook.bus.facts.shells import Shell
from crook.bus.feed import now_ms

SETTLED_AFTER_MS = 3000


class CommandObserver:
    """Reads a job's arguments when it takes the terminal, and at no other time."""

    def __init__(
        self, bus: Bus, commands: Writer[str, RunningCommand], processes: ProcessTable
    ) -> None:
        self._bus = bus
        self._commands = commands
        self._processes = processes

    async def run(self) -> NoReturn:
        demand = self._bus.demand
        while True:
            self._commands.retain(())
            await wait_until(lambda: INBOX in demand, demand)
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._follow, KeyedTasks[str](nursery))
                await wait_until(lambda: INBOX not in demand, demand)
                nursery.cancel_scope.cancel()

    async def _follow(self, tasks: KeyedTasks[str]) -> NoReturn:
        shells = self._bus.shells
        with Subscription(shells) as changes:
            changed = set(shells)
            while True:
                for pane_id in changed:
                    shell = shells.get(pane_id)
                    if shell and not shell.at_prompt:
                        tasks.start(pane_id, self._look, pane_id, shell)
                    else:
                        tasks.cancel(pane_id)
                        self._commands.drop(pane_id)
                changed = set((await changes.next())[shells])

    async def _look(self, pane_id: str, shell: Shell) -> None:
        """Publish the job, and look again for a moment: it may still be a launcher, or a fork."""
        unknown = RunningCommand(
            terminal_id=shell.terminal_id, group=shell.foreground_group, words=""
        )
        for pause in (0, *LOOK_AGAIN_AFTER):
            await trio.sleep(pause)
            found = None
            with contextlib.suppress(OSError):
                read = partial(read_command, self._processes, shell)
                found = await in_thread(read, key=(self, pane_id), within=READ_DEADLINE)
            await trio.lowlevel.checkpoint_if_cancelled()
            self._commands.put(pane_id, command := found or unknown)
            if command.since and now_ms() - command.since > SETTLED_AFTER_MS:
                return


def read_command(processes: ProcessTable, shell: Shell) -> RunningCommand | None:
    """The shell's foreground job, or None for a nested shell's prompt. It blocks."""
    group = shell.foreground_group
    process, arguments = processes.describe(group), processes.arguments(group)
    is_subshell = group != shell.pid and arguments == processes.arguments(shell.pid)
    if process is None or not arguments or is_subshell:  # A pipeline outlives its first command.
        job = inspect_job(processes, shell.pid, group)
        process = next(iter(job.children), None)
        arguments = next(iter(job.commands), ())
    if process is None or not arguments:
        return None
    is_script = runs_a_script(arguments)
    if is_shell(os.path.basename(arguments[0])) and not is_script:
        return None
    # After `exec`, the process is older than its command. Whole seconds, as the clock wavers.
    knows_start = group != shell.pid or is_script
    return RunningCommand(
        terminal_id=shell.terminal_id,
        group=group,
        words=spoken_command(arguments),
        since=int(processes.unix_time(process.started)) * 1000 if knows_start else None,
    )
