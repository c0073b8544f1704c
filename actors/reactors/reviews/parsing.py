"""From a request's body to a checked and bounded review. No I/O.

A bad required field is refused. A bad extra is dropped, so that one odd element loses no review.
"""

import math
import re
from typing import Any

from crook.actors.reactors.reviews.review import (
    MAX_COMMENT,
    MAX_SELECTIONS,
    MAX_STROKES,
    MAX_TEXT_CHANGE,
    Selection,
    Submission,
)
from crook.actors.reactors.reviews.salvage import salvage
from crook.actors.support.errors import Invalid
from crook.actors.support.json_objects import decoded

MAX_POINTS = 20_000  # In all of a review's drawings. A pen gives some 100 a second.
MAX_STROKES_IN_ALL = MAX_POINTS // 2  # Each keeps its two ends.
MAX_ID = 200


def parse_submission(body: bytes, *, is_draft: bool = False) -> Submission:
    """Read the body of /review/send. Raises Invalid.

    A draft names no pane, and its `url` is cut to a path, since the page could claim any origin.
    """
    if (raw := decoded(body)) is None:
        raise Invalid("The body must be a JSON object.")
    url, selections = raw.get("url"), raw.get("selections")
    if is_draft:
        url = path_of(str(url))
    elif not (url and isinstance(url, str)):
        raise Invalid("A review needs its url.")
    if not isinstance(selections, list) or len(selections) > MAX_SELECTIONS:
        raise Invalid(f"selections must be an array of at most {MAX_SELECTIONS}.")
    thin_drawings(selections)
    checked = {
        "url": url,
        "paneId": _identifier(raw.get("paneId")),
        "draftId": _identifier(raw.get("draftId")),
        "selections": [
            parse_selection(f"Selection {number}", item)
            for number, item in enumerate(selections, 1)
        ],
    }
    submission: Submission = salvage(raw | checked, Submission)
    if not submission.selections and not submission.review().pageNotes:
        raise Invalid("A review needs a selection or a page note.")
    if not is_draft and not submission.paneId:
        raise Invalid("The body needs paneId.")
    return submission


def path_of(url: str) -> str:
    """What follows a URL's origin. Empty if that does not start with a slash."""
    return re.sub(r"^\w+://[^/]*|^(?!/).*", "", url, flags=re.DOTALL)


def _identifier(value: object) -> str:
    return value[:MAX_ID] if isinstance(value, str) else ""


def thin_drawings(selections: list[Any]) -> None:
    """Drop strokes and then points evenly, in place, until at most MAX_POINTS are left.

    What is dropped is never looked at, so the work that follows is bounded too.
    """
    drawings = [
        selection["strokes"]
        for selection in selections
        if isinstance(selection, dict) and isinstance(selection.get("strokes"), list)
    ]
    for drawing in drawings:
        if len(drawing) > MAX_STROKES:
            drawing[:] = drawing[:: math.ceil(len(drawing) / MAX_STROKES)]
    if (total := sum(map(len, drawings))) > MAX_STROKES_IN_ALL:
        step = math.ceil(total / (MAX_STROKES_IN_ALL - len(drawings)))
        for drawing in drawings:
            drawing[:] = drawing[::step]
    strokes = [
        stroke
        for drawing in drawings
        for stroke in drawing
        if isinstance(stroke, dict) and isinstance(stroke.get("points"), list)
    ]
    total = sum(len(stroke["points"]) for stroke in strokes)
    if total > MAX_POINTS:
        step = math.ceil(total / max(1, MAX_POINTS - 2 * len(strokes)))
        for stroke in strokes:
            stroke["points"] = stroke["points"][:-1:step] + stroke["points"][-1:]


def parse_selection(name: str, raw: Any, *, is_finished: bool = True) -> Selection:
    """Salvage one selection, but refuse it if that would lose what the person wrote or drew."""

    def refuse(what: str) -> Invalid:
        return Invalid(f"{name} {what}.")

    selection: Selection | None = salvage(raw, Selection)
    if selection is None:
        raise refuse("needs a box with x, y, width and height")
    if raw.get("kind") not in (None, selection.kind):
        raise refuse("is of an unknown kind")
    if raw.get("comment") not in (None, selection.comment):
        raise refuse(f"needs a comment that is text of at most {MAX_COMMENT} characters")
    if (change := raw.get("textChange")) is not None:
        kept = selection.textChange
        if not kept or (kept.from_, kept.to) != (change["from"], change["to"]):
            limit = f"of at most {MAX_TEXT_CHANGE} characters"
            raise refuse(f"needs a textChange with from and to, {limit}")
    if is_finished and selection.kind == "drawing" and not _is_whole_drawing(selection, raw):
        raise refuse(
            "is a drawing, and needs a comment, a box with an area, and strokes with points"
        )
    return selection


def _is_whole_drawing(selection: Selection, raw: Any) -> bool:
    strokes = selection.strokes or []
    return (
        bool(strokes)
        and len(strokes) == len(raw["strokes"])
        and all(0 <= (point.pressure or 0) <= 1 for stroke in strokes for point in stroke.points)
        and bool((selection.comment or "").strip())
        and min(selection.box.width, selection.box.height) > 0
    )
