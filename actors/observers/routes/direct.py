"""Whether a direct link to a wide-bound server would work for a caller.

A direct link gets none of the relay's help, so the server is visited as the caller's browser would
visit it: its page, then a few of the page's scripts.
"""

import contextlib
from collections.abc import Sequence

import trio

from crook.actors.adapters.addresses import CannotRelay, local_address
from crook.actors.observers.routes import replies
from crook.actors.observers.routes.replies import Reply
from crook.actors.observers.routes.visitor import Visitor
from crook.actors.support.threads import DiskTimeout, in_thread
from crook.actors.support.trust import client_context
from crook.bus.facts.servers import Server
from crook.relay.dial import DIAL_ERRORS, dial

UPGRADE_REQUIRED = 426
VISIT_DEADLINE = 30.0  # A cold server compiles the page first.
TLS_DEADLINE = 2.0
NEXT_SOCKET = "/_next/hmr"
# A page tends to name its hot-reload client first, and the app's own code last.
FIRST_ASSETS, LAST_ASSETS = 2, 4
MAX_ASSETS = 12  # With the modules that those import.


class SocketsOnly(Exception):
    """The port has no page. Hot reload often has such a port to itself."""


class Undecided(Exception):
    """The server cannot be judged yet: it is silent, starting or failing. Ask again later."""


async def why_direct_fails(server: Server, host: str, others: Sequence[Server]) -> str | None:
    """Why a direct link would not work, or None if it would. Raises SocketsOnly or Undecided.

    `others` are the other servers of its work tree. The text completes "The server ...".
    """
    name = host if server.wildcard else server.bind
    if server.tls and not await _is_trusted(server, name):
        return f"has no trusted certificate for {name}"
    with trio.move_on_after(VISIT_DEADLINE):
        return await _why_visit_fails(Visitor(server, name), host, others)
    raise Undecided


async def _why_visit_fails(visitor: Visitor, host: str, others: Sequence[Server]) -> str | None:
    server, refusal = visitor.server, f"refuses the host name {visitor.name}"
    # Next.js serves its page to any name, and then keeps from it the socket that brings it alive.
    # Asking for that first spares it from compiling the page.
    is_next = server.process.startswith("next-server")
    if is_next and await _refuses_next_socket(visitor):
        return refusal
    page = await visitor.get("/")
    if page.status == UPGRADE_REQUIRED:
        raise SocketsOnly
    if server.wildcard and not await _covers(server, host):
        return f"does not listen on the kind of address that {host} has"
    if server.tls and "strict-transport-security" in page.headers:
        return f"would make browsers insist on HTTPS for every port of {visitor.name}"
    if page.redirect and (why := _why_address_fails(visitor, page, others)):
        return why
    if await _is_refused(visitor, "/", page):
        return refusal
    if not is_next and replies.is_next(page) and await _refuses_next_socket(visitor):
        return refusal
    if page.is_failure or replies.is_booting(page):
        raise Undecided
    if page.is_html and (page.is_ok or not server.is_api):
        return await _why_page_fails(visitor, page, others)
    return None


async def _why_page_fails(visitor: Visitor, page: Reply, others: Sequence[Server]) -> str | None:
    """Why a page that loads would be missing part of the app."""
    if why := _why_address_fails(visitor, page, others):
        return why
    if api := next((other for other in others if other.is_api), None):
        return f"may call its project's API on port {api.port}"
    paths = [path for url in replies.assets_of(page) if (path := visitor.path_of(url))]
    del paths[FIRST_ASSETS:-LAST_ASSETS]
    for path in paths:  # It grows as imports are found.
        asset = await visitor.get(path, by_page=True)
        if await _is_refused(visitor, path, asset, by_page=True):
            return f"refuses its scripts to the host name {visitor.name}"
        if asset.is_failure:
            raise Undecided
        if why := _why_address_fails(visitor, asset, others):
            return why
        for url in replies.imports_of(asset):
            if len(paths) < MAX_ASSETS and (found := visitor.path_of(url)) and found not in paths:
                paths.append(found)
    return None


def _why_address_fails(visitor: Visitor, reply: Reply, others: Sequence[Server]) -> str | None:
    """Why an address in this reply would be out of the caller's reach."""
    if port := replies.port_on_loopback(reply, visitor.server.port):
        return f"sends the browser to localhost:{port}"
    for other in others:
        if replies.names_on_host(reply, other.port, visitor.name):
            return f"uses its project's server on port {other.port}"
    return None


async def _refuses_next_socket(visitor: Visitor) -> bool:
    reply = await visitor.get(NEXT_SOCKET, by_page=True)
    is_forbidden = reply.status in replies.REFUSAL_STATUSES
    return is_forbidden and await _is_refused(visitor, NEXT_SOCKET, reply, by_page=True)


async def _is_refused(visitor: Visitor, path: str, reply: Reply, *, by_page: bool = False) -> bool:
    """Whether this reply is due to the host name. Raises Undecided if the server is changing."""
    if not replies.may_be_refusal(reply):
        return False
    local = await Visitor(visitor.server, "localhost").get(path, by_page=by_page)
    if replies.is_plain_refusal(reply, local):
        return True
    if local.is_failure and not reply.is_failure:
        raise Undecided
    if not replies.is_worse(reply, local):
        return False
    # It may have finished starting between the two requests.
    if not replies.is_worse(await visitor.get(path, by_page=by_page), local):
        raise Undecided
    return True


async def _is_trusted(server: Server, name: str) -> bool:
    """Whether the server's certificate is good for this name.

    It goes by this machine's authorities, which is the best guess at the phone's.
    """
    try:
        context = await in_thread(client_context, key="certificate authorities")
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
