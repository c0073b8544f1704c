"""All that the overlay in a relayed page can do: keep its draft, and hear what became of it.

The page's own scripts can do the same, so nothing here reaches an agent or tells of one, or of
what another device or another work tree wrote.
"""

from http import HTTPStatus
from pathlib import Path

import attrs
import trio

from crook.actors.adapters.database import StorageError
from crook.actors.reactors.reviews.draft import DraftChange, DraftItem, DraftUpdate, DraftView
from crook.actors.reactors.reviews.draft_merge import as_json
from crook.actors.reactors.reviews.drafts import Drafts
from crook.actors.reactors.reviews.parsing import path_of
from crook.actors.reactors.reviews.reading import read_update
from crook.actors.reactors.reviews.review import Selection
from crook.actors.reactors.reviews.targets import with_origin
from crook.actors.support.errors import Busy, Conflict, Invalid
from crook.actors.support.shapes import OMITTED, evolve
from crook.actors.support.threads import DiskTimeout
from crook.relay.overlay import OverlayReply, OverlayRequest

# In place of the review's own note, which may quote the agent's screen.
NOT_ACKNOWLEDGED = "The agent has not acknowledged it. crook's page says more."


@attrs.frozen
class DraftHandler:
    """Answers a relay's own paths."""

    drafts: Drafts
    overlay: Path  # The bundled script.

    async def __call__(self, request: OverlayRequest) -> OverlayReply:
        try:
            match request.method, request.name:
                case b"GET", b"overlay.js":
                    script = await trio.to_thread.run_sync(self.overlay.read_bytes)
                    return OverlayReply(HTTPStatus.OK, b"text/javascript", script)
                case b"POST", b"draft":
                    view = await self._update(request, await read_update(request.body))
                    return await _json(HTTPStatus.OK, view)
                case b"GET", b"draft":
                    view = await self._update(request, DraftUpdate(changes=[]))
                    return await _json(HTTPStatus.OK, view)
        except (Invalid, Conflict, Busy, StorageError, DiskTimeout, OSError) as error:
            return await _json(HTTPStatus.BAD_REQUEST, {"error": str(error)})
        refusal = {"error": "A previewed page can only save a draft."}
        return await _json(HTTPStatus.NOT_FOUND, refusal)

    async def _update(self, request: OverlayRequest, update: DraftUpdate) -> DraftView:
        drafts = self.drafts
        url = request.server_origin + path_of(update.url)  # Whatever origin the page claims.
        # A browser may hold unsaved changes from another tree's relay, which had this origin.
        # They go to their own draft, which this page may not read.
        draft = await drafts.own_draft(request.credential, update.draftId)
        draft = draft or await drafts.open(request.credential, url, request.tree)
        changes = await trio.to_thread.run_sync(
            lambda: [_as_stored(change, request) for change in update.changes]
        )
        view = await drafts.update(draft, evolve(update, changes=changes), url)
        view = _for_the_page(view, request)
        if request.tree not in ("", draft.tree):
            return evolve(view, items=OMITTED, reviewed=OMITTED)
        return view


async def _json(status: int, value: object) -> OverlayReply:
    text = await trio.to_thread.run_sync(as_json, value)
    return OverlayReply(status, b"application/json", text.encode())


def _as_stored(change: DraftChange, request: OverlayRequest) -> DraftChange:
    """Under the server's own origin, which outlives the relay."""
    item = change.item
    if item.selection:  # Nobody would have looked at a screenshot before it reached the agent.
        unseen = evolve(item.selection, screenshot=OMITTED, screenshotBlobId=OMITTED)
        item = evolve(item, selection=unseen)
    return evolve(change, item=with_origin(item, request.origin, request.server_origin))


def _for_the_page(view: DraftView, request: OverlayRequest) -> DraftView:
    def here(selection: Selection) -> Selection:
        """The overlay knows its page by the relay's URL."""
        url = selection.pageUrl or ""
        if not url.startswith(f"{request.server_origin}/"):
            return selection
        return evolve(selection, pageUrl=request.origin + url.removeprefix(request.server_origin))

    def item_here(item: DraftItem) -> DraftItem:
        return evolve(item, selection=here(item.selection)) if item.selection else item

    is_sent = view.pickId and view.status != "draft"
    screen = f"sent/{view.pickId}" if is_sent else f"draft/{view.id}"
    return evolve(
        view,
        items=view.items and list(map(item_here, view.items)),
        reviewed=view.reviewed and list(map(here, view.reviewed)),
        delivery_note=view.delivery_note and NOT_ACKNOWLEDGED,
        link=f"{request.page_url}#/{screen}",
        url=OMITTED,
        root=OMITTED,
        branch=OMITTED,
    )
