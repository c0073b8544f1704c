"""One browser connection to a relay: checks its grant, and forwards or answers each request."""

import contextlib

import trio

from crook.relay import grants, headers, hosts, injection, overlay, own_paths, responses, workers
from crook.relay.accepting import close_gracefully
from crook.relay.admission import Admission, Proof, admit
from crook.relay.config import RelayOptions, RelayState, Siblings
from crook.relay.dial import DIAL_ERRORS
from crook.relay.endpoints import Endpoints, server_origin
from crook.relay.exchange import ChooseRewriter, Exchange, Outcome
from crook.relay.messages import Malformed, Request
from crook.relay.peer import CutShort, HeadTooLarge, Peer

FIRST_REQUEST_DEADLINE = 15.0
KEEP_ALIVE = 60.0
CONNECT_DEADLINE = 10.0


class ClientConnection:
    """Serves one browser connection, over one connection to the server that it keeps alive."""

    def __init__(
        self,
        stream: trio.abc.Stream,
        client_address: str,
        *,
        relay: RelayState,
        siblings: Siblings | None,
        options: RelayOptions,
    ) -> None:
        self.credentials: set[str] = set()  # Those whose grants the browser has shown.
        self.scope = trio.CancelScope()
        self._relay = relay
        self._siblings = siblings
        self._options = options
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
            return responses.text(431 if isinstance(error, HeadTooLarge) else 400, str(error))

        target, in_query = grants.take_from_query(request.target)
        if (admitted := admit(request, in_query, self._relay, self._siblings)) is None:
            return responses.explain(responses.UNAUTHORIZED, request)
        self.credentials.add(admitted.credential)
        endpoints = Endpoints(
            authority=request.value(b"host"),
            secure=isinstance(self._browser.stream, trio.SSLStream),
            client_address=self._client_address,
            credential=admitted.credential,
            own=self._relay,
            siblings=self._siblings,
            forwarded_headers=self._options.forwarded_headers,
        )
        # No other site's page has a pass, and its Origin is "null" after a redirect.
        if admitted.proof is not Proof.PASS and headers.is_foreign_write(request, endpoints):
            return responses.explain(responses.FOREIGN, request)
        if redirect := _redirect(request, target, in_query, admitted, endpoints):
            return redirect
        if admitted.proof is not Proof.GRANT:  # crook's own paths and scripts hand out passes.
            return await self._forward(request, target, endpoints, None)
        if target.startswith(own_paths.PREFIX):
            answer = await own_paths.answer(request, target, endpoints, self._options)
            return await self._send(answer)
        serve_overlay = self._options.overlay_handler if admitted.page_url else None
        if serve_overlay and target.startswith(overlay.PREFIX):
            return await self._serve_overlay(serve_overlay, request, target, admitted, endpoints)
        target, choose = _rewriting(request, target, endpoints, with_overlay=admitted.is_commenting)
        return await self._forward(request, target, endpoints, choose)

    async def _send(self, response: bytes) -> bytes:
        """Send a response that may be too long for the moment that closing allows."""
        with trio.fail_after(KEEP_ALIVE):
            await self._browser.stream.send_all(response)
        return b""

    async def _serve_overlay(
        self,
        serve: overlay.OverlayHandler,
        request: Request,
        target: bytes,
        admitted: Admission,
        endpoints: Endpoints,
    ) -> bytes:
        """Answer one of the overlay's requests, which never reach the server."""
        if not isinstance(request.body, int) or request.body > overlay.MAX_BODY:
            return responses.text(413, "The draft is too large.")
        with trio.fail_after(KEEP_ALIVE):
            while len(self._browser.unread) < request.body:
                if not await self._browser.read_ahead():
                    raise CutShort
        asked = overlay.OverlayRequest(
            method=request.method,
            name=target.removeprefix(overlay.PREFIX),
            body=self._browser.unread[: request.body],
            origin=endpoints.origin.decode("latin-1"),
            credential=admitted.credential,
            tree=self._relay.target.tree,
            server_origin=server_origin(self._relay),
            page_url=admitted.page_url,
        )
        return await self._send(responses.respond(*await serve(asked)))

    async def _forward(
        self, request: Request, target: bytes, endpoints: Endpoints, choose: ChooseRewriter | None
    ) -> bytes | None:
        """Pass a request to the server and its response back. Returns as `_next_request` does."""
        port = self._relay.target.port
        if self._server is not None and not self._server.is_reusable():
            self._close_server()
        reused = self._server is not None
        self._server = self._server or await self._connect()
        if self._server is None:
            return responses.explain(responses.stopped(port), request)

        if choose:
            request.fields = [
                f for f in request.fields if f.key not in injection.DROPPED_REQUEST_HEADERS
            ]
        head = headers.request_head(request, target, endpoints, self._options.is_crook_token)
        outcome = await Exchange(self._browser, self._server, request, endpoints, choose).run(head)
        repeatable = request.method in headers.SAFE_METHODS and request.body == 0
        if outcome is Outcome.NO_ANSWER and reused and repeatable:
            self._close_server()  # The server closed the kept connection just as we used it.
            return await self._forward(request, target, endpoints, choose)
        if outcome is Outcome.NO_ANSWER:
            return responses.explain(responses.hung_up(port), request)
        if outcome is Outcome.BAD_ANSWER:
            return responses.explain(responses.not_http(port), request)
        return None if outcome is Outcome.KEEP_ALIVE else b""

    async def _connect(self) -> Peer | None:
        """Connect to the server, or return None if it cannot be reached in time."""
        with trio.move_on_after(CONNECT_DEADLINE), contextlib.suppress(*DIAL_ERRORS):
            stream = await self._relay.target.connect()
            return Peer(stream) if stream else None
        return None

    def _close_server(self) -> None:
        if self._server is not None:
            self._server.close()
            self._server = None


