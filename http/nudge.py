"""The review routes as Nudge's own extension expects them: unprefixed, on their own port."""

from quart import Response, g, request
from quart_trio import QuartTrio

from crook.actors.services.devices.registry import REVIEW_TOKEN_PREFIX
from crook.actors.support.shapes import shape
from crook.http.app import bare_app, error_reply
from crook.http.routes.nudge import NudgePortRoutes
from crook.http.server.access import cancel_when_revoked, token_of
from crook.http.server.routing import Resource, get
from crook.http.server.services import Services
from crook.http.server.wire import Failure, Ok

PORT = 8791
PROTOCOL = 3
EXTENSION = "chrome-extension://"
PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, OPTIONS",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Idempotency-Key",
}


@shape
class NudgeHealth(Ok):
    """The version of Nudge's protocol, and how every review token begins."""

    protocol: int = PROTOCOL
    tokenHint: str = REVIEW_TOKEN_PREFIX  # noqa: N815 (Nudge's spelling)


class NudgeHealthRoutes(Resource):
    """The route by which the extension finds its daemon."""

    @get("/health", access="open")
    async def health(self) -> NudgeHealth:
        """Whether the daemon is up."""
        return NudgeHealth()


def create_nudge_app(services: Services) -> QuartTrio:
    """The app for Nudge's port, which answers only Chrome extensions and local programs."""
    app = bare_app()
    cancel_when_revoked(app, services.devices)
    app.register_blueprint(NudgePortRoutes(services).blueprint())
    app.register_blueprint(NudgeHealthRoutes(services).blueprint())

    @app.before_request
    async def check() -> Response | None:
        if not request.headers.get("Origin", EXTENSION).startswith(EXTENSION):
            raise Failure(403, "Only a Chrome extension may call this port.")
        if request.method == "OPTIONS":
            return Response(b"", 204, PREFLIGHT)
        if request.path != "/health":
            g.credential = services.devices.identify(token_of(request))
            if g.credential is None:
                raise Failure(401, "unauthorized")
        return None

    @app.after_request
    async def allow_extension(response: Response) -> Response:
        if (origin := request.headers.get("Origin", "")).startswith(EXTENSION):
            response.headers["Access-Control-Allow-Origin"] = origin
        response.headers["Vary"] = "Origin"
        return response

    @app.errorhandler(Exception)
    async def failed(error: Exception) -> Response:
        return error_reply(error)

    return app
