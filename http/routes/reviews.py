"""Listing, rereading, resending and discarding reviews."""

import trio

from crook.actors.reactors.reviews.rereading import Remark, remarks_in
from crook.actors.reactors.reviews.review import MAX_COMMENT, Review
from crook.actors.support.errors import Invalid
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape
from crook.http.server.routing import get, post
from crook.http.server.sent_reviews import Pick, ReviewResource, sent_reviews
from crook.http.server.wire import Ok

MAX_LISTED = 100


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


class ReviewRoutes(ReviewResource):
    """What crook's own page and command line add to Nudge's routes."""

    @get("/review/list")
    async def everything(self) -> ReviewList:
        """Drafts and sent reviews."""
        drafts = await self.services.drafts.store.waiting()
        sent = (await sent_reviews(self.services.bus)).values()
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
