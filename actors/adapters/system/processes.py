"""The seam to the process table."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

import attrs


@attrs.frozen(kw_only=True)
class Process:
    """One process, as it was when it was described."""

    pid: int
    parent: int
    group: int
    # Seconds from an arbitrary origin. It tells a reused pid from its first holder, and is stored,
    # so it must not move when the clock is set or crook restarts.
    started: float
    name: str
    session: int = attrs.field(default=0, eq=False)  # Its leader's pid. An orphan keeps it.
    stopped: bool = attrs.field(default=False, eq=False)  # As by Ctrl-Z.


class Foreground(NamedTuple):
    """One sample of what a shell's terminal is running."""

    group: int  # The process group that has the shell's terminal.
    shell_name: str  # Changes when the shell is replaced by `exec`.
    cwd: str | None  # The group leader's, else the shell's. None if unreadable.
    cwd_may_be_deleted: bool = False  # Only a look at the disk can tell.
    activity: int = 0  # Moves when the shell has waited for a job, and maybe oftener.


class ShellProbe(Protocol):
    """Samples one shell, again and again."""

    can_stall: bool  # Whether `sample` may wait for a disk, and so needs a thread.

    def needs_group_check(self) -> bool:
        """Whether to ask Herdr for the foreground group, and `tell_group`, before sampling."""

    def tell_group(self, group: int) -> None:
        """Give it the foreground group, as Herdr reports it."""

    def sample(self) -> Foreground | None:
        """Take a sample, or None once the shell exits. Cheap enough for ten calls a second."""

    def close(self) -> None: ...


class ProcessTable(Protocol):
    """Reads processes. One that has gone, or is not ours to read, gives None or an empty value.

    A read may raise OSError while no descriptor is free, which says nothing of the process.
    `cwd`, `cwd_name`, `arguments`, `environment`, `open_files` and any walk over `pids` can stall:
    run those through `in_thread`.
    """

    def pids(self) -> Sequence[int]:
        """The oldest first, as far as is cheap to tell. Raises OSError."""

    def pids_in_group(self, group: int) -> Sequence[int]:
        """Far cheaper than describing every process. Raises OSError."""

    def describe(self, pid: int) -> Process | None: ...

    def is_running(self, pid: int, started: float) -> bool:
        """Whether that very process is not known to have ended. It raises no OSError."""

    def unix_time(self, started: float) -> float:
        """A process's `started`, by the clock on the wall."""

    def cwd(self, pid: int) -> str | None:
        """Its directory, unless that was deleted. It looks at the disk to tell."""

    def cwd_name(self, pid: int) -> str | None:
        """What the system calls its directory, which may have been deleted."""

    def arguments(self, pid: int) -> Sequence[str]: ...

    def environment(self, pid: int) -> Mapping[str, str]:
        """The variables that it started with. Empty means unknown.

        macOS shows none for Apple's own programs, such as /bin/zsh, or after a title such as npm's.
        """

    def open_files(self, pid: int) -> Sequence[str]: ...

    def stdin_is_piped(self, pid: int) -> bool:
        """Whether its standard input is a pipe or a socket."""

    def probe_shell(self, pid: int) -> ShellProbe | None: ...

    async def wait_for_exit(self, process: Process) -> None:
        """It raises no OSError: it waits on while the process cannot be read."""


def pids_where(pids: Iterable[int], attribute: Callable[[int], int], value: int) -> Iterator[int]:
    """Yield each pid for which `attribute`, such as os.getsid, gives `value`."""
    for pid in pids:
        with contextlib.suppress(OSError):
            if attribute(pid) == value:
                yield pid
