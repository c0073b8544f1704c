"""Listening sockets through psutil, process by process: on macOS the whole table needs root."""

import contextlib
import ipaddress
import os
import sys
from collections.abc import Set
from typing import NamedTuple

import psutil
import trio

from crook.actors.adapters.system.connections import connections_of
from crook.actors.adapters.system.listeners import Listener, address_text, linux_ephemeral_ports
from crook.actors.support.threads import in_thread

SHARE = 0.1  # Of the time, at most, is spent scanning.
AUDITED_PER_SCAN = 8
SCAN_DEADLINE = 10.0  # psutil may look at the files that a process has open.

Bind = tuple[str, int]


class _Seen(NamedTuple):
    """What a process listened on when it was last read."""

    started: float
    activity: object
    binds: frozenset[Bind]


def _binds(process: psutil.Process) -> frozenset[Bind]:
    """The addresses and ports that a process listens on."""
    return frozenset(
        (
            address_text(ipaddress.ip_address(found.laddr.ip.partition("%")[0]).packed),
            found.laddr.port,
        )
        for found in process.net_connections("tcp")
        if found.status == psutil.CONN_LISTEN and found.laddr
    )


def _socket_id(bind: Bind, pid: int, started: float) -> int:
    """An id that differs when a server restarts. psutil gives no inode."""
    return hash((bind, pid, started))


class PortableListenerTable:
    """A ListenerTable that scans processes, and rests between scans to bound its cost."""

    def __init__(self) -> None:
        self.ephemeral_ports = range(49152, 65536)
        if sys.platform == "linux":
            self.ephemeral_ports = linux_ephemeral_ports()
        self._seen: dict[int, _Seen] = {}  # Least lately read first.
        self._held: dict[int, set[int]] = {}
        self._turn = trio.Lock()
        self._rested_at = 0.0

    async def listeners(self) -> Set[Listener]:
        async with self._turn:
            await trio.sleep_until(self._rested_at)
            started = trio.current_time()
            listeners = await in_thread(self._scan, key=self, within=SCAN_DEADLINE)
            self._rested_at = started + min((trio.current_time() - started) / SHARE, 0.5)
        return listeners

    async def is_listening(self, socket_id: int, pid: int) -> bool:
        def look() -> bool:
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(pid)
                started = process.create_time()
                return socket_id in (_socket_id(bind, pid, started) for bind in _binds(process))
            return False

        return await in_thread(look, key=("sockets", pid), within=SCAN_DEADLINE)

    def connections_of(self, pid: int) -> Set[tuple[int, int]]:
        return connections_of(pid)

    def sockets_of(self, pid: int) -> Set[int]:
        return self._held.get(pid, frozenset())

    def _scan(self) -> set[Listener]:
        """List the sockets, reading only processes that have run and a few others in turn.

        A process that has not run since the last scan has the same sockets.
        """
        audited = set(list(self._seen)[:AUDITED_PER_SCAN])
        kept, read = {}, {}
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError), process.oneshot():
                if os.geteuid() not in (0, process.uids().effective):
                    continue
                now = (process.create_time(), (process.num_ctx_switches(), process.num_fds()))
                before = self._seen.get(process.pid)
                if before and before[:2] == now and process.pid not in audited:
                    kept[process.pid] = before
                else:
                    read[process.pid] = _Seen(*now, _binds(process))
        self._seen = {pid: kept[pid] for pid in self._seen if pid in kept} | read

        listeners: dict[Bind, Listener] = {}
        held: dict[int, set[int]] = {}
        for pid, seen in sorted(self._seen.items(), key=lambda item: (item[1].started, item[0])):
            for bind in seen.binds:  # Forked workers take the eldest's id.
                listeners.setdefault(bind, Listener(*bind, _socket_id(bind, pid, seen.started)))
                held.setdefault(pid, set()).add(listeners[bind].socket_id)
        self._held = held
        return set(listeners.values())
