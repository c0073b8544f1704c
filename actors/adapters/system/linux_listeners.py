"""Listening sockets, from netlink's sock_diag or else from /proc/net/tcp."""

import contextlib
import functools
import os
import socket
import struct
import sys
from collections.abc import Iterator, Set

import structlog
import trio

from crook.actors.adapters.system.connections import connections_of
from crook.actors.adapters.system.listeners import Listener, address_text, linux_ephemeral_ports

assert sys.platform == "linux"  # So mypy skips the rest when it checks for another system.

NETLINK_SOCK_DIAG = 4
SOCK_DIAG_BY_FAMILY = 20
REQUEST_DUMP = 0x301  # NLM_F_REQUEST | NLM_F_DUMP
NLMSG_ERROR, NLMSG_DONE = 2, 3
TCP_LISTEN = 10
HEADER = struct.Struct("=IHHII")  # nlmsghdr: length, type, flags, sequence, sender
REQUEST = struct.Struct("=BBxxI48x")  # inet_diag_req_v2: family, protocol, states
ANSWER = struct.Struct("=B3x2s2x16s40xII")  # inet_diag_msg: family, port, address, uid, inode
DATAGRAM = 64 * 1024

Row = tuple[Listener, int]  # With its owner's uid.

log = structlog.get_logger()
_address_text = functools.lru_cache(256)(address_text)


def parse_diag(datagram: bytes) -> tuple[list[Row], bool]:
    """The sockets in one datagram, and whether the dump ends with it. Raises OSError."""
    rows: list[Row] = []
    offset = 0
    while offset + HEADER.size <= len(datagram):
        length, kind, *_ = HEADER.unpack_from(datagram, offset)
        if kind == NLMSG_DONE:
            # A kernel with no tcp_diag module ends the dump at once, with an error number.
            if any(datagram[offset + HEADER.size : offset + HEADER.size + 4]):
                raise OSError("sock_diag cannot list TCP sockets")
            return rows, True
        if kind == NLMSG_ERROR or not HEADER.size + ANSWER.size <= length <= len(datagram) - offset:
            raise OSError("sock_diag refused the request, or its answer is cut short")
        family, port, address, uid, inode = ANSWER.unpack_from(datagram, offset + HEADER.size)
        packed = address[:4] if family == socket.AF_INET else address
        rows.append((Listener(_address_text(packed), int.from_bytes(port), inode), uid))
        offset += (length + 3) & ~3
    return rows, False


def parse_proc_net(table: bytes) -> Iterator[Row]:
    """The listening sockets in the text of /proc/net/tcp or tcp6. Bad lines are skipped."""
    for line in table.splitlines():
        fields = line.split()
        if len(fields) < 10 or fields[3] != b"0A":
            continue
        with contextlib.suppress(ValueError, struct.error):
            address, port = fields[1].split(b":")
            # Each 32-bit word is printed as a number in the machine's byte order.
            words = [int(address[at : at + 8], 16) for at in range(0, len(address), 8)]
            packed = struct.pack(f"={len(words)}I", *words)
            yield Listener(_address_text(packed), int(port, 16), int(fields[9])), int(fields[7])


def read_sock_diag() -> list[Row]:
    """List the listening sockets through netlink. Raises OSError.

    It never waits: the kernel writes each datagram while we ask for it.
    """
    rows = []
    kind = socket.SOCK_DGRAM | socket.SOCK_NONBLOCK
    with socket.socket(socket.AF_NETLINK, kind, NETLINK_SOCK_DIAG) as netlink:
        for family in (socket.AF_INET, socket.AF_INET6):
            header = HEADER.pack(
                HEADER.size + REQUEST.size, SOCK_DIAG_BY_FAMILY, REQUEST_DUMP, 0, 0
            )
            netlink.send(header + REQUEST.pack(family, socket.IPPROTO_TCP, 1 << TCP_LISTEN))
            done = False
            while not done:
                found, done = parse_diag(netlink.recv(DATAGRAM))
                rows += found
    return rows


def read_proc_net() -> list[Row]:
    """List the listening sockets through /proc, which is slow. Run this in a thread."""
    with open("/proc/net/tcp", "rb") as file:
        table = file.read()
    with contextlib.suppress(FileNotFoundError), open("/proc/net/tcp6", "rb") as file:
        table += file.read()
    return list(parse_proc_net(table))


class LinuxListenerTable:
    """A ListenerTable whose socket ids are inodes."""

    def __init__(self) -> None:
        self.ephemeral_ports = linux_ephemeral_ports()
        self._uid = os.geteuid()
        self._warned = False

    async def listeners(self) -> Set[Listener]:
        try:
            rows = read_sock_diag()
        except OSError as error:
            rows = await trio.to_thread.run_sync(read_proc_net)
            if not self._warned:
                self._warned = True
                log.info("reading /proc/net/tcp, which is slower than sock_diag", reason=str(error))
        return {listener for listener, uid in rows if self._uid in (0, uid)}

    async def is_listening(self, socket_id: int, pid: int) -> bool:
        return any(listener.socket_id == socket_id for listener in await self.listeners())

    def connections_of(self, pid: int) -> Set[tuple[int, int]]:
        return connections_of(pid)

    def sockets_of(self, pid: int) -> Set[int]:
        sockets = set()
        try:
            descriptors = os.listdir(f"/proc/{pid}/fd")
        except (FileNotFoundError, ProcessLookupError, PermissionError):
            return frozenset()
        for descriptor in descriptors:
            try:
                target = os.readlink(f"/proc/{pid}/fd/{descriptor}")
            except OSError:
                continue
            if target.startswith("socket:["):
                sockets.add(int(target[8:-1]))
        return sockets
