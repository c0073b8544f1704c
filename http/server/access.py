"""Who may call what, and from which origins."""

from collections.abc import Callable
from typing import Any, TypeVar

from quart import Quart, Response, g, request, websocket
from quart.wrappers import BaseRequestWebsocket

from crook.actors.services.devices.attempts import Failures
from crook.actors.services.devices.registry import ADMIN, DeviceRegistry
from crook.http.server.services import Services
from crook.http.server.wire import Failure, plain

FAILED_LOGINS_PER_MINUTE = 120
PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, OPTIONS",
    "Access-Control-Allow-Headers": (
        "Authorization, Content-Type, Idempotency-Key, If-None-Match, "
        "Crook-Key-Age, Crook-Outcome-Only"
    ),
    "Access-Control-Max-Age": "600",
}

View = TypeVar("View", bound=Callable[..., Any])


def open_to_all(view: View) -> View:
    """Mark a view that is not a Resource's as needing no token. Unmarked, it needs one."""
    vars(view)["access"] = "open"
    return view


def token_of(call: BaseRequestWebsocket) -> bytes:
    """The caller's token, from its header or its query.

    A cookie is never read, because previewed pages share this host's cookies.
    """
    scheme, _, token = call.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        token = call.args.get("token", "")
    return token.strip().encode(errors="replace")


def guard(app: Quart, services: Services) -> None:
    """Make the app check each caller's token and origin, and add the headers of every reply."""
    checks = _Checks(app, services)
    app.before_request(checks.check_request)
    app.before_websocket(checks.check_socket)
    app.after_request(checks.add_headers)
    cancel_when_revoked(app, services.devices)


def cancel_when_revoked(app: Quart, devices: DeviceRegistry) -> None:
    """Make the app cancel a route whose caller is revoked while it runs.

    Otherwise a request that was under way could still type, or leave with a preview's grant.
    """
    dispatch = app.dispatch_request

    async def dispatch_until_revoked(*context: Any) -> Any:
        if (credential := g.get("credential", ADMIN)) == ADMIN:
            return await dispatch(*context)
        with devices.until_revoked(credential) as scope:
            answer = await dispatch(*context)
        if scope.cancel_called:
            raise Failure(401, "unauthorized")
        return answer

    app.dispatch_request = dispatch_until_revoked  # type: ignore[method-assign, assignment]


class _Checks:
    """The hooks that run around each of one app's routes."""

    def __init__(self, app: Quart, services: Services) -> None:
        self._views = app.view_functions
        self._devices = services.devices
        self._allowed_origins = services.identity.allowed_origins
        self._failures = Failures(FAILED_LOGINS_PER_MINUTE)

    async def check_request(self) -> Response | None:
        """Answer a CORS preflight, and authorise any other request."""
        call = request._get_current_object()  # type: ignore[attr-defined]
        if call.method == "OPTIONS" and "Access-Control-Request-Method" in call.headers:
            if call.headers.get("Origin") not in self._allowed_origins:
                return plain(403, "This origin is not in allowed_origins.")
            return Response(b"", 204, PREFLIGHT)
        self._authorise(call)
        return None

    async def check_socket(self) -> None:
        self._authorise(websocket)

    def _authorise(self, call: BaseRequestWebsocket) -> None:
        """Note the caller's credential, or raise Failure if its token is not good for the route."""
        view = self._views.get(call.endpoint or "")
        access = getattr(view, "access", None)
        if view is None or access == "open":  # Clients find out what is served by the 404.
            return
        credential = self._devices.identify(token := token_of(call))
        if credential != ADMIN and access != "reviews" and self._devices.is_for_reviews_only(token):
            credential = None
        if credential is None or (access == "admin" and credential != ADMIN):
            # Only failures are ever refused for their number, so a valid token always works.
            if self._failures.too_many():
                raise Failure(429, "Too many failed logins. Wait a minute.")
            self._failures.note()
            raise Failure(401, "unauthorized")
        g.credential = credential

    async def add_headers(self, response: Response) -> Response:
        """Add the headers for caching, for CORS, and for a connection that is about to close."""
        headers = response.headers
        headers.add("Vary", "Origin")
        headers.add("X-Content-Type-Options", "nosniff")
        headers.setdefault("Cache-Control", "no-store")
        # Quart has no public way to ask whether the body has arrived.
        if request.method != "GET" and (
            response.status_code >= 400 or not request.body._complete.is_set()
        ):
            # With a body unread, hypercorn closes the connection and does not say so.
            headers["Connection"] = "close"
        if (
            self._allowed_origins
            and (origin := request.headers.get("Origin")) in self._allowed_origins
        ):
            headers["Access-Control-Allow-Origin"] = origin or ""
            headers["Access-Control-Expose-Headers"] = "ETag, Idempotency-Key"
        return response
