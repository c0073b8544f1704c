"""Whether a direct link to a wide-bound server would work for a caller."""

import contextlib
import re
import ssl
from collections.abc import Sequence
from typing import NamedTuple

import trio

from crook.actors.adapters.addresses import CannotRelay, local_address
from crook.actors.support.threads import DiskTimeout, in_thread
from crook.bus.facts.servers import Server
from crook.relay import hosts
from crook.relay.dial import DIAL_ERRORS, dial

REFUSALS = (400, 403, 421)
UPGRADE_REQUIRED = 426
ANSWER_DEADLINE = 30.0  # A cold server compiles the page first.
TLS_DEADLINE = 2.0
NEXT_SOCKET = "/_next/hmr"
_NEXT_HEADERS = re.compile(rb"next\.js|next-router", re.IGNORECASE)
_STATUS = re.compile(rb"HTTP/\S+ +([0-9]{3})")


class SocketsOnly(Exception):
    """The port has no page. Hot reload often has such a port to itself."""


class Undecided(Exception):
    """The server cannot be judged yet: it is silent, starting or failing. Ask again later."""


class _Answer(NamedTuple):
    """The start of a server's reply. With no reply there is no status."""

    status: int | None
    head: bytes = b""


async def why_direct_fails(server: Server, host: str, others: Sequence[Server]) -> str | None:
    """Why a direct link would not work, or None if it would. Raises SocketsOnly or Undecided.

    `others` are the other servers of its work tree. The text completes "The server ...".
    """
    name = host if server.wildcard else server.bind
    if server.tls and not await _is_trusted(server, name):
        return f"has no trusted certificate for {name}"
    # Next.js serves its page to any name, and then keeps from it the socket that brings it alive.
    is_next = server.process.startswith("next-server")
    answer = await _ask(server, name, NEXT_SOCKET if is_next else "/")
    if answer.status == UPGRADE_REQUIRED:
        raise SocketsOnly
    if not is_next and _NEXT_HEADERS.search(answer.head):
        is_next, answer = True, await _ask(server, name, NEXT_SOCKET)
    if answer.status in REFUSALS:
        locally = await _ask(server, "localhost", NEXT_SOCKET if is_next else "/")
        if locally.status not in (*REFUSALS, None):
            return f"refuses the host name {name}"
    if server.wildcard and not await _covers(server, host):
        return f"does not listen on the kind of address that {host} has"
    if answer.status is None or answer.status >= 500:
        raise Undecided
    return None


async def _ask(server: Server, name: str, path: str) -> _Answer:
    """Send the server a HEAD request under this host name."""
    lines = [f"HEAD {path} HTTP/1.1", f"Host: {hosts.authority(name, server.port)}"]
    if path == NEXT_SOCKET:
        lines.append(f"Origin: {hosts.origin(name, server.port, tls=server.tls)}")
    with trio.move_on_after(ANSWER_DEADLINE), contextlib.suppress(*DIAL_ERRORS):
        stream = await dial(server.dial, server.port, tls=server.tls)
        try:
            await stream.send_all("\r\n".join([*lines, "Connection: close", "", ""]).encode())
            reply = b""
            while len(reply) < 16 and (chunk := await stream.receive_some()):
                reply += chunk
        finally:
            await trio.aclose_forcefully(stream)
        return _Answer(int(match[1]) if (match := _STATUS.match(reply)) else None, reply)
    return _Answer(None)


async def _is_trusted(server: Server, name: str) -> bool:
    """Whether the server's certificate is good for this name.

    It goes by this machine's authorities, which is the best guess at the phone's.
    """
    try:
        context = await in_thread(ssl.create_default_context, key="certificate authorities")
    except DiskTimeout:
        return False
    with trio.move_on_after(TLS_DEADLINE), contextlib.suppress(ValueError, *DIAL_ERRORS):
        stream = await dial(server.dial, server.port)
        try:
            await trio.SSLStream(stream, context, server_hostname=name).do_handshake()
            return True
        finally:
            await trio.aclose_forcefully(stream)
    return False


async def _covers(server: Server, host: str) -> bool:
    """Whether a wildcard server listens on the host's kind of address.

    0.0.0.0 takes no IPv6 caller, and :: takes an IPv4 one only if the server allowed it.
    """
    if ":" in host:
        return "::" in server.binds
    if "0.0.0.0" in server.binds:
        return True
    try:
        address = await local_address(host, None)
        with trio.move_on_after(1):
            await trio.aclose_forcefully(await dial(address, server.port))
    except ConnectionRefusedError:
        return False
    except (CannotRelay, OSError):
        pass
    return True
