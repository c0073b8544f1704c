"""Finding the process behind a listening socket. These reads can stall: run them in a thread."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs

from crook.actors.adapters.herdr.kinds import recognise
from crook.actors.adapters.system.listeners import Listener, ListenerTable
from crook.actors.adapters.system.processes import Process, ProcessTable
from crook.actors.observers.ports.debuggers import is_debugger_port
from crook.actors.observers.ports.editors import belongs_to_an_editor
from crook.actors.observers.ports.runners import Runner, TmuxSession, pm2_environment, runner_kind

MAX_ANCESTORS = 64
# Node names its main thread, and Linux shows that as the process's name.
THREAD_NAMES = frozenset({"MainThread", "node-MainThread"})


class PaneName(NamedTuple):
    """A pane as its variables name it. They are fixed when its shell starts."""

    socket_path: str
    local_id: str

    @classmethod
    def named_in(cls, environment: Mapping[str, str]) -> "PaneName | None":
        path, pane = environment.get("HERDR_SOCKET_PATH"), environment.get("HERDR_PANE_ID")
        return cls(path, pane) if path and pane else None


@attrs.frozen(kw_only=True)
class Ancestor:
    """A server's process, or one that it descends from."""

    process: Process
    directory: str  # Where it is, or where it was started if it has moved to "/". May be empty.
    is_at_root: bool
    pane: PaneName | None
    conversation: str  # The Codex conversation whose command it is, if any.
    agent: str | None  # Its kind, if it is one.
    runner: Runner | None
    tmux_session: TmuxSession | None
    stdin_is_piped: bool

    @property
    def is_codex_command(self) -> bool:
        """Whether this child of Codex is a command, and no MCP server.

        A command that wipes its variables, as gunicorn does, still leads a session.
        """
        leads_session = self.process.session == self.process.pid
        return bool(self.conversation) or (leads_session and not self.stdin_is_piped)


@attrs.frozen(kw_only=True)
class Owner:
    """The process behind a listener, with all that attribution needs to know of it."""

    process: Process  # The one that holds the socket.
    name: str
    lineage: tuple[Ancestor, ...]  # The one that serves, then its ancestors, short of `runner`.
    runner: Ancestor | None  # The shared daemon that it runs under.
    viewers: tuple[Process, ...]  # The tmux clients that show it, and their ancestors.
    leader_is_agent: bool  # Of its process group.
    is_debugger: bool
    is_editors: bool
    # pm2 holds the sockets of all its clusters. Each of these is the owner if that worker serves.
    workers: tuple["Owner", ...] = ()

    @property
    def is_under_codex(self) -> bool:
        return self.runner is not None and self.runner.runner is Runner.CODEX


def find_owners(
    wanted: Collection[Listener], table: ListenerTable, processes: ProcessTable
) -> dict[Listener, Owner | None]:
    """Find each listener's process, or None if its holder cannot be described just now.

    One that no process of ours holds is left out.
    """
    missing = set(wanted)
    owners: dict[Listener, Owner | None] = {}
    # A new socket nearly always belongs to a new process, so the walk ends early.
    for pid in reversed(processes.pids()):
        held = table.sockets_of(pid)
        found = [listener for listener in missing if listener.socket_id in held]
        owners |= dict.fromkeys(found)
        lineage = _lineage(pid, processes) if found else ()
        for listener in found if lineage else ():
            line = lineage
            # Forked workers share the socket. It is the eldest's.
            while len(line) > 1 and listener.socket_id in table.sockets_of(line[1].pid):
                line = line[1:]
            owners[listener] = _owner_with_workers(listener, line, table, processes)
            missing.remove(listener)
        if not missing:
            break
    return owners


def _lineage(pid: int, processes: ProcessTable) -> tuple[Process, ...]:
    """A process and its ancestors, nearest first."""
    line: list[Process] = []
    process = processes.describe(pid)
    while process and len(line) <= MAX_ANCESTORS:
        line.append(process)
        process = _elder_of(process, processes)
    return tuple(line)


