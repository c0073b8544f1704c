"""Stand-ins for the seams to the operating system, which a test changes by hand."""

import errno
import itertools
import os
import threading

import attrs
import trio

from crook.actors.adapters.system.files import WATCH_DEADLINE, FileChanges, WatchLimit
from crook.actors.adapters.system.listeners import Listener
from crook.actors.adapters.system.processes import Foreground, Process
from crook.actors.support.threads import DiskTimeout
from crook.bus import Flag


@attrs.define(kw_only=True)
class FakeProcess:
    pid: int
    name: str = "bash"
    parent: int = 1
    group: int = attrs.Factory(lambda self: self.pid, takes_self=True)
    foreground: int = attrs.Factory(lambda self: self.pid, takes_self=True)
    session: int = 0
    started: float = 0
    stopped: bool = False
    cwd: str | None = "/shop"
    arguments: tuple = ()
    environment: dict = attrs.Factory(dict)
    piped: bool = False
    open_files: tuple = ()
    exited: trio.Event = attrs.Factory(trio.Event)


class FakeProbe:
    """Like Linux's, or with `table.portable` like the one that must be told the group."""

    def __init__(self, table, shell):
        self._table, self._shell, self._told = table, shell, shell.pid
        self.can_stall = table.portable

    def needs_group_check(self):
        return self._table.portable and self._told != self._shell.foreground

    def tell_group(self, group):
        self._told = group

    def sample(self):
        table, shell = self._table, self._shell
        table.samples += 1
        if shell.pid in table.hung:
            table.recovered.wait()
        if shell.exited.is_set():
            return None
        group = self._told if table.portable else shell.foreground
        return Foreground(group, shell.name, table.running.get(group, shell).cwd, table.portable)

    def close(self):
        self._table.open_probes.remove(self)


class FakeProcesses:
    def __init__(self):
        self.running, self.open_probes = {}, set()
        self.portable, self.samples = False, 0
        self.hung, self.recovered = set(), threading.Event()
        self.out_of_descriptors = False

    def spawn(self, pid, **fields):
        self.running[pid] = FakeProcess(pid=pid, **fields)
        return self.running[pid]

    def exit(self, pid):
        self.running.pop(pid).exited.set()

    def pids(self):
        return sorted(self.running)

    def pids_in_group(self, group):
        return [pid for pid, process in self.running.items() if process.group == group]

    def describe(self, pid):
        if self.out_of_descriptors:
            raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))
        if (process := self.running.get(pid)) is None:
            return None
        return Process(
            **{field.name: getattr(process, field.name) for field in attrs.fields(Process)}
        )

    def is_running(self, pid, started):
        return pid in self.running and self.running[pid].started == started

    def cwd(self, pid):
        return self.running[pid].cwd

    def cwd_name(self, pid):
        return self.running[pid].cwd

    def arguments(self, pid):
        return self.running[pid].arguments

    def environment(self, pid):
        return self.running[pid].environment if pid in self.running else {}

    def open_files(self, pid):
        return self.running[pid].open_files

    def stdin_is_piped(self, pid):
        return self.running[pid].piped

    def probe_shell(self, pid):
        self.open_probes.add(probe := FakeProbe(self, self.running[pid]))
        return probe

    async def wait_for_exit(self, process):
        if process.pid in self.running:
            await self.running[process.pid].exited.wait()


class FakeTerminalWatch:
    def __init__(self, terminals, pid, on_write):
        self._terminals, self.pid, self.on_write = terminals, pid, on_write

    def arm(self):
        if not self._terminals.full:
            self._terminals.armed.add(self)
        return self in self._terminals.armed

    def close(self):
        self._terminals.armed.discard(self)


class FakeTerminals:
    """Hears only the writes that the test reports, and nothing until `is_heard` is set."""

    def __init__(self):
        self.is_heard, self.full, self.armed = False, False, set()

    def watch(self, pid, on_write):
        return FakeTerminalWatch(self, pid, on_write) if self.is_heard else None

    def write(self, pid):
        for watch in [watch for watch in self.armed if watch.pid == pid]:
            watch.close()
            watch.on_write()


class FakeListeners:
    """A socket listens for as long as one of the processes that hold it runs."""

    ephemeral_ports = range(32768, 61000)

    def __init__(self, processes):
        self._processes, self._holders, self._ids = processes, {}, itertools.count(1)
        self.error = None

    def listen(self, port, *pids, address="127.0.0.1"):
        self._holders[Listener(address, port, next(self._ids))] = pids

    async def listeners(self):
        await trio.lowlevel.checkpoint()
        if self.error:
            raise self.error
        running = self._processes.running.keys()
        return {listener for listener, pids in self._holders.items() if running & pids}

    def sockets_of(self, pid):
        return {listener.socket_id for listener, pids in self._holders.items() if pid in pids}


class FakeWatcher:
    """Watches directories of the real disk, but hears only what the test reports."""

    def __init__(self):
        self.watched, self.hung, self.full = set(), set(), False
        self._paths, self._overflowed, self._reported = set(), False, Flag()

    def report(self, *paths, overflowed=False):
        for path in map(str, paths):
            assert self.watched & {path, os.path.dirname(path)}, f"no watch would see {path}"
            self._paths.add(path)
        self._overflowed |= overflowed
        self._reported.set()

    async def watch(self, directories, key=None):
        await trio.lowlevel.checkpoint()
        if self.full:
            raise WatchLimit(0, "no room")
        if self.hung.intersection(directories):
            await trio.sleep(WATCH_DEADLINE)
            raise DiskTimeout
        self.watched |= (found := set(filter(os.path.isdir, directories)))
        return found

    def unwatch(self, directory):
        self.watched.discard(directory)

    async def changes(self):
        await self._reported.wait()
        self._reported.clear()
        paths, overflowed, self._paths, self._overflowed = (
            self._paths,
            self._overflowed,
            set(),
            False,
        )
        directories = set(filter(os.path.isdir, paths))
        return FileChanges(paths=paths, directories=directories, overflowed=overflowed)

    def close(self):
        self.watched.clear()
