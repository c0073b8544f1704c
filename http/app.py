"""The Quart app: every route, and what each kind of failure is on the wire."""

import functools

import structlog
from quart import Response, has_request_context, request
from quart_trio import QuartTrio
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from crook.actors.adapters.addresses import CannotRelay
from crook.actors.adapters.database import StorageError
from crook.actors.adapters.forge.errors import ForgeError
from crook.actors.adapters.git.cleanup.local_branch import NoBranch
from crook.actors.adapters.git.runner import GitError
from crook.actors.adapters.herdr.client import HerdrError, LineRefused, Refused
from crook.actors.reactors.alerts.alert import PushMessage
from crook.actors.reactors.reviews.tracker import NeedsConfirmation
from crook.actors.services.browsing.roots import CannotBrowse, NoDirectory, NoRoots
from crook.actors.services.diffs.commits import NoCommit
from crook.actors.services.diffs.contents import CannotShow
from crook.actors.services.diffs.reach import NoFile
from crook.actors.services.diffs.reading import NoBase
from crook.actors.services.transcripts.store import NoTranscript
from crook.actors.support.errors import Busy, Conflict, Invalid, ScanFailed, UnknownPane
from crook.actors.support.json_objects import Json
from crook.actors.support.shapes import omit_empty
from crook.actors.support.threads import DiskTimeout
from crook.bus.errors import first_cause
from crook.http.routes import (
    agents,
    alerts,
    board,
    branches,
    browse,
    cleanup,
    comments,
    control,
    diff,
    diff_files,
    drafts,
    inbox,
    inside,
    nudge,
    page,
    pairing,
    ports,
    pulls,
    pulse,
    questions,
    reviews,
    running,
    snapshot,
    suggestions,
    tasks,
    terminal,
    transcripts,
    typing,
    waiting,
)
from crook.http.server import access, openapi
from crook.http.server.request_keys import KeyReused
from crook.http.server.routing import Resource, get
from crook.http.server.services import Services
from crook.http.server.wire import ErrorReply, Failure, Ok, fails_in_json, plain, reply


class AboutRoutes(Resource):
    """The routes that are about the API itself."""

    @get("/health", access="open")
    async def health(self) -> Ok:
        """Whether the daemon is up."""
        return Ok()

    @get("/openapi.json")
    async def description(self) -> Json:
        """This document."""
        return document()


RESOURCES: tuple[type[Resource], ...] = (
    AboutRoutes,
    pulse.PulseRoutes,
    suggestions.SuggestionRoutes,
    inbox.InboxRoutes,
    board.BoardRoutes,
    ports.PortRoutes,
    pairing.PairingRoutes,
    snapshot.SnapshotRoutes,
    diff.DiffRoutes,
    diff_files.DiffFileRoutes,
    comments.CommentRoutes,
    pulls.PullRoutes,
    cleanup.CleanupRoutes,
    branches.BranchRoutes,
    browse.BrowseRoutes,
    typing.TypingRoutes,
    agents.AgentRoutes,
    waiting.WaitingRoutes,
    tasks.TaskRoutes,
    questions.QuestionRoutes,
    nudge.NudgeRoutes,
    reviews.ReviewRoutes,
    drafts.DraftRoutes,
    alerts.AlertRoutes,
    control.ControlRoutes,
    running.RunningRoutes,
    terminal.TerminalRoutes,
    transcripts.TranscriptRoutes,
    inside.InsideRoutes,
)
STATUSES: dict[type[Exception], int] = {
    Invalid: 400,
    CannotBrowse: 403,
    UnknownPane: 404,
    NoBranch: 404,
    NoDirectory: 404,
    NoTranscript: 404,
    NoCommit: 404,
    NoFile: 404,
    Conflict: 409,
    CannotRelay: 409,
    NoBase: 409,
    LineRefused: 409,
    CannotShow: 415,
    KeyReused: 422,
    Busy: 429,
    HerdrError: 502,
    ScanFailed: 502,
    GitError: 502,
    ForgeError: 502,
    NoRoots: 503,
    DiskTimeout: 504,
    StorageError: 507,
}
SENTENCES = {
    400: "The request is malformed, or this route is a WebSocket.",
    404: "There is no such route.",
    405: "This route does not take that method.",
    408: "The body did not arrive in time.",
    413: "The body is too large.",
}
# A header by which a client tells crook's failures from those of a proxy in front of it.
OWN_FAILURE = "Crook-Failure"

log = structlog.get_logger()


@functools.cache
def document() -> Json:
    """The OpenAPI document of every route."""
    return openapi.build(RESOURCES, [PushMessage])


def error_reply(error: BaseException) -> Response:
    """A failure as JSON."""
    status, text = describe(error)
    unconfirmed = isinstance(first_cause(error), NeedsConfirmation)
    return reply(ErrorReply(error=text, needsConfirm=omit_empty(unconfirmed)), status)


def describe(error: BaseException) -> tuple[int, str]:
    """The status and the sentence for a failure. One that was not foreseen is logged."""
    error = first_cause(error)
    if isinstance(error, Failure):
        return error.status, str(error)
    if isinstance(error, HTTPException):
        return error.code or 500, SENTENCES.get(error.code or 500, f"{error.name}.")
    if isinstance(error, Refused) and (error.not_found or error.code == "invalid_key"):
        return 404 if error.not_found else 400, str(error)
    for kind, status in STATUSES.items():
        if isinstance(error, kind):
            return status, str(error)
    log.error("a request crashed", exc_info=error)
    return 500, "crook failed to answer. Its log says why."


def bare_app() -> QuartTrio:
    app = QuartTrio("crook", static_folder=None, template_folder=None, root_path="/")
    app.config["MAX_CONTENT_LENGTH"] = nudge.MAX_REVIEW
    app.url_map.merge_slashes = False
    return app


def create_app(services: Services) -> QuartTrio:
    """The app of the API and the page."""
    app = bare_app()
    access.guard(app, services)
    for resource in RESOURCES:
        app.register_blueprint(resource(services).blueprint())
    app.register_blueprint(page.blueprint())

    @app.errorhandler(Exception)
    async def failed(error: Exception) -> Response:
        path = request.path if has_request_context() else ""
        unauthorized = isinstance(error, Failure) and error.status == 401
        # gothalo's 401 is text on every route.
        if fails_in_json(path) and (path.startswith("/review/") or not unauthorized):
            return error_reply(error)
        response = plain(*describe(error))
        if isinstance(error, MethodNotAllowed):
            response.headers["Allow"] = ", ".join(error.valid_methods or ())
        return response

    @app.after_request
    async def mark_failure(response: Response) -> Response:
        if response.status_code >= 400:
            response.headers[OWN_FAILURE] = "1"
        return response

    return app
