"""One process's TCP connections. They are seldom asked for, so every system uses psutil."""

from collections.abc import Set

from crook.actors.adapters.system.psutil_calls import ask


def connections_of(pid: int) -> Set[tuple[int, int]]:
    """The local and the remote port of each connection that a process holds. It can stall."""
    found = ask(pid, lambda process: process.net_connections("tcp")) or ()
    return {(one.laddr.port, one.raddr.port) for one in found if one.laddr and one.raddr}
