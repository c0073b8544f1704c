"""Who may call what, and from which origins."""

from collections.abc import Callable
from typing import Any, TypeVar

from quart import Quart, Response, g, request, websocket
from quart.wrappers import BaseRequestWebsocket

from crook.actors.services.devices.attempts import Failures
from crook.actors.services.devices.registry import ADMIN
from crook.http.server.services import Services
from crook.http.server.wire import Failure, plain

FAILED_LOGINS_PER_MINUTE = 120
PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, OPTIONS",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, If-None-Match",
    "Access-Control-Max-Age": "600",
}

View = TypeVar("View", bound=Callable[..., Any])


def open_to_all(view: View) -> View:
    """Every route that is not marked needs a token."""
    vars(view)["access"] = "open"
    return view


def admin_only(view: View) -> View:
    vars(view)["access"] = "admin"
    return view


def for_reviews(view: View) -> View:
    """An extension's token is good for these routes, and for no others."""
    vars(view)["access"] = "reviews"
    return view


def token_of(call: BaseRequestWebsocket) -> bytes:
    """Never a cookie: previewed pages share this host's cookies."""
    scheme, _, token = call.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        token = call.args.get("token", "")
    return token.strip().encode(errors="replace")


def guard(app: Quart, services: Services) -> None:
    failures = Failures(FAILED_LOGINS_PER_MINUTE)
    allowed_origins = services.identity.allowed_origins

    def authorise(call: BaseRequestWebsocket) -> None:
        view = app.view_functions.get(call.endpoint or "")
        access = getattr(view, "access", None)
        if view is None or access == "open":  # Clients find out what is served by the 404.
            return
        credential = services.devices.identify(token := token_of(call))
        if (
            credential != ADMIN
            and access != "reviews"
            and services.devices.is_for_reviews_only(token)
        ):
            credential = None
        if credential is None or (access == "admin" and credential != ADMIN):
            # Only failures are ever refused for their number, so a valid token always works.
            if failures.too_many():
                raise Failure(429, "Too many failed logins. Wait a minute.")
            failures.note()
            raise Failure(401, "unauthorized")
        g.credential = credential

    @app.before_request
    async def check_request() -> Response | None:
        call = request._get_current_object()  # type: ignore[attr-defined]
        if call.method == "OPTIONS" and "Access-Control-Request-Method" in call.headers:
            if call.headers.get("Origin") not in allowed_origins:
                return plain(403, "This origin is not in allowed_origins.")
            return Response(b"", 204, PREFLIGHT)
        authorise(call)
        return None

    dispatch = app.dispatch_request

    async def dispatch_until_revoked(*context: Any) -> Any:
        """Or a request that was under way could still type, or leave with a preview's grant."""
        if (credential := g.get("credential", ADMIN)) == ADMIN:
            return await dispatch(*context)
        with services.devices.until_revoked(credential) as scope:
            answer = await dispatch(*context)
        if scope.cancel_called:
            raise Failure(401, "unauthorized")
        return answer

    app.dispatch_request = dispatch_until_revoked  # type: ignore[method-assign, assignment]

    @app.before_websocket
    async def check_socket() -> None:
        authorise(websocket)

    @app.after_request
    async def add_headers(response: Response) -> Response:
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
        if allowed_origins and (origin := request.headers.get("Origin")) in allowed_origins:
            headers["Access-Control-Allow-Origin"] = origin or ""
            headers["Access-Control-Expose-Headers"] = "ETag"
        return response
