"""Owned by PaneMapper: what the operating system says about each pane's shell."""

from typing import NamedTuple

import attrs

from crook.bus.facts.herdr import Pane
from crook.bus.table import Lookup, Status


@attrs.frozen(kw_only=True)
class Shell:
    """A pane's first process, and what has its terminal."""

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


def shell_of(shells: Lookup[str, Shell], pane: Pane) -> Shell | None:
    """The pane's shell. Herdr reuses pane ids, so one counts only for its own terminal."""
    shell = shells.get(pane.id)
    return shell if shell is not None and shell.terminal_id == pane.terminal_id else None


def directory_of(shells: Lookup[str, Shell], pane: Pane) -> str | None:
    """Where the pane's foreground process is. None if that is deleted, or not known yet.

    If the shell cannot be seen, Herdr's last word stands in.
    """
    if shell := shell_of(shells, pane):
        return shell.cwd
    return pane.reported_cwd if shells.status_of(pane.id) is Status.UNAVAILABLE else None
