"""From a request's body to a checked update of a draft. No I/O."""

from typing import Any

import msgspec

from crook.actors.reactors.reviews.draft import MAX_CHANGES, DraftChange, DraftUpdate
from crook.actors.reactors.reviews.parsing import parse_selection, parse_submission, thin_drawings
from crook.actors.reactors.reviews.released_drafts import as_items
from crook.actors.reactors.reviews.review import MAX_COMMENT
from crook.actors.reactors.reviews.salvage import salvage
from crook.actors.support.errors import Invalid
from crook.actors.support.json_objects import decoded
from crook.actors.support.shapes import evolve


def parse_exact_update(body: bytes) -> DraftUpdate | None:
    """The quick way, for the usual body in which nothing needs mending. None for any other."""
    try:
        return msgspec.json.decode(body, type=DraftUpdate)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def parse_update(body: bytes) -> DraftUpdate:
    """Read an update, or a whole review as the released overlay saves one. Raises Invalid."""
    if (raw := decoded(body)) is None:
        raise Invalid("The body must be a JSON object.")
    if "changes" not in raw:
        review = parse_submission(body, is_draft=True).review()
        whole = [DraftChange(item=item, seen=[]) for item in as_items(review)]
        return DraftUpdate(url=review.url, changes=whole)
    changes = raw["changes"]
    if not isinstance(changes, list) or len(changes) > MAX_CHANGES:
        raise Invalid(f"changes must be an array of at most {MAX_CHANGES}.")
    items = [change.get("item") if isinstance(change, dict) else None for change in changes]
    thin_drawings([item.get("selection") for item in items if isinstance(item, dict)])
    checked = []
    for number, (given, item) in enumerate(zip(changes, items, strict=True), 1):
        if (change := salvage(given, DraftChange)) is None:
            raise Invalid(f"Change {number} needs seen, and an item with an id and a version.")
        checked.append(evolve(change, problem=_what_would_be_lost(item, change)))
    update: DraftUpdate = salvage(raw | {"changes": []}, DraftUpdate)
    return evolve(update, changes=checked)


def _what_would_be_lost(raw: Any, change: DraftChange) -> str:
    """Why salvage may not have its way: it cuts words, and a dropped content means removal."""
    if (selection := raw.get("selection")) is not None:
        try:
            parse_selection("A selection", selection, is_finished=False)
        except Invalid as refusal:
            return str(refusal)
    note = change.item.note
    if raw.get("note") is not None and not (note and note.comment == raw["note"]["comment"]):
        return f"A note needs a comment that is text of at most {MAX_COMMENT} characters."
    return ""
