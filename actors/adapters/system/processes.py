"""The seam to the process table."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import attrs


@attrs.frozen(kw_only=True)
class Process:
    pid: int
    parent: int
    group: int
    started: float  # Seconds from an arbitrary origin. Tells a reused pid from its first holder.
    name: str
    stopped: bool = attrs.field(default=False, eq=False)  # As by Ctrl-Z.


class Foreground(NamedTuple):
    group: int  # The process group that has the shell's terminal.
    shell_name: str  # Changes when the shell is replaced by `exec`.
    cwd: str | None  # The group leader's, else the shell's. None if deleted or unreadable.


class ShellProbe(Protocol):
    def needs_group_check(self) -> bool:
        """Whether to ask Herdr for the foreground group, and `tell_group`, before sampling."""

    def tell_group(self, group: int) -> None: ...

    def sample(self) -> Foreground | None:
        """Cheap enough to call ten times a second on the event loop. None once the shell exits."""

    def close(self) -> None: ...


class ProcessTable(Protocol):
    """A process that has gone, or is not ours to read, gives None or an empty value.

    `arguments`, `environment` and any walk over `pids` can stall: run those in a thread.
    """

    def pids(self) -> Sequence[int]: ...

    def describe(self, pid: int) -> Process | None: ...

    def cwd(self, pid: int) -> str | None: ...

    def arguments(self, pid: int) -> Sequence[str]: ...

    def environment(self, pid: int) -> Mapping[str, str]: ...

    def stdin_is_piped(self, pid: int) -> bool:
        """Whether its standard input is a pipe or a socket."""

    def probe_shell(self, pid: int) -> ShellProbe | None: ...

    async def wait_for_exit(self, process: Process) -> None: ...
