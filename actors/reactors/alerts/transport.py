"""Posting to push services: public HTTPS addresses only. Each failure gets a sentence."""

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

from crook.actors.support.text import one_line
from crook.actors.support.threads import in_thread
from crook.actors.support.trust import client_context
from crook.relay import hosts

DEADLINE = 15.0
MAX_REASON = 160
MAX_REPLY = 64 * 1024
PRIVATE_SUFFIXES = (".local", ".internal", ".lan", ".home.arpa", ".ts.net")


class NotDelivered(Exception):
    """A push service did not take a message. The text is a sentence for the person."""


class Gone(NotDelivered):
    """The service will never again deliver to this subscription or token."""


class Unavailable(NotDelivered):
    """The service cannot be reached or is overloaded, so a later try may succeed."""

    def __init__(self, text: str, retry_after: float = 0.0) -> None:
        super().__init__(text)
        self.retry_after = retry_after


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

    def summary(self) -> str:
        """The status, and the service's own reason if it gave one: "403: BadJwtToken"."""
        parsed = self.json()
        reason = self.body.decode(errors="replace") if parsed is None else _reason_in(parsed)
        reason = "".join(filter(str.isprintable, one_line(reason, MAX_REASON))).rstrip(".")
        is_readable = reason and not reason.startswith("<")  # A proxy answers with a whole page.
        return f"{self.status}: {reason}" if is_readable else str(self.status)


def _reason_in(answer: object) -> str:
    """The words in a JSON error, under the keys that Apple, Mozilla and Google use."""
    if isinstance(answer, dict) and isinstance(answer.get("error"), dict):
        answer = answer["error"]
    if not isinstance(answer, dict):
        return ""
    found = (answer.get(key) for key in ("reason", "message", "error_description", "error"))
    return next((words for words in found if words and isinstance(words, str)), "")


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

    return client_context()


async def _public_addresses(host: str) -> list[str]:
    """Raises Unavailable, for a private address too: a network's sign-in page may give one."""
    # In an outage a look-up may hang, and one for each waiting alert would fill trio's own pool.
    look_up = functools.partial(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
    try:
        answers = await in_thread(look_up, key=("look-up", host))
    except (OSError, UnicodeError):
        raise Unavailable(f"{host} could not be looked up, so crook may be offline.") from None
    addresses = [str(answer[4][0]) for answer in answers]
    if not all(map(_is_public, addresses)):
        raise Unavailable(f"{host} does not resolve to a public address.")
    return addresses


def _tls_problem(host: str, error: BaseException | None) -> str:
    """A sentence if TLS is what failed, which httpx reports like any failure to connect."""
    while error and not isinstance(error, ssl.SSLError):
        error = error.__cause__ or error.__context__
    if isinstance(error, ssl.SSLCertVerificationError):
        why = error.verify_message.rstrip(".")
        return f"TLS to {host} failed, because its certificate is not trusted ({why})."
    if isinstance(error, ssl.SSLError):
        return f"TLS to {host} failed ({getattr(error, 'reason', None) or 'it hung up'})."
    return ""


async def _exchange(url: str, host: str, headers: Mapping[str, str], body: bytes) -> Reply:
    """Post to the first of the host's addresses that answers. Raises Unavailable."""
    context = await trio.to_thread.run_sync(_load_client)
    import httpx

    addresses, tls_problem = await _public_addresses(host), ""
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
            try:
                response = await client.send(request, stream=True)
                content = b""
                async with contextlib.aclosing(response):
                    async for chunk in response.aiter_raw():
                        content += chunk[: MAX_REPLY - len(content)]
                return Reply(response.status_code, content, response.headers.get("Retry-After", ""))
            except (httpx.HTTPError, OSError) as error:
                tls_problem = tls_problem or _tls_problem(host, error)
    raise Unavailable(tls_problem or f"{host} did not answer.")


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
    """Post once. Raises Unavailable at a network error, a 408, a 429 or a 5xx."""
    if (host := public_host(url)) is None:
        raise NotDelivered("The push service's address is not a public HTTPS one.")
    try:
        with trio.fail_after(DEADLINE):
            reply = await _exchange(url, host, headers, body)
    except trio.TooSlowError:
        raise Unavailable(f"{host} did not answer in time.") from None
    if reply.status not in (408, 429) and reply.status < 500:
        return reply
    wanted = _seconds(reply.retry_after) or pause_when_throttled * (reply.status == 429)
    raise Unavailable(f"{host} is not taking alerts just now ({reply.summary()}).", wanted)
