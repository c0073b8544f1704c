"""The settings of a shell's terminal device, which no call of Herdr's gives."""

import contextlib
import os
import termios
from typing import NamedTuple


class TerminalState(NamedTuple):
    """A terminal's size in cells, and how it treats what is typed."""

    columns: int
    rows: int
    is_raw: bool  # A line editor or a full-screen program takes each key as it comes.
    echoes: bool


def terminal_of(shell_pid: int) -> TerminalState | None:
    """Read the terminal that a shell runs on, or None if that fails. It blocks, so use a thread."""
    with contextlib.suppress(OSError, termios.error):
        descriptor = os.open(_device(shell_pid), os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            rows, columns = termios.tcgetwinsize(descriptor)
            modes = termios.tcgetattr(descriptor)[3]
        finally:
            os.close(descriptor)
        if rows and columns:
            is_raw, echoes = not modes & termios.ICANON, bool(modes & termios.ECHO)
            return TerminalState(columns, rows, is_raw, echoes)
    return None


def _device(pid: int) -> str:
    """The path of a process's terminal. A shell redirects its own input for a builtin or a widget.

    psutil comes last: it learns the names of terminals once, and misses those opened since.
    """
    for link in (f"/proc/{pid}/fd/{descriptor}" for descriptor in (0, 2, 1)):
        with contextlib.suppress(OSError):
            if os.readlink(link).startswith(("/dev/pts/", "/dev/tty")):
                return link
    import psutil  # Here, because the daemon otherwise never loads it on Linux.

    with contextlib.suppress(psutil.Error):
        return psutil.Process(pid).terminal() or ""
    return ""
