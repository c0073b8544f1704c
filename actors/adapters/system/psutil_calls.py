"""Asking psutil about a process, with its faults on macOS allowed for.

Three of these reach into psutil's private parts, so it is pinned below its next major version.
"""

import contextlib
import errno
import os
import threading
from collections.abc import Callable
from typing import TypeVar

import psutil
from psutil import _psposix

T = TypeVar("T")

# On macOS a call that fails with no errno raises RuntimeError, or for arguments SystemError.
UNREADABLE = (psutil.Error, OSError, ValueError, RuntimeError, SystemError)

_terminal_map_lock = threading.Lock()


def ask(pid: int, question: Callable[[psutil.Process], T]) -> T | None:
    """Read something about a process. Returns None if it has gone or cannot be read."""
    try:
        return question(psutil.Process(pid))
    except UNREADABLE:
        return None


def all_pids() -> list[int]:
    """Every pid but 0, which macOS lists and system calls take for the caller. Raises OSError."""
    try:
        return [pid for pid in psutil.pids() if pid]
    except RuntimeError as error:  # The table kept growing while it was read.
        raise OSError(errno.EAGAIN, str(error)) from error


def start_of(process: psutil.Process) -> float:
    """When it started, as the kernel recorded it. With its pid, this is its identity.

    The public `create_time` moves with the boot time, which sleep or a clock correction changes.
    """
    return float(process._proc.create_time(monotonic=True))  # type: ignore[attr-defined]


def has_ended(pid: int, started: float) -> bool:
    """Whether a process is known to have ended. One that cannot be read has not."""
    try:
        process = psutil.Process(pid)
        return start_of(process) != started or process.status() == psutil.STATUS_ZOMBIE
    except UNREADABLE as error:
        return isinstance(error, psutil.NoSuchProcess)


def unix_time(started: float) -> float:
    """A `start_of` by the clock on the wall. Only Linux counts it from boot."""
    return psutil.boot_time() + started if psutil.LINUX else started


def name_of(process: psutil.Process) -> str:
    """Its name. A long one stays as the kernel cut it if its arguments cannot be read."""
    try:
        return process.name()
    except UNREADABLE:
        return str(process._proc.name())  # type: ignore[attr-defined]


def arguments_of(process: psutil.Process) -> list[str]:
    """Its arguments, without the empty ones that macOS leaves after a title such as npm's."""
    words = process.cmdline()
    while words and not words[-1]:
        words.pop()
    return words


def terminal_device(process: psutil.Process) -> str | None:
    """A path that opens its terminal, if it has one."""
    # A shell redirects its own input for a builtin or a widget, so all three are tried.
    for descriptor in (0, 2, 1) if psutil.LINUX else ():
        link = f"/proc/{process.pid}/fd/{descriptor}"
        with contextlib.suppress(OSError):
            if os.readlink(link).startswith(("/dev/pts/", "/dev/tty")):
                return link
    with _terminal_map_lock:
        if device := process.terminal():
            return device
        # psutil lists the terminals once, and so misses those opened since.
        _psposix.get_terminal_map.cache_clear()  # type: ignore[attr-defined]
        return process.terminal()
