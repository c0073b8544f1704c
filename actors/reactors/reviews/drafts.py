"""All that the overlay in a relayed page can do: save a draft, and hear what became of it.

The page's own scripts can do the same, so nothing here reaches an agent or tells of one.
"""

import hashlib
import json
import re
from http import HTTPStatus
from pathlib import Path

import attrs

from crook.actors.adapters.database import StorageError
from crook.actors.reactors.reviews.review import parse_review
from crook.actors.reactors.reviews.targets import localised
from crook.actors.reactors.reviews.tracker import ReviewTracker
from crook.actors.support.errors import Busy, Invalid
from crook.actors.support.json_objects import Json, decoded
from crook.relay.overlay import OverlayReply, OverlayRequest


def _json(status: int, value: Json) -> OverlayReply:
    return OverlayReply(status, b"application/json", json.dumps(value).encode())


@attrs.frozen
class DraftHandler:
    tracker: ReviewTracker
    overlay: Path  # The bundled script.

    async def __call__(self, request: OverlayRequest) -> OverlayReply:
        draft_id = hashlib.sha256(request.author.encode()).hexdigest()[:16]
        try:
            match request.method, request.name:
                case b"GET", b"overlay.js":
                    script = await self.tracker.on_disk(self.overlay.read_bytes)
                    return OverlayReply(HTTPStatus.OK, b"text/javascript", script)
                case b"POST", b"draft":
                    await self._save(draft_id, request)
                    return await self._progress(draft_id, request)
                case b"GET", b"draft":
                    return await self._progress(draft_id, request)
        except (Invalid, Busy, StorageError) as error:
            return _json(HTTPStatus.BAD_REQUEST, {"error": str(error)})
        return _json(HTTPStatus.NOT_FOUND, {"error": "A previewed page can only save a draft."})

    async def _save(self, draft_id: str, request: OverlayRequest) -> None:
        if (raw := decoded(request.body)) is None:
            raise Invalid("The body must be a JSON object.")
        # The project is the one that this relay serves, whatever the page claims.
        path = re.sub(r"^\w+://[^/]*|^(?!/).*", "", str(raw.get("url", "")), flags=re.DOTALL)
        review = parse_review(raw | {"url": request.origin + path})
        # Under the server's own URL, it can still be sent after the relay has closed.
        if project := await self.tracker.targets.project_of(review["url"]):
            review = localised(review, review["url"], project)
        draft = {"id": draft_id, "review": review}
        for selection in review["selections"]:
            for unseen in ("screenshot", "screenshotBlobId"):  # Nobody would have looked at them.
                selection.pop(unseen, None)
        await self.tracker.on_disk(lambda: self.tracker.archive.save_draft(draft))

    async def _progress(self, draft_id: str, request: OverlayRequest) -> OverlayReply:
        draft = await self.tracker.on_disk(lambda: self.tracker.archive.draft(draft_id)) or {}
        pick = self.tracker.picks.get(draft.get("pickId", ""))
        status = pick.status if pick else "draft" if "review" in draft else "none"
        screen = f"sent/{pick.id}" if pick else f"draft/{draft_id}"
        return _json(HTTPStatus.OK, {"status": status, "link": f"{request.page_url}#/{screen}"})
