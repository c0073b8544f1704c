"""Owned by PaneMapper: what the operating system says about each pane's shell."""

from typing import NamedTuple

import attrs


@attrs.frozen(kw_only=True)
class Shell:
    terminal_id: str
    pid: int
    started: float  # With `pid`, the process's identity. Comparable with Process.started only.
    foreground_group: int  # The job that has the terminal. In an agent's pane, the agent's.
    at_prompt: bool
    cwd: str | None  # The foreground process's, else the shell's. None if it was deleted.


class ShellId(NamedTuple):
    """Identifies a pane by its shell process, because pane ids change and are reused."""

    pid: int
    started: float

    @classmethod
    def of(cls, shell: Shell) -> "ShellId":
        return cls(shell.pid, shell.started)
