"""Posting to push services: public HTTPS addresses only, with retries."""

import contextlib
import email.utils
import functools
import ipaddress
import json
import re
import socket
import ssl
import time
import urllib.parse
from collections.abc import Mapping
from typing import Any, NamedTuple

import trio

from crook.relay import hosts

DEADLINE = 15.0
PAUSES = (0.25, 0.5, 4.0)
LONGEST_PAUSE = 300.0
MAX_REPLY = 64 * 1024
PRIVATE_SUFFIXES = (".local", ".internal", ".lan", ".home.arpa", ".ts.net")


class NotDelivered(Exception):
    """A push service did not take a message. The text says why, for the log."""


class Reply(NamedTuple):
    """A push service's answer, with its body cut at MAX_REPLY."""

    status: int
    body: bytes
    retry_after: str = ""

    def json(self) -> Any:
        """The body as JSON, or None if it is not."""
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(self.body)
        return None


def public_host(url: str) -> str | None:
    """The URL's host, if it could be a push service's. Its addresses are checked at each use."""
    if not re.fullmatch(r"https://[!-~]{1,2000}", url):
        return None
    authority = re.split("[/?#]", url.removeprefix("https://"))[0]
    host = hosts.host_of(authority)
    port = authority.rpartition("]")[2].partition(":")[2]
    if host is None or hosts.is_loopback(host) or int(port[:6] or 443) > 65535:
        return None
    if address := hosts.as_address(host):
        return host if _is_public(str(address)) else None
    name = host.rstrip(".")
    return host if "." in name and not name.endswith(PRIVATE_SUFFIXES) else None


def _is_public(address: str) -> bool:
    parsed = hosts.as_address(address) or ipaddress.ip_address(0)
    return parsed.is_global and not parsed.is_multicast


@functools.cache
def _load_client() -> ssl.SSLContext:
    """Import httpx and load the certificates. It is slow the first time, so use a thread."""
    import httpcore  # noqa: F401 - httpx would import it on the event loop.
    import httpx  # noqa: F401

    return ssl.create_default_context()


async def _post_once(url: str, headers: Mapping[str, str], body: bytes) -> Reply:
    """Post to the first of the host's addresses that answers. Raises NotDelivered or OSError."""
    context = await trio.to_thread.run_sync(_load_client)
    import httpx

    if (host := public_host(url)) is None:
        raise NotDelivered("it is not a public HTTPS address")
    answers = await trio.socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    addresses = [str(answer[4][0]) for answer in answers]
    if not all(map(_is_public, addresses)):
        raise NotDelivered(f"{host} does not resolve to a public address")
    connections = contextlib.AsyncExitStack()

    async def note_connection(event: str, info: Mapping[str, Any]) -> None:
        """httpcore leaves a connection open if its TLS handshake is cancelled."""
        if event == "connection.connect_tcp.complete":
            connections.push_async_callback(info["return_value"].aclose)

    client = httpx.AsyncClient(verify=context, trust_env=False, timeout=DEADLINE / 3)
    # Dial the address that was checked, so that a second look-up cannot lead somewhere else.
    async with connections, client:
        for address in addresses:
            request = client.build_request(
                "POST",
                httpx.URL(url).copy_with(host=address),
                headers={
                    **headers,
                    "Host": urllib.parse.urlsplit(url).netloc,
                    "Accept-Encoding": "",
                },
                content=body,
                extensions={"sni_hostname": host, "trace": note_connection},
            )
            with contextlib.suppress(httpx.HTTPError):
                response = await client.send(request, stream=True)
                content = b""
                async with contextlib.aclosing(response):
                    async for chunk in response.aiter_raw():
                        content += chunk[: MAX_REPLY - len(content)]
                return Reply(response.status_code, content, response.headers.get("Retry-After", ""))
    raise OSError(f"{host} did not answer")


def _seconds(retry_after: str) -> float:
    """The pause that a Retry-After header asks for, or 0."""
    with contextlib.suppress(ValueError, TypeError):
        if retry_after.isdigit():
            return float(retry_after)
        return email.utils.parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0.0


async def post(
    url: str, headers: Mapping[str, str], body: bytes, *, pause_when_throttled: float = 0.0
) -> Reply:
    """Post, and try again after a network error, a 429 or a 5xx. Raises NotDelivered in the end."""
    for pause in (*PAUSES, None):
        wanted = 0.0
        try:
            with trio.fail_after(DEADLINE):
                reply = await _post_once(url, headers, body)
        except (OSError, trio.TooSlowError) as error:
            problem = str(error) or "no answer in time"
        else:
            if reply.status != 429 and reply.status < 500:
                return reply
            problem = f"it answered {reply.status}"
            wanted = _seconds(reply.retry_after) or pause_when_throttled * (reply.status == 429)
        if pause is None or wanted > LONGEST_PAUSE:
            break
        await trio.sleep(max(pause, wanted))
    raise NotDelivered(problem)
