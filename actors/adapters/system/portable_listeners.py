"""Listening sockets through psutil, process by process: on macOS the whole table needs root."""

import ipaddress
import os
import sys
from collections.abc import Set
from functools import partial
from typing import NamedTuple

import psutil
import trio

from crook.actors.adapters.system.connections import connections_of
from crook.actors.adapters.system.listeners import Listener, address_text, linux_ephemeral_ports
from crook.actors.adapters.system.psutil_calls import UNREADABLE, all_pids, ask, has_ended, start_of
from crook.actors.support.threads import in_thread

SHARE = 0.1  # Of the time, at most, is spent scanning.
AUDITED_PER_SCAN = 8
SCAN_DEADLINE = 10.0  # psutil may look at the files that a process has open.

Bind = tuple[str, int]


class _Seen(NamedTuple):
    """What a process listened on when it was last read."""

    started: float
    activity: object  # None if the last read failed, so that `binds` is from the one before.
    binds: frozenset[Bind]


def _address(reported: str) -> str:
    """An address as text. macOS reports an IPv6 socket on 127.0.0.1, as Java's, at ::127.0.0.1."""
    address = ipaddress.ip_address(reported.partition("%")[0])
    is_ipv4 = 1 < int(address) < 2**32
    return address_text(address.packed[-4:] if is_ipv4 else address.packed)


def _binds(process: psutil.Process) -> frozenset[Bind]:
    """The addresses and ports that a process listens on."""
    return frozenset(
        (_address(found.laddr.ip), found.laddr.port)
        for found in process.net_connections("tcp")
        if found.status == psutil.CONN_LISTEN and found.laddr
    )


def _activity(process: psutil.Process) -> object:
    """A value that changes when a process has run. One that cannot be read equals no other."""
    try:
        return process.num_ctx_switches(), process.num_fds()
    except UNREADABLE:
        return object()


def _read(process: psutil.Process, known: _Seen | None) -> _Seen | None:
    """What a process listens on: `known` itself if it has not run since. None if it is not ours."""
    with process.oneshot():
        if os.geteuid() not in (0, process.uids().effective):
            return None
        now = (start_of(process), _activity(process))
        return known if known and known[:2] == now else _Seen(*now, _binds(process))


def _carried_over(pid: int, before: _Seen | None) -> _Seen | None:
    """What to hold of a process that could not be read. One failure does not end its servers."""
    if before and before.activity is not None and not has_ended(pid, before.started):
        return before._replace(activity=None)
    return None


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
        def holds_it(process: psutil.Process) -> bool:
            started = start_of(process)
            return socket_id in (_socket_id(bind, pid, started) for bind in _binds(process))

        look = partial(ask, pid, holds_it)
        return bool(await in_thread(look, key=("sockets", pid), within=SCAN_DEADLINE))

    def connections_of(self, pid: int) -> Set[tuple[int, int]]:
        return connections_of(pid)

    def sockets_of(self, pid: int) -> Set[int]:
        return self._held.get(pid, frozenset())

    def _scan(self) -> set[Listener]:
        """List the sockets, reading only processes that have run and a few others in turn.

        A process that has not run since the last scan has the same sockets.
        """
        audited = set(list(self._seen)[:AUDITED_PER_SCAN])
        kept: dict[int, _Seen] = {}
        read: dict[int, _Seen] = {}
        for pid in all_pids():
            before = self._seen.get(pid)
            known = None if pid in audited else before
            seen = ask(pid, partial(_read, known=known)) or _carried_over(pid, before)
            if seen:
                (kept if seen is known else read)[pid] = seen
        self._seen = {pid: kept[pid] for pid in self._seen if pid in kept} | read

        listeners: dict[Bind, Listener] = {}
        held: dict[int, set[int]] = {}
        for pid, seen in sorted(self._seen.items(), key=lambda item: (item[1].started, item[0])):
            for bind in seen.binds:  # Forked workers take the eldest's id.
                listeners.setdefault(bind, Listener(*bind, _socket_id(bind, pid, seen.started)))
                held.setdefault(pid, set()).add(listeners[bind].socket_id)
        self._held = held
        return set(listeners.values())
