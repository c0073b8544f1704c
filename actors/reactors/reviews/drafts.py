"""Drafts, as the overlay, the extension and crook's own page use them."""

import contextlib
from collections.abc import Awaitable, Callable

import attrs
import trio

from crook.actors.adapters.git.reader import GitReader
from crook.actors.adapters.git.runner import GitError
from crook.actors.reactors.reviews.draft import Draft, DraftChange, DraftUpdate, DraftView
from crook.actors.reactors.reviews.draft_merge import is_as_expected
from crook.actors.reactors.reviews.draft_store import DraftStore, Page
from crook.actors.reactors.reviews.handover import Handover
from crook.actors.reactors.reviews.review import Submission
from crook.actors.reactors.reviews.targets import Project, Targets, is_local, port_of
from crook.actors.reactors.reviews.tracker import UNKNOWN_PROJECT, ReviewTracker
from crook.actors.services.background import BackgroundTasks
from crook.actors.support.errors import Conflict
from crook.actors.support.shapes import OMITTED, evolve, omit_empty
from crook.actors.support.threads import DiskTimeout
from crook.bus import Bus
from crook.bus.facts.reviews import SentReview

BRANCH_WAIT = 2.0  # A first comment is saved without its branch, rather than later than this.


@attrs.frozen(kw_only=True)
class Drafts:
    """Ties each draft to its work tree, from the first comment to the agent that gets it."""

    bus: Bus
    store: DraftStore
    git: GitReader
    targets: Targets
    tracker: ReviewTracker
    background: BackgroundTasks

    async def own_draft(self, credential: str, draft_id: str) -> Draft | None:
        """The draft that a tab names, if it is that device's."""
        draft = await self.store.get(draft_id)
        return draft if draft and draft.credential == credential else None

    async def open(self, credential: str, url: str, tree: str = "") -> Draft:
        """A device's draft of a tree, or else of the one that serves `url`. Raises Conflict."""
        if not tree:
            if (project := await self.targets.project_of(url)) is None:
                raise Conflict(UNKNOWN_PROJECT)
            tree = project.scope
        return await self.store.open(credential, tree)

    async def update(self, draft: Draft, update: DraftUpdate, url: str = "") -> DraftView:
        """Apply the changes that were made on the page at `url`, or on crook's own."""
        before = draft
        refused: dict[str, str] = {}
        if update.changes:
            page = await self._page(draft, update.changes, url) if url else None
            draft, refused = await self.store.change(draft.id, update.changes, page)
        is_known = (update.draftId, update.revision) == (before.id, before.revision)
        kept = (change for change in update.changes if change.item.version not in refused)
        has_news = not (is_known and is_as_expected(before, kept, draft))
        sent = self._latest_delivery(draft.pickId or "")
        return DraftView(
            id=draft.id,
            revision=draft.revision,
            status="draft" if draft.has_comments else sent.status if sent else "none",
            refused=refused,
            items=draft.items if has_news else OMITTED,
            reviewed=draft.reviewed if has_news else OMITTED,
            pickId=sent.id if sent else OMITTED,
            delivery_note=omit_empty(sent.delivery_note if sent and not draft.has_comments else ""),
            url=draft.url,
            root=draft.tree,
            branch=omit_empty(draft.branch),
        )

    async def project_of(self, draft: Draft) -> Project | None:
        """Its own tree, whatever serves its URL by now. A released draft has only that URL."""
        if not draft.tree:
            return await self.targets.project_of(draft.url)
        return self.targets.project_in(draft.tree, draft.url, draft.directories)

    async def send(
        self, submission: Submission, *, confirmed: bool, handover: Handover | None = None
    ) -> str:
        """Send a review, from a draft or not, and give its id. Raises Conflict."""
        review, pane = submission.review(), submission.paneId
        if (draft := await self.store.get(submission.draftId)) is None:
            return (
                await self.tracker.send(review, pane, confirmed=confirmed, handover=handover)
            ).id

        # The page can set the draft's URL at any time, so the one that was shown comes first.
        url = review.url if is_local(review.url) else draft.url or review.url

        async def send(before_typing: Callable[[str], Awaitable[None]]) -> str:
            sent = await self.tracker.send(
                evolve(review, url=url),
                pane,
                confirmed=confirmed,
                project=await self.project_of(evolve(draft, url=url)),
                before_typing=before_typing,
                handover=handover,
            )
            return sent.id

        versions = submission.draftVersions or {}
        return await self.background.run_detached(
            lambda: self.store.send_once(draft.id, review, versions, send)
        )

    async def _page(self, draft: Draft, changes: list[DraftChange], url: str) -> Page:
        port, directories, branch = port_of(url), {}, ""
        if not draft.has_comments or port not in draft.directories:
            with contextlib.suppress(DiskTimeout):
                project = await self.targets.project_of(url)
                if project and project.scope == draft.tree:
                    directories = {port: project.directory}
        if not draft.has_comments and any(one.item.selection or one.item.note for one in changes):
            with contextlib.suppress(GitError), trio.move_on_after(BRANCH_WAIT):
                branch = await self.git.branch_name(draft.tree)
        return Page(url=url, directories=directories, branch=branch)

    def _latest_delivery(self, pick_id: str) -> SentReview | None:
        sent = self.bus.reviews.get(pick_id)
        while sent and (again := self.bus.reviews.get(sent.resent_as)):
            sent = again
        return sent
