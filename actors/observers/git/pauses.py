"""Tells an operation that has stopped from one that git is still carrying out."""

from collections.abc import Callable

import trio

from crook.actors.adapters.git.paused import Marks, read_marks, running_git_commands
from crook.actors.adapters.git.repo import OpenRepo
from crook.actors.adapters.system.processes import Process, ProcessTable
from crook.actors.support.threads import in_thread

HEALTHY_OPERATION = 1.0  # Most rebases are over by then, and their steps are not worth showing.


class MovedOn(Exception):
    """git has written since the reading began, so another is needed."""


class PauseJudge:
    """For one work tree. `on_exit` is called when a git that outlasted the wait has ended."""

    def __init__(
        self, processes: ProcessTable, nursery: trio.Nursery, on_exit: Callable[[], None]
    ) -> None:
        self._processes = processes
        self._nursery = nursery
        self._on_exit = on_exit
        self._slow_commands: set[Process] = set()

    async def confirm(self, repo: OpenRepo, marks: Marks) -> Marks | None:
        """The marks once the git that made them has gone, or None while a slow one runs.

        Call it for a marker or a conflict that is new. Raises MovedOn, GitError or DiskTimeout.
        """
        root = repo.location.root
        commands = await in_thread(lambda: running_git_commands(self._processes, root), key=root)
        if not self._slow_commands.isdisjoint(commands):
            return None
        with trio.move_on_after(HEALTHY_OPERATION) as wait:
            for command in commands:
                await self._processes.wait_for_exit(command)
        if wait.cancelled_caught:
            for command in commands:
                self._slow_commands.add(command)
                self._nursery.start_soon(self._report_exit, command)
            raise MovedOn
        now = await read_marks(repo)
        if now.written != marks.written:
            raise MovedOn
        return now

    async def _report_exit(self, command: Process) -> None:
        await self._processes.wait_for_exit(command)
        self._slow_commands.discard(command)
        self._on_exit()
