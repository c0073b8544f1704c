"""Nudge's routes, which are served under /review, and what crook's own clients add."""

from typing import ClassVar, Literal

import trio

from crook.actors.adapters.herdr.client import HerdrDown
from crook.actors.projectors.suggestions.inputs import AGENT, SERVERS
from crook.actors.reactors.reviews.archive import ID
from crook.actors.reactors.reviews.reading import read_submission
from crook.actors.reactors.reviews.recipient import RecipientState
from crook.actors.reactors.reviews.rereading import Remark, remarks_in
from crook.actors.reactors.reviews.review import MAX_COMMENT, Review, Submission
from crook.actors.reactors.reviews.targets import DIFF, Project, ReviewTarget
from crook.actors.reactors.reviews.tracker import UNKNOWN_PROJECT
from crook.actors.support.errors import Invalid
from crook.actors.support.shapes import OMITTED, Omittable, evolve, omit_empty, shape
from crook.bus import Bus, Status, Table, wait_until
from crook.bus.facts.reviews import ReviewStatus, SentReview
from crook.http.server.codec import Deferred
from crook.http.server.routing import Resource, get, post
from crook.http.server.wire import Failure, Ok

MAX_REVIEW, MAX_BLOB = 32 * 1024 * 1024, 16 * 1024 * 1024
PICK_WAIT = 25.0
RESTART_WAIT = 1.0
MAX_LISTED = 100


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
class Pick:
    """A review that was sent. `followUp` is the number of one that was just added.

    `delivery_note` is there while the agent has not acknowledged it. Show that, and not "Sent".
    `repo` and `branch` are there for a review of a diff. `returned` is there if it was lost, and
    its comments are unsent again.

    `project` names its repo, `root` is its work tree, and `sentAt` is in Unix milliseconds.
    `summary` is the start of its words. `resentAs` is the review that has taken its place.
    `recipient` says whether the `agent` that got it is still the one in `paneId`.
    """

    pickId: str
    paneId: str
    status: ReviewStatus
    seq: int
    followUps: int
    notePath: str
    url: str
    held: bool
    project: str
    root: str
    agent: str
    sentAt: int
    summary: str
    recipient: RecipientState
    resentAs: Omittable[str] = OMITTED
    followUp: Omittable[int] = OMITTED
    delivery_note: Omittable[str] = OMITTED
    repo: Omittable[str] = OMITTED
    branch: Omittable[str] = OMITTED
    returned: Omittable[bool] = OMITTED


@shape
class FollowUpRequest:
    """More to say on a review. A working agent needs `confirm`."""

    pickId: str
    comment: str
    confirm: Deferred[bool]


@shape
class WaitingDraft:
    """A draft that has not been sent. `changedAt` is in Unix milliseconds.

    One from release 01b8b9b has no `root`, which is its work tree.
    """

    id: str
    review: Review
    root: Omittable[str] = OMITTED
    changedAt: Omittable[int] = OMITTED


@shape
class SentQuery:
    """Names a review."""

    id: str


@shape
class SentContents:
    """A review with its comments and replies, and the whole `note` that its agent was given."""

    pick: Pick
    remarks: list[Remark]
    note: str


@shape
class ResendRequest:
    """A review, the agent that should have it now, and any reply to add."""

    pickId: str
    paneId: str
    comment: str = ""
    confirm: bool = False


@shape
class ReviewList:
    """The drafts that are waiting, and the latest reviews that were sent, newest first."""

    drafts: list[WaitingDraft]
    sent: list[Pick]


@shape
class DiscardRequest:
    """A draft to delete."""

    draftId: str


@shape
class ReviewToken:
    """A new device that may call Nudge's routes only."""

    id: str
    bearer: str


