"""Sends a browser that speaks plain HTTP to a TLS port on to the HTTPS address.

A name and port that are typed by hand open as http://, and so do bookmarks from before set-up.
"""

import re
import socket

import trio

from crook.relay.accepting import close_gracefully

TLS_HANDSHAKE = b"\x16"
PEEK_SIZE = 8192
_TARGET = re.compile(rb"[A-Z]+ (/[!-~]*) HTTP/")


async def redirect_if_plain(connection: trio.SocketStream, origin: str) -> bool:
    """Wait for the first bytes. Unless they begin TLS, redirect to `origin` and return True."""
    start = await connection.socket.recv(PEEK_SIZE, socket.MSG_PEEK)
    if start.startswith(TLS_HANDSHAKE):
        return False
    target = found[1] if (found := _TARGET.match(start)) else b"/"
    reply = (
        b"HTTP/1.1 307 Temporary Redirect\r\nLocation: %s%s\r\n"
        b"Content-Length: 0\r\nConnection: close\r\n\r\n"
    )
    await close_gracefully(connection, reply % (origin.encode(), target))
    return True
