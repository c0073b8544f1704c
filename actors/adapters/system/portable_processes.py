"""The process table through psutil, for systems with no /proc."""

import os
from collections.abc import Mapping, Sequence

import psutil
import trio

from crook.actors.adapters.system.processes import Foreground, Process, pids_where
from crook.actors.adapters.system.psutil_calls import (
    all_pids,
    arguments_of,
    ask,
    has_ended,
    name_of,
    start_of,
    unix_time,
)
from crook.actors.adapters.system.shells import is_shell

EXIT_POLL = 0.1


def _cwd(pid: int) -> str | None:
    return ask(pid, psutil.Process.cwd) or None


def _activity_signature(process: psutil.Process) -> object:
    """A value that changes when the foreground group may have.

    A shell wakes whenever a job of its own starts, stops or ends.
    """
    with process.oneshot():
        halted = process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE)
        return halted, is_shell(name_of(process)) and process.num_ctx_switches()


class PortableShellProbe:
    """A ShellProbe that is told the foreground group.

    No portable call gives another terminal's foreground group, but Herdr knows it.
    """

    can_stall = True  # psutil, or the kernel under it, may look at the directory that it names.

    def __init__(self, shell: psutil.Process) -> None:
        self._pid, self._started = shell.pid, start_of(shell)
        self._group = shell.pid
        self._recent_activity: list[object] = [None, None]
        self._wakings = 0  # Not every system counts what a shell's children have used.

    def needs_group_check(self) -> bool:
        """True for two samples after any activity, and while the shell's cannot be read.

        One would not do: the job takes the terminal just after the shell forks.
        """
        activity = {pid: ask(pid, _activity_signature) for pid in {self._pid, self._group}}
        changed_lately = self._recent_activity != [activity, activity]
        self._wakings += self._recent_activity[1] not in (None, activity)
        self._recent_activity = [self._recent_activity[1], activity]
        return changed_lately or activity[self._pid] is None

    def tell_group(self, group: int) -> None:
        self._group = group

    def sample(self) -> Foreground | None:
        shell = ask(self._pid, _describe)
        if shell is None or shell.started != self._started:
            return None
        leader = self._group if psutil.pid_exists(self._group) else shell.pid
        cwd = _cwd(leader) or _cwd(shell.pid)
        return Foreground(self._group, shell.name, cwd, bool(cwd), self._wakings)

    def close(self) -> None:
        pass


def _describe(process: psutil.Process) -> Process | None:
    with process.oneshot():
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        return Process(
            pid=process.pid,
            parent=process.ppid(),
            group=os.getpgid(process.pid),
            session=os.getsid(process.pid),
            started=start_of(process),
            name=name_of(process),
            stopped=process.status() == psutil.STATUS_STOPPED,
        )


def _stdin_is_socket(process: psutil.Process) -> bool:
    """Whether standard input is a Unix socket. psutil cannot see pipes.

    Node, Bun and so most agents give their children socket pairs.
    """
    return any(connection.fd == 0 for connection in process.net_connections("unix"))


class PortableProcessTable:
    """A ProcessTable on psutil, which polls for exits."""

    def pids(self) -> Sequence[int]:
        return all_pids()

    def pids_in_group(self, group: int) -> Sequence[int]:
        return list(pids_where(self.pids(), os.getpgid, group))

    def describe(self, pid: int) -> Process | None:
        return ask(pid, _describe)

    def is_running(self, pid: int, started: float) -> bool:
        return not has_ended(pid, started)

    def unix_time(self, started: float) -> float:
        return unix_time(started)

    def cwd(self, pid: int) -> str | None:
        path = _cwd(pid)
        return path if path and os.path.isdir(path) else None

    def cwd_name(self, pid: int) -> str | None:
        return _cwd(pid)

    def arguments(self, pid: int) -> Sequence[str]:
        return ask(pid, arguments_of) or []

    def environment(self, pid: int) -> Mapping[str, str]:
        return ask(pid, psutil.Process.environ) or {}

    def open_files(self, pid: int) -> Sequence[str]:
        return [file.path for file in ask(pid, psutil.Process.open_files) or ()]

    def stdin_is_piped(self, pid: int) -> bool:
        return bool(ask(pid, _stdin_is_socket))

    def probe_shell(self, pid: int) -> PortableShellProbe | None:
        return ask(pid, PortableShellProbe)

    async def wait_for_exit(self, process: Process) -> None:
        while self.is_running(process.pid, process.started):  # noqa: ASYNC110
            await trio.sleep(EXIT_POLL)