def _elder_of(process: Process, processes: ProcessTable) -> Process | None:
    """Its parent. For an orphan, as `nohup … &` leaves, the leader of its session."""
    parent = processes.describe(process.parent) if process.parent > 1 else None
    was_adopted = parent is None or parent.session != process.session
    if was_adopted and process.session > 1 and process.session != process.pid:
        return processes.describe(process.session) or parent
    return parent


def _ancestor(process: Process, processes: ProcessTable) -> Ancestor:
    arguments = processes.arguments(process.pid)
    inherited = processes.environment(process.pid)
    environment = pm2_environment(inherited)
    directory = processes.cwd_name(process.pid) or ""
    if is_at_root := directory == "/":
        directory = environment.get("PWD", "")
    return Ancestor(
        process=process,
        directory=directory if os.path.isabs(directory) else "",
        is_at_root=is_at_root,
        pane=PaneName.named_in(environment),
        # A subagent's commands have a thread id of their own, and their root's session id.
        conversation=environment.get("CODEX_SESSION_ID") or environment.get("CODEX_THREAD_ID", ""),
        agent=recognise(process.name, arguments),
        runner=runner_kind(process.name, arguments),
        tmux_session=TmuxSession.named_in(inherited),
        stdin_is_piped=processes.stdin_is_piped(process.pid),
    )


def _owner_with_workers(
    listener: Listener, line: Sequence[Process], table: ListenerTable, processes: ProcessTable
) -> Owner:
    owner = _owner(listener, line, table, processes)
    if owner.lineage[0].runner is not Runner.PM2:
        return owner
    workers = (
        _owner(listener, (worker, *line), table, processes)
        for worker in _cluster_workers(owner.process, processes)
    )
    as_owners = (attrs.evolve(worker, process=owner.process) for worker in workers)
    return attrs.evolve(owner, workers=tuple(as_owners))


def _cluster_workers(daemon: Process, processes: ProcessTable) -> Iterator[Process]:
    for process in filter(None, map(processes.describe, processes.pids())):
        if process.parent == daemon.pid and "pm2_env" in processes.environment(process.pid):
            yield process


def _owner(
    listener: Listener, line: Sequence[Process], table: ListenerTable, processes: ProcessTable
) -> Owner:
    process = line[0]
    lineage, runner = [_ancestor(process, processes)], None
    for ancestor in (_ancestor(elder, processes) for elder in line[1:]):
        if ancestor.runner:
            runner = ancestor
            break
        lineage.append(ancestor)

    sessions = (ancestor.tmux_session for ancestor in lineage)
    session = next(filter(None, sessions), None) if process.pid != os.getpid() else None
    if session and runner is None and (server := processes.describe(session.server)):
        runner = named if (named := _ancestor(server, processes)).runner else None
    # Where Herdr itself runs in tmux, its panes have variables that tmux lacks.
    in_tmux = runner and {ancestor.pane for ancestor in lineage} <= {runner.pane, None}

    arguments = processes.arguments(process.pid)
    leader = processes.describe(process.group)
    name = process.name
    if name in THREAD_NAMES and arguments:
        name = os.path.basename(_without_title(arguments[0]))
    return Owner(
        process=process,
        name=_without_title(name),
        lineage=tuple(lineage),
        runner=runner,
        viewers=_viewers(session, processes) if session and in_tmux else (),
        leader_is_agent=bool(leader and recognise(leader.name, processes.arguments(leader.pid))),
        is_debugger=is_debugger_port(
            listener.port,
            kernel_assigned=listener.port in table.ephemeral_ports,
            name=name,
            arguments=arguments,
            node_options=processes.environment(process.pid).get("NODE_OPTIONS", ""),
        ),
        is_editors=belongs_to_an_editor(name, arguments, piped=lineage[0].stdin_is_piped),
    )


def _without_title(name: str) -> str:
    """The program in a title such as "next-server (v16)", "gunicorn: master" or "node /app.js"."""
    return re.split(r" [(/]|: ", name, maxsplit=1)[0]


def _viewers(session: TmuxSession, processes: ProcessTable) -> tuple[Process, ...]:
    # Root reads every user's variables, and must not run a program that those choose.
    variables = processes.environment(session.server) if os.geteuid() else os.environ
    clients = session.clients(variables.get("PATH", os.defpath))
    return tuple(process for client in clients for process in _lineage(client, processes))
