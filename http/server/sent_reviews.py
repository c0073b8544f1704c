"""Finding and describing sent reviews, for Nudge's routes and for crook's own."""

import trio

from crook.actors.adapters.herdr.client import HerdrDown
from crook.actors.projectors.suggestions.inputs import AGENT, SERVERS
from crook.actors.reactors.reviews.archive import ID
from crook.actors.reactors.reviews.recipient import RecipientState
from crook.actors.reactors.reviews.targets import DIFF
from crook.actors.support.errors import Invalid
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape
from crook.bus import Bus, Status, Table, wait_until
from crook.bus.facts.reviews import ReviewStatus, SentReview
from crook.http.server.routing import Resource
from crook.http.server.wire import Failure

RESTART_WAIT = 1.0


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


class ReviewResource(Resource):
    """What the routes of reviews share."""

    def _pick(self, sent: SentReview) -> Pick:
        is_of_diff = sent.url.startswith(DIFF)
        pane, recipient = self.services.reviews.follower.recipient_of(sent.id)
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
        if (sent := (await sent_reviews(self.services.bus)).get(pick_id)) is None:
            raise Failure(404, "There is no such review. They are kept for seven days.")
        return sent

    async def _ensure_fresh(self) -> None:
        await self.services.freshness.ensure(
            needs=[AGENT, SERVERS], new_snapshot=True, new_sample=True
        )
        if not any(self.services.bus.sessions.values()):
            raise HerdrDown("No Herdr session is answering.")


async def sent_reviews(bus: Bus) -> Table[str, SentReview]:
    """The table of reviews, once it is live. While it is not, it would seem to hold none."""
    with trio.move_on_after(RESTART_WAIT):
        await wait_until(lambda: Status.LIVE in bus.reviews.scopes().values(), bus.reviews)
        return bus.reviews
    raise Failure(503, "crook's review tracker is restarting. Try again.")