class _ReviewResource(Resource):
    """What these routes share."""

    def _pick(self, sent: SentReview) -> Pick:
        is_of_diff = sent.url.startswith(DIFF)
        pane, recipient = self.services.reviews.recipient_of(sent.id)
        return Pick(
            pickId=sent.id,
            paneId=pane or sent.pane,
            status=sent.status,
            seq=sent.seq,
            followUps=sent.follow_ups,
            notePath=sent.note_path,
            url=sent.url,
            held=sent.held,
            project=sent.repo,
            root=sent.scope,
            agent=sent.agent,
            sentAt=sent.sent_at,
            summary=sent.summary,
            recipient=recipient,
            resentAs=omit_empty(sent.resent_as),
            delivery_note=omit_empty(sent.delivery_note),
            repo=omit_empty(sent.repo) if is_of_diff else OMITTED,
            branch=omit_empty(sent.branch) if is_of_diff else OMITTED,
            returned=sent.returned or OMITTED,
        )

    async def _find(self, pick_id: str) -> SentReview:
        if not ID.fullmatch(pick_id):
            raise Invalid("That is not a review's id.")
        if (sent := (await _sent_reviews(self.services.bus)).get(pick_id)) is None:
            raise Failure(404, "There is no such review. They are kept for seven days.")
        return sent

    async def _ensure_fresh(self) -> None:
        await self.services.freshness.ensure(
            needs=[AGENT, SERVERS], new_snapshot=True, new_sample=True
        )
        if not any(self.services.bus.sessions.values()):
            raise HerdrDown("No Herdr session is answering.")


class NudgeRoutes(_ReviewResource):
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

    @post("/send", access="reviews", max_body=MAX_REVIEW, read_body=read_submission)
    async def send(self, body: Submission) -> Pick:
        """Send a review. With `draftId`, a repeat gives the first one's review."""
        await self._ensure_fresh()
        confirmed = self.always_confirmed or body.confirm
        pick_id = await self.services.drafts.send(body, confirmed=confirmed)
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

    @post("/pick/follow-up", access="reviews")
    async def follow_up(self, body: FollowUpRequest) -> Pick:
        """Add to a review."""
        pick_id, comment = (await self._find(body.pickId)).id, body.comment.strip()
        if not 0 < len(comment) <= MAX_COMMENT:
            raise Invalid(f"A comment is 1 to {MAX_COMMENT} characters.")
        await self._ensure_fresh()
        confirmed = self.always_confirmed or body.confirm.get(False)
        sent = await self.services.reviews.follow_up(pick_id, comment, confirmed=confirmed)
        return evolve(self._pick(sent), followUp=sent.follow_ups)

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


class ReviewRoutes(_ReviewResource):
    """What crook's own page and command line add to Nudge's routes."""

    @get("/review/list")
    async def everything(self) -> ReviewList:
        """Drafts and sent reviews."""
        drafts = await self.services.drafts.store.waiting()
        sent = (await _sent_reviews(self.services.bus)).values()
        newest_first = sorted(sent, key=lambda one: one.sent_at)[::-1]
        return ReviewList(
            drafts=[
                WaitingDraft(
                    id=draft.id,
                    review=draft.as_review(),
                    root=omit_empty(draft.tree),
                    changedAt=omit_empty(draft.changed_at),
                )
                for draft in drafts
            ],
            sent=list(map(self._pick, newest_first[:MAX_LISTED])),
        )

    @get("/review/sent")
    async def contents(self, query: SentQuery) -> SentContents:
        """A review that was sent, to read again."""
        sent, archive = await self._find(query.id), self.services.reviews.archive
        note = await archive.run(lambda: archive.note_text(sent.id))
        remarks = await trio.to_thread.run_sync(lambda: list(remarks_in(note)))
        return SentContents(pick=self._pick(sent), remarks=remarks, note=note)

    @post("/review/resend")
    async def resend(self, body: ResendRequest) -> Pick:
        """Give a review that is lost, or whose agent has gone, to an agent of its work tree."""
        pick_id, comment = (await self._find(body.pickId)).id, body.comment.strip()
        if len(comment) > MAX_COMMENT:
            raise Invalid(f"A comment is at most {MAX_COMMENT} characters.")
        await self._ensure_fresh()
        reviews = self.services.reviews
        return self._pick(
            await reviews.resend(pick_id, body.paneId, comment, confirmed=body.confirm)
        )

    @post("/review/discard")
    async def discard(self, body: DiscardRequest) -> Ok:
        """Delete all that a draft holds."""
        await self.services.drafts.store.discard(body.draftId)
        return Ok()

    @post("/admin/review-token", access="admin")
    async def review_token(self) -> ReviewToken:
        """A bearer that is good for reviews only."""
        device, bearer = await self.services.devices.pair("extension", reviews_only=True)
        return ReviewToken(id=device.id, bearer=bearer)


async def _sent_reviews(bus: Bus) -> Table[str, SentReview]:
    """The table of reviews, once it is live. While it is not, it would seem to hold none."""
    with trio.move_on_after(RESTART_WAIT):
        await wait_until(lambda: Status.LIVE in bus.reviews.scopes().values(), bus.reviews)
        return bus.reviews
    raise Failure(503, "crook's review tracker is restarting. Try again.")
