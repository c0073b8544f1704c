"""Whether a direct link to a wide-bound server would work for a caller."""

import contextlib
import re

import trio

from crook.actors.relays.addresses import CannotRelay, local_address
from crook.bus.facts.servers import Server
from crook.relay import hosts
from crook.relay.dial import DIAL_ERRORS, dial

REFUSALS = (400, 403, 421)
ANSWER_DEADLINE = 30.0  # A cold server compiles the page first.
_STATUS = re.compile(rb"HTTP/\S+ +([0-9]{3})")


async def obstacle(server: Server, host: str) -> str | None:
    """Why a direct link would not work. It completes "The server ..."."""
    name = host if server.wildcard else server.bind
    refused = await _status(server, name) in REFUSALS
    if refused and await _status(server, "localhost") not in (*REFUSALS, None):
        return f"refuses the host name {name}"
    if server.wildcard and not await _covers(server, host):
        return f"does not listen on the kind of address that {host} has"
    return None


async def _status(server: Server, name: str) -> int | None:
    authority = hosts.authority(name, server.port)
    request = f"HEAD / HTTP/1.1\r\nHost: {authority}\r\nConnection: close\r\n\r\n".encode()
    with trio.move_on_after(ANSWER_DEADLINE), contextlib.suppress(*DIAL_ERRORS):
        stream = await dial(server.dial, server.port, tls=server.tls)
        try:
            await stream.send_all(request)
            reply = b""
            while len(reply) < 16 and (chunk := await stream.receive_some()):
                reply += chunk
        finally:
            await trio.aclose_forcefully(stream)
        return int(match[1]) if (match := _STATUS.match(reply)) else None
    return None


async def _covers(server: Server, host: str) -> bool:
    """0.0.0.0 takes no IPv6 caller, and :: takes an IPv4 one only if the server allowed it."""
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
