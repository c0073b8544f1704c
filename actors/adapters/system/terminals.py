"""The settings of a shell's terminal device, which no call of Herdr's gives."""

import contextlib
import os
import termios
from typing import NamedTuple

from crook.actors.adapters.system.psutil_calls import ask, terminal_device


class TerminalState(NamedTuple):
    """A terminal's size in cells, and how it treats what is typed."""

    columns: int
    rows: int
    is_raw: bool  # A line editor or a full-screen program takes each key as it comes.
    echoes: bool


def terminal_of(shell_pid: int) -> TerminalState | None:
    """Read the terminal that a shell runs on, or None if that fails. It blocks, so use a thread."""
    if (device := ask(shell_pid, terminal_device)) is None:
        return None
    with contextlib.suppress(OSError, termios.error):
        descriptor = os.open(device, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            rows, columns = termios.tcgetwinsize(descriptor)
            modes = termios.tcgetattr(descriptor)[3]
        finally:
            os.close(descriptor)
        if rows and columns:
            is_raw, echoes = not modes & termios.ICANON, bool(modes & termios.ECHO)
            return TerminalState(columns, rows, is_raw, echoes)
    return None