def _rewriting(
    request: Request, target: bytes, endpoints: Endpoints, *, with_overlay: bool
) -> tuple[bytes, ChooseRewriter | None]:
    """Return the URL to ask the server for, and what to do if this is for a page or a worker."""
    if request.version != b"HTTP/1.1" or not (with_overlay or endpoints.siblings):
        return target, None  # A rewritten body is sent in chunks, which HTTP/1.0 lacks.
    target, worker = workers.take_mark(target)
    if worker:
        return target, lambda response: workers.loader(response, target, worker, endpoints)
    if not headers.is_navigation(request):
        return target, None
    return (
        target,
        lambda response: (
            injection.Injector(response, endpoints, overlay=with_overlay)
            if injection.is_document(response)
            else None
        ),
    )


def _redirect(
    request: Request,
    target: bytes,
    in_query: list[bytes],
    admitted: Admission,
    endpoints: Endpoints,
) -> bytes | None:
    """Return the redirect that puts the request's secret where it belongs, if it is not there."""
    if admitted.proof is Proof.REFERRER:
        # With a pass in its own URL, what this file asks for in turn is let in too.
        location = grants.add_to_query(endpoints.origin + target, admitted.token)
        origin = request.value(b"origin")
        allowed = headers.allowing(origin) if endpoints.relay_named_by(origin) else ()
        return responses.redirect(307, location, request, allowed)
    has_grant = any(not token.endswith(grants.PASS) for token in in_query)
    is_read = request.method in (b"GET", b"HEAD") and not request.is_upgrade
    if not (has_grant and is_read and admitted.proof is Proof.GRANT):
        return None
    cookie = []
    if admitted.token in in_query:
        name = grants.cookie_name(endpoints.own.port)
        cookie = grants.set_cookies(request, name, admitted.token, secure=endpoints.secure)
        if admitted.is_commenting and endpoints.siblings:
            # The siblings then go by this cookie, so that the overlay follows a link to them.
            others = {grants.cookie_name(r.port) for r in endpoints.siblings.known()} - {name}
            held = (other for other, _ in grants.grant_cookies(request) if other in others)
            cookie += map(grants.delete_cookie, held)
    # Alone, a path that starts "//" would name another host.
    location = endpoints.origin + target if target[1:2] in (b"/", b"\\") else target
    return responses.redirect(302, location, request, cookie)
