"""Connecting to a server on this machine."""

import functools
import socket
import ssl

import trio

DIAL_ERRORS = (OSError, trio.BrokenResourceError)


@functools.cache
def _unverified_context() -> ssl.SSLContext:
    """Return a TLS context that accepts any certificate.

    Dev servers sign their own, and the connection never leaves this machine.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.set_alpn_protocols(["http/1.1"])
    return context


async def dial(address: str, port: int, *, tls: bool = False) -> trio.abc.Stream:
    """Connect to a port. `address` is an IP literal. The caller sets the deadline."""
    sock = trio.socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        await sock.connect((address, port))
        stream = trio.SocketStream(sock)
        if not tls:
            return stream
        secured = trio.SSLStream(
            stream, _unverified_context(), server_hostname="localhost", https_compatible=True
        )
        await secured.do_handshake()
    except BaseException:
        sock.close()
        raise
    return secured
