"""One browser connection to a relay: checks its grant, and forwards or answers each request."""

import contextlib
from collections.abc import Callable, Iterable
from http import HTTPStatus
from typing import Protocol

import attrs
import trio

from crook.relay import grants, headers, hosts, injection, overlay
from crook.relay.accepting import close_gracefully
from crook.relay.dial import DIAL_ERRORS
from crook.relay.exchange import Exchange, Outcome
from crook.relay.messages import Field, Malformed, Request, field, serialise
from crook.relay.peer import CutShort, HeadTooLarge, Peer

FIRST_REQUEST_DEADLINE = 15.0
KEEP_ALIVE = 60.0
CONNECT_DEADLINE = 10.0


class Target(Protocol):
    """The server behind a relay."""

    @property
    def port(self) -> int: ...

    @property
    def tree(self) -> str: ...

    @property
    def tls(self) -> bool: ...

    async def connect(self) -> trio.abc.Stream | None:
        """Connect to the server. Return None while its owner has nothing listening there."""


@attrs.frozen(kw_only=True)
class RelayConfig:
    """What all the connections to one relay share."""

    relay_id: str
    overlay_handler: overlay.OverlayHandler | None
    page_urls: dict[str, str] = attrs.Factory(dict)  # By credential, if it asked to comment.
    target: Target
    grants: grants.Grants
    cookie_name: bytes
    forwarded_headers: bool
    is_crook_token: Callable[[bytes], bool]


def _own_response_head(
    status: int, content_type: bytes, size: int, extra: Iterable[Field] = ()
) -> bytes:
    """Build the head of a response that the relay makes itself. It always closes the connection."""
    fields = [
        *extra,
        field(b"Content-Type", content_type),
        field(b"Content-Length", b"%d" % size),
        field(b"Cache-Control", b"no-store"),
        field(b"Connection", b"close"),
    ]
    return serialise(f"HTTP/1.1 {status:d} {HTTPStatus(status).phrase}".encode(), fields)


def text_response(
    status: int, text: str, extra: Iterable[Field] = (), *, method: bytes = b""
) -> bytes:
    """Build a whole plain-text response of the relay's own."""
    body = f"{text}\n".encode()
    head = _own_response_head(status, b"text/plain; charset=utf-8", len(body), extra)
    return head if method == b"HEAD" else head + body


