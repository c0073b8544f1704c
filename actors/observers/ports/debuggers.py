"""Telling a debugger's port from the command line, so that it is never probed."""

import re
from collections.abc import Sequence

DEBUGGERS = frozenset({"dlv", "gdbserver", "lldb-server", "rdbg"})
NODE_INSPECTOR = 9229
_HOST = r"(?:[^\s,=]*:)?"
_PORT_OPTIONS = re.compile(
    rf"--inspect(?:-brk|-wait|-port)?={_HOST}(\d+)"
    r"|--remote-debugging-port[= ](\d+)"
    rf"|jdwp\S*address={_HOST}(\d+)"
    rf"|debugpy\S* (?:\S+ )*?--listen {_HOST}(\d+)"
)


def is_debugger_port(
    port: int, *, kernel_assigned: bool, name: str, arguments: Sequence[str], node_options: str
) -> bool:
    """Whether this is the port that a debugger listens on.

    A program under a debugger also has its own ports, and those are pages.
    """
    command = " ".join([*arguments, node_options])
    if name in DEBUGGERS or "debugpy/adapter" in command or "debugpy.adapter" in command:
        return True
    named = {int(match[match.lastindex or 0][:6]) for match in _PORT_OPTIONS.finditer(command)}
    # Node opens its default port on a signal too, which leaves no mark on the command line.
    if port == NODE_INSPECTOR and (name.startswith("node") or "--inspect" in command):
        return True
    return port in named or (kernel_assigned and 0 in named)
