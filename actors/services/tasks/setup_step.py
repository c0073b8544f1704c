"""The step that runs the user's set-up command in the task's pane.

There it has the environment of the user's own shell, can be watched and answered, and outlives
crook. A shell reports no exit status, so a small script runs the command and writes that down.
"""

import contextlib
import os
import shlex
import signal
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

import attrs
import trio

from crook.actors.adapters.herdr.client import HerdrDown, HerdrError, Refused
from crook.actors.services.control.launching import type_command
from crook.actors.services.control.layout import holds_within
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.tasks.task import StepFailed, Task
from crook.actors.support.private_files import write_private
from crook.actors.support.threads import in_thread

DEADLINE = 1800.0
BEGIN_WAIT = 30.0  # A shell may take long over its start-up files.
POLL = 0.25  # No event says that a pane has printed, or that its job has ended.
STOP_WAIT = 3.0
MAX_LINES = 12

SCRIPT = """\
trap : INT QUIT
printf '\\033[H\\033[2J'
echo $$ > {record}
case ${{SHELL##*/}} in sh|ash|bash|dash|ksh|mksh|zsh) strict=-e ;; *) strict= ;; esac
cd {folder} && CROOK_REPO={repo} "${{SHELL:-/bin/sh}}" $strict -c {command}
status=$?
if [ -f {record} ]; then echo $status >> {record}; fi
"""


class Progress(NamedTuple):
    """What the script has written down so far."""

    pid: int | None = None
    status: int | None = None


@attrs.frozen
class SetupFiles:
    """One task's script and its record, in crook's own folder. Every method raises OSError."""

    _folder: Path
    _task_id: str

    @property
    def script(self) -> Path:
        return self._folder / f"{self._task_id}.sh"

    @property
    def _record(self) -> Path:
        return self._folder / f"{self._task_id}.status"

    async def write(self, task: Task) -> None:
        words = {"record": str(self._record), "folder": task.folder, "repo": task.repo}
        quoted = {key: shlex.quote(word) for key, word in (words | {"command": task.setup}).items()}

        def write() -> None:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            self._record.unlink(missing_ok=True)
            write_private(self.script, SCRIPT.format_map(quoted).encode())

        await in_thread(write, key=self._folder)

    async def read(self) -> Progress:
        try:
            text = await in_thread(self._record.read_text, key=self._folder)
        except FileNotFoundError:
            return Progress()
        return Progress(*map(int, filter(str.isdecimal, text.split("\n")[:-1][:2])))

    async def withdraw(self) -> None:
        """Delete the script, so that a line which still waits in a slow shell runs nothing."""
        await in_thread(lambda: self.script.unlink(missing_ok=True), key=self._folder)

    async def remove(self) -> None:
        await self.withdraw()
        await in_thread(lambda: self._record.unlink(missing_ok=True), key=self._folder)


@attrs.frozen
class Setup:
    """One task's set-up. Its methods raise StepFailed, Conflict, HerdrError or OSError."""

    _panes: Panes
    _files: SetupFiles
    _find_pane: Callable[[], Awaitable[PaneHandle | None]]  # Afresh, since a pane can be moved.

    async def is_under_way(self) -> bool:
        """Whether an earlier try still runs, or has succeeded while crook was away."""
        progress = await self._files.read()
        return bool(await self._job(progress)) or (await self._files.read()).status == 0

    async def begin(self, task: Task, handle: PaneHandle, *, is_new: bool) -> None:
        await self._files.write(task)
        await type_command(self._panes, handle, ["/bin/sh", str(self._files.script)], is_new=is_new)

    async def follow(self, show_output: Callable[[str], None]) -> None:
        """Return once the command has succeeded."""
        begin_by = trio.current_time() + BEGIN_WAIT
        with trio.move_on_after(DEADLINE):
            while True:
                with contextlib.suppress(HerdrDown, Refused):  # An outage passes, as does a move.
                    if await self._has_succeeded(show_output, begin_by):
                        return
                await trio.sleep(POLL)
        stopped = await self.stop()
        raise StepFailed(f"The set-up command has run for {DEADLINE / 60:g} minutes. {stopped}")

    async def _has_succeeded(self, show_output: Callable[[str], None], begin_by: float) -> bool:
        before = await self._files.read()
        is_running = bool(await self._job(before))
        now, handle = await self._files.read(), await self._find_pane()
        if handle and now.pid:
            show_output(_last_lines(await handle.screen()))
        if now.status:
            raise StepFailed(f"The set-up command failed with status {now.status}.")
        if now.status == 0:
            return True
        if handle is None:
            raise StepFailed("The pane was closed before the set-up command had ended.")
        if before.pid and not is_running:
            raise StepFailed("The set-up command was killed or suspended in the terminal.")
        if not now.pid and trio.current_time() > begin_by:
            await self._files.withdraw()
            raise StepFailed("The pane's shell did not run the set-up command. See its terminal.")
        return False

    async def stop(self) -> str:
        """Press Ctrl-C at the command, and kill it if it stays. Returns how that went."""
        await self._files.withdraw()
        progress = await self._files.read()

        async def has_ended() -> bool:
            return not await self._job(progress)

        with contextlib.suppress(HerdrError, OSError):
            if not await has_ended() and (handle := await self._find_pane()):
                await handle.press("ctrl+c")
                if not await holds_within(STOP_WAIT, has_ended):
                    for group in await self._job(progress):
                        os.killpg(group, signal.SIGKILL)
            if await holds_within(STOP_WAIT, has_ended):
                await self._files.remove()
                return "The set-up command was stopped."
        return "The set-up command may still be running."

    async def _job(self, progress: Progress) -> set[int]:
        """The script's process groups while it has the pane's terminal, and otherwise none.

        A command such as `bash -i` hands the terminal on to a group of its own.
        """
        if not progress.pid or progress.status is not None or not (pane := await self._find_pane()):
            return set()
        info = await pane.processes()
        shell, front = info.get("shell_pid"), info.get("foreground_process_group_id")
        with contextlib.suppress(OSError):  # It has exited.
            if shell and front not in (None, shell) and os.getsid(progress.pid) == os.getsid(shell):
                return {progress.pid, front}
        return set()


def _last_lines(screen: str) -> str:
    lines = [line.rstrip() for line in screen.splitlines() if line.strip()]
    return "\n".join(lines[-MAX_LINES:])
