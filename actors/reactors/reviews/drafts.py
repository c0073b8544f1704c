"""All that the overlay in a relayed page can do: save a draft, and hear what became of it.

The page's own scripts can do the same, so nothing here reaches an agent or tells of one.
"""

import hashlib
from http import HTTPStatus
from pathlib import Path
from typing import Literal

import attrs
import msgspec

from crook.actors.adapters.database import StorageError
from crook.actors.reactors.reviews.archive import Archive
from crook.actors.reactors.reviews.draft import Draft
from crook.actors.reactors.reviews.reading import read_submission
from crook.actors.reactors.reviews.targets import Targets, localised
from crook.actors.support.errors import Busy, Invalid
from crook.actors.support.shapes import OMITTED, Omittable, evolve, shape
from crook.actors.support.threads import DiskTimeout
from crook.bus import Bus
from crook.bus.facts.reviews import ReviewStatus
from crook.relay.overlay import OverlayReply, OverlayRequest

# In place of the review's own note, which may quote the agent's screen.
NOT_ACKNOWLEDGED = "The agent has not acknowledged it. crook's page says more."


@shape
class DraftProgress:
    """What became of a page's draft, with a link to it on crook's own page.

    `delivery_note` is there while the agent has not acknowledged it. Show that, and not "Sent".
    """

    status: ReviewStatus | Literal["draft", "none"]
    link: str
    delivery_note: Omittable[str] = OMITTED


def _json(status: int, value: object) -> OverlayReply:
    return OverlayReply(status, b"application/json", msgspec.json.encode(value))


@attrs.frozen
class DraftHandler:
    """Answers a relay's own paths. Each credential has one draft at each relay."""

    bus: Bus
    targets: Targets
    archive: Archive
    overlay: Path  # The bundled script.

    async def __call__(self, request: OverlayRequest) -> OverlayReply:
        draft_id = hashlib.sha256(request.author.encode()).hexdigest()[:16]
        try:
            match request.method, request.name:
                case b"GET", b"overlay.js":
                    script = await self.archive.run(self.overlay.read_bytes)
                    return OverlayReply(HTTPStatus.OK, b"text/javascript", script)
                case b"POST", b"draft":
                    await self._save(draft_id, request)
                    return _json(HTTPStatus.OK, await self._progress(draft_id, request))
                case b"GET", b"draft":
                    return _json(HTTPStatus.OK, await self._progress(draft_id, request))
        except (Invalid, Busy, StorageError, DiskTimeout) as error:
            return _json(HTTPStatus.BAD_REQUEST, {"error": str(error)})
        return _json(HTTPStatus.NOT_FOUND, {"error": "A previewed page can only save a draft."})

    async def _save(self, draft_id: str, request: OverlayRequest) -> None:
        sent = await read_submission(request.body, is_draft=True)
        # Nobody would have looked at a screenshot before it reached the agent.
        selections = [
            evolve(selection, screenshot=OMITTED, screenshotBlobId=OMITTED)
            for selection in sent.selections
        ]
        # The project is the one that this relay serves, whatever the page claims.
        review = evolve(sent, url=request.origin + sent.url, selections=selections).review()
        # Under the server's own URL, it can still be sent after the relay has closed.
        if project := await self.targets.project_of(review.url):
            review = await localised(review, project)
        await self.archive.run(lambda: self.archive.save_draft(Draft(id=draft_id, review=review)))

    async def _progress(self, draft_id: str, request: OverlayRequest) -> DraftProgress:
        draft = await self.archive.run(lambda: self.archive.draft(draft_id)) or Draft(id=draft_id)
        if sent := self.bus.reviews.get(draft.pickId or ""):
            return DraftProgress(
                status=sent.status,
                link=f"{request.page_url}#/sent/{sent.id}",
                delivery_note=NOT_ACKNOWLEDGED if sent.delivery_note else OMITTED,
            )
        link = f"{request.page_url}#/draft/{draft_id}"
        return DraftProgress(status="draft" if draft.review else "none", link=link)