class ClientConnection:
    """Serves one browser connection, over one connection to the server that it keeps alive."""

    def __init__(self, config: RelayConfig, stream: trio.abc.Stream, client_address: str) -> None:
        self.credentials: set[str] = set()  # Those whose grants the browser has shown.
        self.scope = trio.CancelScope()
        self._config = config
        self._browser = Peer(stream)
        self._client_address = client_address
        self._server: Peer | None = None

    async def run(self) -> None:
        """Serve requests until either side closes, or `scope` is cancelled."""
        with self.scope, contextlib.suppress(CutShort, trio.TooSlowError):
            try:
                final_bytes = None
                while final_bytes is None:
                    final_bytes = await self._next_request()
            finally:
                self._close_server()
            await close_gracefully(self._browser.stream, final_bytes)

    async def _next_request(self) -> bytes | None:
        """Serve one request. Return None if another may follow, or what to send before closing."""
        try:
            with trio.fail_after(KEEP_ALIVE if self.credentials else FIRST_REQUEST_DEADLINE):
                block = await self._browser.read_head()
            if block is None:
                return b""
            request = Request(block)
            if hosts.host_of(request.value(b"host").decode("latin-1")) is None:
                raise Malformed("The Host header is malformed.")
        except Malformed as error:
            return text_response(431 if isinstance(error, HeadTooLarge) else 400, str(error))

        config = self._config
        target, in_query = grants.take_from_query(request.target)
        cookies = (
            value for name, value in grants.grant_cookies(request) if name == config.cookie_name
        )
        if (held := config.grants.find_credential([*in_query, *cookies])) is None:
            return text_response(401, "unauthorized", method=request.method)
        credential, token = held
        self.credentials.add(credential)
        endpoints = self._endpoints(request)
        if headers.is_cross_origin_write(request, endpoints):
            return text_response(403, "This request comes from another site's page.")
        if in_query and request.method in (b"GET", b"HEAD") and not request.is_upgrade:
            cookie = grants.set_cookies(request, config.cookie_name, token, secure=endpoints.secure)
            # Alone, a path that starts "//" would name another host.
            location = endpoints.origin + target if target[1:2] in (b"/", b"\\") else target
            return text_response(
                302, "Found", [field(b"Location", location), *cookie], method=request.method
            )
        commenting = token.endswith(grants.COMMENTING) and credential in config.page_urls
        if commenting and config.overlay_handler and target.startswith(overlay.PREFIX):
            return await self._serve_overlay(config.overlay_handler, request, target, credential)
        return await self._forward(
            request, target, inject=commenting and injection.wants_document(request)
        )

    async def _serve_overlay(
        self, serve: overlay.OverlayHandler, request: Request, target: bytes, credential: str
    ) -> bytes:
        """Answer a request under /__crook/, which never reaches the server."""
        if not isinstance(request.body, int) or request.body > overlay.MAX_BODY:
            return text_response(413, "The draft is too large.")
        with trio.fail_after(KEEP_ALIVE):
            while len(self._browser.unread) < request.body:
                if not await self._browser.read_ahead():
                    raise CutShort
        asked = overlay.OverlayRequest(
            method=request.method,
            name=target.removeprefix(overlay.PREFIX),
            body=self._browser.unread[: request.body],
            origin=self._endpoints(request).origin.decode("latin-1"),
            author=f"{self._config.relay_id} {credential}",
            credential=credential,
            tree=(server := self._config.target).tree,
            server_origin=hosts.origin("localhost", server.port, tls=server.tls),
            page_url=self._config.page_urls[credential],
        )
        status, content_type, body = await serve(asked)
        await self._browser.stream.send_all(
            _own_response_head(status, content_type, len(body)) + body
        )
        return b""

    async def _forward(self, request: Request, target: bytes, *, inject: bool) -> bytes | None:
        """Pass a request to the server and its response back. Returns as `_next_request` does."""
        port = self._config.target.port
        if self._server is not None and not self._server.is_reusable():
            self._close_server()
        reused = self._server is not None
        self._server = self._server or await self._connect()
        if self._server is None:
            text = f"Port {port} went quiet: its server has stopped. Start it again and reload."
            return text_response(502, text, method=request.method)

        endpoints = self._endpoints(request)
        if inject:
            request.fields = [
                f for f in request.fields if f.key not in injection.DROPPED_REQUEST_HEADERS
            ]
        head = headers.request_head(request, target, endpoints, self._config.is_crook_token)
        outcome = await Exchange(
            self._browser, self._server, request, endpoints, inject=inject
        ).run(head)
        repeatable = request.method in headers.SAFE_METHODS and request.body == 0
        if outcome is Outcome.NO_ANSWER and reused and repeatable:
            self._close_server()  # The server closed the kept connection just as we used it.
            return await self._forward(request, target, inject=inject)
        if outcome is Outcome.NO_ANSWER:
            return text_response(
                502, f"Port {port} went quiet before it answered.", method=request.method
            )
        if outcome is Outcome.BAD_ANSWER:
            return text_response(502, f"Port {port} did not answer in HTTP.", method=request.method)
        return None if outcome is Outcome.KEEP_ALIVE else b""

    async def _connect(self) -> Peer | None:
        """Connect to the server, or return None if it cannot be reached in time."""
        with trio.move_on_after(CONNECT_DEADLINE), contextlib.suppress(*DIAL_ERRORS):
            stream = await self._config.target.connect()
            return Peer(stream) if stream else None
        return None

    def _endpoints(self, request: Request) -> headers.Endpoints:
        return headers.Endpoints(
            authority=request.value(b"host"),
            secure=isinstance(self._browser.stream, trio.SSLStream),
            client_address=self._client_address,
            port=self._config.target.port,
            server_tls=bool(self._server and isinstance(self._server.stream, trio.SSLStream)),
            forwarded_headers=self._config.forwarded_headers,
        )

    def _close_server(self) -> None:
        if self._server is not None:
            self._server.close()
            self._server = None
