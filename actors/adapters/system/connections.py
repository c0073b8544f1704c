"""One process's TCP connections. They are seldom asked for, so every system uses psutil."""

from collections.abc import Set


def connections_of(pid: int) -> Set[tuple[int, int]]:
    """The local and the remote port of each connection that a process holds. It can stall."""
    import psutil  # Here, because the daemon otherwise never loads it on Linux.

    try:
        found = psutil.Process(pid).net_connections("tcp")
    except (psutil.Error, OSError):
        return frozenset()
    return {(one.laddr.port, one.raddr.port) for one in found if one.laddr and one.raddr}
