"""How commands talk to the running daemon."""

import http.client
import json
import ssl
import urllib.parse
from typing import Any

from crook.ops.daemon.state import DaemonInfo, find_daemon
from crook.ops.errors import UserError
from crook.ops.folders import Folders

DEADLINE = 15.0


def running_daemon() -> DaemonInfo:
    """Return the running daemon's address and token. Raises UserError if there is none."""
    if (daemon := find_daemon(Folders.find())) is None:
        raise UserError("crook is not running. Start it with `crook serve`.")
    return daemon


def daemon_tls_context() -> ssl.SSLContext:
    """Return a TLS context that does not check the daemon's certificate.

    The certificate names the tailnet host, while commands dial the address in daemon.json.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


def call_daemon(path: str, body: object = None, **query: str) -> Any:
    """GET `path` from the daemon, or POST `body` to it, and return its JSON. Raises UserError."""
    daemon = running_daemon()
    scheme, _, authority = daemon.url.partition("://")
    connection = http.client.HTTPConnection(authority, timeout=DEADLINE)
    if scheme == "https":
        context = daemon_tls_context()
        connection = http.client.HTTPSConnection(authority, timeout=DEADLINE, context=context)
    try:
        connection.request(
            "GET" if body is None else "POST",
            f"{path}?{urllib.parse.urlencode(query, errors='replace')}",
            None if body is None else json.dumps(body),
            {"Authorization": f"Bearer {daemon.token}"},
        )
        response = connection.getresponse()
        content = response.read()
    except (OSError, http.client.HTTPException) as error:
        raise UserError(f"crook at {daemon.url} does not answer: {error}.") from None
    finally:
        connection.close()
    if response.status != 200:
        raise UserError(content.decode(errors="replace").strip())
    return json.loads(content)
