"""The process table, from /proc."""

import contextlib
import os
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import trio

from crook.actors.adapters.system.processes import Foreground, Process, pids_where

assert sys.platform == "linux"  # So mypy skips the rest when it checks for another system.

CLOCK_TICKS = os.sysconf("SC_CLK_TCK")
STAT_SIZE = 1024
MAX_BLOCK = 2 * 1024 * 1024  # Of a command line or an environment.
DELETED = " (deleted)"  # The kernel adds it to a path, but a real name may end so too.
EXIT_POLL = 0.1
# Descriptors are shared with clients, so a missing process is told apart from running out of them.
GONE = (FileNotFoundError, ProcessLookupError, PermissionError)


class Stat(NamedTuple):
    """The fields of /proc/PID/stat that crook uses."""

    name: str
    alive: bool
    stopped: bool
    parent: int
    group: int
    session: int
    foreground_group: int
    started: float
    child_faults: int = 0  # The page faults of the children that it has waited for.


def parse_stat(line: bytes) -> Stat | None:
    """Parse /proc/PID/stat. The name may hold spaces and brackets, so split at the last one."""
    head, _, tail = line.rpartition(b") ")
    fields = tail.split(b" ", 20)
    try:
        return Stat(
            head.partition(b"(")[2].decode(errors="replace"),
            fields[0] not in (b"Z", b"X"),
            fields[0] == b"T",
            int(fields[1]),
            int(fields[2]),
            int(fields[3]),
            int(fields[5]),
            int(fields[19]) / CLOCK_TICKS,
            int(fields[8]),
        )
    except (IndexError, ValueError, OverflowError):
        return None


def oldest_first(pids: Iterable[int], latest: int) -> list[int]:
    """Order pids by age, as far as they tell it: the count starts again when it reaches its top."""
    return sorted(pids, key=lambda pid: (pid <= latest, pid))


def _read(name: str, limit: int) -> bytes:
    """The start of a file in /proc, or nothing if its process has gone.

    Unbuffered, since a thread waits for the interpreter's lock after each system call.
    """
    try:
        with open(f"/proc/{name}", "rb", buffering=0) as file:
            return file.read(limit)
    except GONE:
        return b""


def _cwd(pid: int) -> str | None:
    """The kernel's name for a process's directory. This reads no disk, even on a hung mount."""
    try:
        return os.readlink(f"/proc/{pid}/cwd")
    except OSError:
        return None


class LinuxShellProbe:
    """A ShellProbe on /proc.

    It keeps its file open: that halves the cost, and pins the process against pid reuse.
    """

    can_stall = False

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._stat_file = os.open(f"/proc/{pid}/stat", os.O_RDONLY)
        self._line = b""
        self._stat: Stat | None = None

    def needs_group_check(self) -> bool:
        return False

    def tell_group(self, group: int) -> None:
        pass

    def sample(self) -> Foreground | None:
        try:
            line = os.pread(self._stat_file, STAT_SIZE, 0)
        except ProcessLookupError:
            return None
        if line != self._line:
            self._line, self._stat = line, parse_stat(line)
        if self._stat is None or not self._stat.alive:
            return None
        group = self._stat.foreground_group
        cwd = None if group == self._pid else _cwd(group)
        if cwd is None:  # Or the leader of a pipeline has exited, or belongs to root.
            cwd = _cwd(self._pid)
        may_be_deleted = cwd is not None and cwd.endswith(DELETED)
        return Foreground(group, self._stat.name, cwd, may_be_deleted, self._stat.child_faults)

    def close(self) -> None:
        os.close(self._stat_file)


class LinuxProcessTable:
    """A ProcessTable on /proc, which waits for exits with pidfds."""

    def pids(self) -> Sequence[int]:
        pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
        latest = _read("loadavg", STAT_SIZE).rpartition(b" ")[2]
        return oldest_first(pids, int(latest or 0))

    def pids_in_group(self, group: int) -> Sequence[int]:
        return list(pids_where(self.pids(), os.getpgid, group))

    def describe(self, pid: int) -> Process | None:
        found = parse_stat(_read(f"{pid}/stat", STAT_SIZE))
        if found is None or not found.alive:
            return None
        return Process(
            pid=pid,
            parent=found.parent,
            group=found.group,
            session=found.session,
            started=found.started,
            name=found.name,
            stopped=found.stopped,
        )

    def is_running(self, pid: int, started: float) -> bool:
        try:
            now = self.describe(pid)
        except OSError:
            return os.path.exists(f"/proc/{pid}")
        return now is not None and now.started == started

    def unix_time(self, started: float) -> float:
        return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + started

    def cwd(self, pid: int) -> str | None:
        path = _cwd(pid)
        return None if path and path.endswith(DELETED) and not os.path.isdir(path) else path

    def cwd_name(self, pid: int) -> str | None:
        return _cwd(pid)

    def arguments(self, pid: int) -> Sequence[str]:
        block = _read(f"{pid}/cmdline", MAX_BLOCK).rstrip(b"\0")
        return os.fsdecode(block).split("\0") if block else []

    def environment(self, pid: int) -> Mapping[str, str]:
        entries = os.fsdecode(_read(f"{pid}/environ", MAX_BLOCK)).split("\0")
        return dict(entry.split("=", 1) for entry in entries if "=" in entry)

    def open_files(self, pid: int) -> Sequence[str]:
        paths = []
        with contextlib.suppress(*GONE):
            for descriptor in os.listdir(f"/proc/{pid}/fd"):
                with contextlib.suppress(*GONE):
                    paths.append(os.readlink(f"/proc/{pid}/fd/{descriptor}"))
        return [path for path in paths if path.startswith("/")]

    def stdin_is_piped(self, pid: int) -> bool:
        try:
            # Not `stat`, which would follow the link to a file that may be on a hung mount.
            return os.readlink(f"/proc/{pid}/fd/0").startswith(("pipe:[", "socket:["))
        except OSError:
            return False

    def probe_shell(self, pid: int) -> LinuxShellProbe | None:
        try:
            return LinuxShellProbe(pid)
        except GONE:
            return None

    async def wait_for_exit(self, process: Process) -> None:
        try:
            descriptor = os.pidfd_open(process.pid)
        except (OSError, AttributeError):  # Gone already, or no pidfd is to be had.
            while self.is_running(process.pid, process.started):  # noqa: ASYNC110
                await trio.sleep(EXIT_POLL)
            return
        try:
            if self.is_running(process.pid, process.started):
                await trio.lowlevel.wait_readable(descriptor)
        finally:
            os.close(descriptor)
