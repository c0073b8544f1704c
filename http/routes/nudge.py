"""The routes of Nudge's protocol: under /review, and unprefixed on Nudge's own port."""

from typing import ClassVar, Literal

import trio
from quart import Response, g

from crook.actors.reactors.reviews.handover import Handover
from crook.actors.reactors.reviews.reading import read_submission
from crook.actors.reactors.reviews.review import MAX_COMMENT, Submission
from crook.actors.reactors.reviews.targets import Project, ReviewTarget
from crook.actors.reactors.reviews.tracker import UNKNOWN_PROJECT
from crook.actors.support.errors import Invalid
from crook.actors.support.shapes import OMITTED, Omittable, evolve, shape
from crook.bus import wait_until
from crook.http.server.codec import Deferred
from crook.http.server.routing import Route, get, post
from crook.http.server.sent_reviews import Pick, ReviewResource
from crook.http.server.wire import Failure, reply

MAX_REVIEW, MAX_BLOB = 32 * 1024 * 1024, 16 * 1024 * 1024
PICK_WAIT = 25.0
SEND, FOLLOW_UP = "/send", "/pick/follow-up"
SEND_WAIT = 6.5  # Nudge's extension gives up on those two after 8 s, and offers to send again.
TOO_SLOW = "Herdr or the disk was too slow, so nothing was sent. Send it again."


@shape
class TargetsQuery:
    """Names a page by its URL, or a pane's diff as `diff:PANE`.

    With `draftId` or `pickId`, it is their work tree that counts, whatever serves the URL by now.
    """

    url: str
    draftId: str = ""
    pickId: str = ""


@shape
class ReviewTargets:
    """A page's project and its agents, the likeliest first. `message` says why there are none.

    `source` is "lsof", which is Nudge's word for it, if the project was found.
    """

    projectDir: str | None
    scope: str | None
    resolved: ReviewTarget | None
    candidates: list[ReviewTarget]
    source: Literal["lsof", "none"]
    message: Omittable[str] = OMITTED


@shape
class Blob:
    """The id by which a selection names its screenshot."""

    blobId: str


@shape
class PickQuery:
    """Names a review, and the `seq` that the caller already has."""

    id: str
    since: float = -1


@shape
class FollowUpRequest:
    """More to say on a review. A working agent needs `confirm`."""

    pickId: str
    comment: str
    confirm: Deferred[bool]


class NudgeRoutes(ReviewResource):
    """The five routes of Nudge's protocol."""

    prefix = "/review"
    always_confirmed: ClassVar[bool] = False

    @get("/targets", access="reviews")
    async def targets(self, query: TargetsQuery) -> ReviewTargets:
        """The agents that work on a page."""
        await self._ensure_fresh()
        targets = self.services.reviews.targets
        project = await self._project(query)
        candidates = await targets.candidates(project) if project else []
        message = f"No agent works in {project.scope}." if project else UNKNOWN_PROJECT
        return ReviewTargets(
            projectDir=project.directory if project else None,
            scope=project.scope if project else None,
            resolved=candidates[0] if candidates else None,
            candidates=candidates,
            source="lsof" if project else "none",
            message=OMITTED if candidates else message,
        )

    @post("/blob", access="reviews", max_body=MAX_BLOB)
    async def blob(self, body: bytes) -> Blob:
        """Upload a screenshot."""
        archive = self.services.reviews.archive
        return Blob(blobId=await archive.run(lambda: archive.save_blob(body)))

    @post(SEND, access="reviews", max_body=MAX_REVIEW, read_body=read_submission)
    async def send(self, body: Submission) -> Pick:
        """Send a review. With `draftId`, a repeat gives the first one's review."""
        await self._ensure_fresh()
        confirmed = self.always_confirmed or body.confirm
        pick_id = await self.services.drafts.send(
            body, confirmed=confirmed, handover=self._handover()
        )
        return self._pick(await self._find(pick_id))

    @get("/pick", access="reviews")
    async def progress(self, query: PickQuery) -> Pick:
        """A review's status, once its seq is not `since` or after 25 s."""
        table = self.services.bus.reviews

        def has_news() -> bool:
            sent = table.get(query.id)
            return sent.seq != query.since if sent else query.id not in table

        with trio.move_on_after(PICK_WAIT):
            await wait_until(has_news, table)
        return self._pick(await self._find(query.id))

    @post(FOLLOW_UP, access="reviews")
    async def follow_up(self, body: FollowUpRequest) -> Pick:
        """Add to a review."""
        pick_id, comment = (await self._find(body.pickId)).id, body.comment.strip()
        if not 0 < len(comment) <= MAX_COMMENT:
            raise Invalid(f"A comment is 1 to {MAX_COMMENT} characters.")
        await self._ensure_fresh()
        confirmed = self.always_confirmed or body.confirm.get(False)
        sent = await self.services.reviews.follow_up(
            pick_id, comment, confirmed=confirmed, handover=self._handover()
        )
        return evolve(self._pick(sent), followUp=sent.follow_ups)

    def _handover(self) -> Handover | None:
        """The request's, if its caller may not wait for the outcome."""
        return None

    async def _project(self, query: TargetsQuery) -> Project | None:
        targets, drafts = self.services.reviews.targets, self.services.drafts
        if draft := await drafts.store.get(query.draftId):
            return await drafts.project_of(draft)
        if query.pickId:
            sent = await self._find(query.pickId)
            return targets.project_in(sent.scope, sent.url, {}) if sent.scope else None
        return await targets.project_of(query.url)


class NudgePortRoutes(NudgeRoutes):
    """The same on Nudge's own port: unprefixed, and its extension asks for confirmation itself."""

    prefix = ""
    always_confirmed = True

    def _handover(self) -> Handover:
        handover: Handover = g.handover
        return handover

    async def _answer(self, route: Route, body: bytes) -> Response:
        """Answer a send in time: with the review as queued, or else having made sure it is not."""
        if route.path not in (SEND, FOLLOW_UP):
            return await super()._answer(route, body)
        g.handover = Handover()
        try:
            with trio.move_on_after(SEND_WAIT):
                return await super()._answer(route, body)
        finally:  # After a hang-up too, since the extension then still has the review.
            sent = self.services.reviews.stop_waiting(self._handover())
        if sent is None:
            raise Failure(504, TOO_SLOW)
        number = sent.follow_ups if route.path == FOLLOW_UP else OMITTED
        return reply(evolve(self._pick(sent), followUp=number))
