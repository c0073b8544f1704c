"""Finding the process behind a listening socket. These reads can stall: run them in a thread."""

import itertools
import os
from collections.abc import Collection

import attrs

from crook.actors.adapters.git.location import tree_of
from crook.actors.adapters.herdr.kinds import recognise
from crook.actors.adapters.system.listeners import Listener, ListenerTable
from crook.actors.adapters.system.processes import Process, ProcessTable
from crook.actors.observers.ports.debuggers import is_debugger_port

MAX_ANCESTORS = 64
# Node names its main thread, and Linux shows that as the process's name.
THREAD_NAMES = frozenset({"MainThread", "node-MainThread"})


@attrs.frozen(kw_only=True)
class Owner:
    """The process behind a listener, with all that attribution needs to know of it."""

    process: Process
    name: str
    lineage: tuple[Process, ...]  # The process itself, then its parents, short of a shared server.
    inherited_pane: tuple[str, str] | None  # HERDR_SOCKET_PATH and HERDR_PANE_ID.
    conversation: str  # The Codex conversation whose command it is, if any.
    tree: str  # Of its directory. Empty if that cannot be read.
    is_agent: bool
    leader_is_agent: bool  # Of its process group.
    stdin_is_piped: bool
    is_debugger: bool


def find_owners(
    wanted: Collection[Listener], table: ListenerTable, processes: ProcessTable
) -> dict[Listener, Owner]:
    """Find each listener's process. One that no readable process holds is left out."""
    missing = set(wanted)
    owners = {}
    # A new socket nearly always belongs to a new process, so the walk ends early.
    for pid in sorted(processes.pids(), reverse=True):
        held = table.sockets_of(pid)
        found = [listener for listener in missing if listener.socket_id in held]
        lineage = _lineage(pid, processes) if found else ()
        for listener in found if lineage else ():
            line = lineage
            # Forked workers share the socket. It is the eldest's.
            while len(line) > 1 and listener.socket_id in table.sockets_of(line[1].pid):
                line = line[1:]
            owners[listener] = _describe(listener, line, table, processes)
            missing.remove(listener)
        if not missing:
            break
    return owners


def _lineage(pid: int, processes: ProcessTable) -> tuple[Process, ...]:
    """A process and its ancestors, nearest first."""
    line: list[Process] = []
    while len(line) <= MAX_ANCESTORS and (process := processes.describe(pid)):
        line.append(process)
        if (pid := process.parent) <= 1:
            break
    return tuple(line)


def _is_shared_server(process: Process, processes: ProcessTable) -> bool:
    """Whether this is the server that runs every Codex's commands. The first Codex starts it."""
    arguments = processes.arguments(process.pid)
    return {"app-server", "--listen"} <= {*arguments} and recognise(
        process.name, arguments
    ) == "codex"


def _describe(
    listener: Listener, lineage: tuple[Process, ...], table: ListenerTable, processes: ProcessTable
) -> Owner:
    process = lineage[0]
    arguments = processes.arguments(process.pid)
    environment = processes.environment(process.pid)
    leader = processes.describe(process.group)
    socket_path, pane = environment.get("HERDR_SOCKET_PATH"), environment.get("HERDR_PANE_ID")
    # A subagent's commands have a thread id of their own, and their root's session id.
    conversation = environment.get("CODEX_SESSION_ID") or environment.get("CODEX_THREAD_ID", "")
    own_line = tuple(itertools.takewhile(lambda p: not _is_shared_server(p, processes), lineage))
    if conversation or own_line != lineage:
        pane = None  # It may be that of whichever pane started Codex's server.
    name = process.name
    if name in THREAD_NAMES and arguments:
        name = os.path.basename(arguments[0])
    return Owner(
        process=process,
        name=name.partition(" (")[0],  # The kernel cuts "next-server (v16.0.1)" short.
        lineage=own_line,
        inherited_pane=(socket_path, pane) if socket_path and pane else None,
        conversation=conversation,
        tree=tree_of(cwd) if (cwd := processes.cwd(process.pid)) else "",
        is_agent=recognise(process.name, arguments) is not None,
        leader_is_agent=bool(leader and recognise(leader.name, processes.arguments(leader.pid))),
        stdin_is_piped=processes.stdin_is_piped(process.pid),
        is_debugger=is_debugger_port(
            listener.port,
            kernel_assigned=listener.port in table.ephemeral_ports,
            name=name,
            arguments=arguments,
            node_options=environment.get("NODE_OPTIONS", ""),
        ),
    )
