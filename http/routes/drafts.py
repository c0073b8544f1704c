"""Drafts as they are typed, from crook's own page and from the extension."""

from crook.actors.projectors.suggestions.inputs import SERVERS
from crook.actors.reactors.reviews.draft import DraftUpdate, DraftView
from crook.actors.reactors.reviews.draft_store import GONE
from crook.actors.reactors.reviews.reading import read_update
from crook.http.server.routing import Resource, post
from crook.http.server.wire import Failure, credential
from crook.relay.overlay import MAX_BODY


class DraftRoutes(Resource):
    """Reading and changing drafts."""

    @post("/review/draft", max_body=MAX_BODY, read_body=read_update)
    async def draft(self, body: DraftUpdate) -> DraftView:
        """Change any device's draft, and read it."""
        drafts = self.services.drafts
        if (draft := await drafts.store.get(body.draftId)) is None:
            raise Failure(404, GONE)
        return await drafts.update(draft, body)

    @post("/review/tray", access="reviews", max_body=MAX_BODY, read_body=read_update)
    async def tray(self, body: DraftUpdate) -> DraftView:
        """Change the caller's own draft of a page's work tree, and read it."""
        drafts = self.services.drafts
        if (draft := await drafts.own_draft(credential(), body.draftId)) is None:
            await self.services.freshness.ensure(needs=[SERVERS], new_sample=True)
            draft = await drafts.open(credential(), body.url)
        return await drafts.update(draft, body, body.url)
