"""A review as Nudge sends it, checked and bounded. No I/O.

A bad required field is refused. A bad extra is dropped, so that one odd element loses no review.
"""

from collections.abc import Callable
from typing import Any

from crook.actors.support.errors import Invalid
from crook.actors.support.json_objects import Json

MAX_SELECTIONS, MAX_NOTES, MAX_CONSOLE = 200, 100, 100
MAX_COMMENT, MAX_TEXT_CHANGE, MAX_FIELD, MAX_POINTS = 20_000, 4000, 2000, 100_000

Reader = Callable[[object], Any]  # Gives None for a value that will not do.


def _text(limit: int = MAX_FIELD) -> Reader:
    return lambda value: value[:limit] if isinstance(value, str) else None


def _number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if abs(value) < 1e15 else None


def _one_of(*choices: object) -> Reader:
    return lambda value: value if value in choices else None


def _list(read: Reader, limit: int) -> Reader:
    def read_all(value: object) -> list[Any] | None:
        items = map(read, value[:limit]) if isinstance(value, list) else ()
        return [item for item in items if item is not None] or None

    return read_all


def _object(required: dict[str, Reader], **optional: Reader) -> Reader:
    def read_fields(value: object) -> Json | None:
        if not isinstance(value, dict):
            return None
        fields = {key: read(value.get(key)) for key, read in (required | optional).items()}
        found = {key: item for key, item in fields.items() if item is not None}
        return found if found.keys() >= required.keys() else None

    return read_fields


def _strings(value: object) -> dict[str, str] | None:
    pairs = list(value.items())[:100] if isinstance(value, dict) else []
    return {key[:200]: item[:MAX_FIELD] for key, item in pairs if isinstance(item, str)} or None


TEXT = _text()
BOX = _object(dict.fromkeys(("x", "y", "width", "height"), _number))
POINT = _object({"x": _number, "y": _number}, pressure=_number)
STROKE = _object({"color": _text(50), "width": _number, "points": _list(POINT, MAX_POINTS)})
AUTHOR = _object({"selector": TEXT}, sheet=TEXT, classes=_list(TEXT, 50))
CHANGE = {"from": _text(MAX_TEXT_CHANGE), "to": _text(MAX_TEXT_CHANGE)}
PSEUDO = {"pseudo": _one_of("hover", "focus", "focus-visible", "active"), "declarations": _strings}
SELECTION = _object(
    {"box": BOX},
    kind=_one_of("element", "drawing"),
    comment=_text(MAX_COMMENT),
    pageUrl=TEXT,
    screenshotBlobId=_text(36),
    screenshot=_text(24 * 1024 * 1024),
    viewport=_object(
        {"width": _number, "height": _number}, dpr=_number, scrollX=_number, scrollY=_number
    ),
    triage=_object(
        {}, category=_one_of("bug", "polish", "question"), priority=_one_of("P1", "P2", "P3")
    ),
    tag=TEXT,
    selector=TEXT,
    classes=_list(TEXT, 100),
    text=TEXT,
    styles=_strings,
    source=_object({"file": TEXT, "line": _number}, column=_number),
    frame=_object({"selector": TEXT, "url": TEXT}),
    context=_object(
        {},
        role=TEXT,
        accessibleName=TEXT,
        nearestHeading=TEXT,
        disabled=_one_of(True),
        attributes=_strings,
    ),
    styleChanges=_list(
        _object({"property": TEXT, **CHANGE}, fromAuthored=TEXT, authoredBy=AUTHOR), 100
    ),
    textChange=_object(CHANGE),
    path=_list(TEXT, 64),
    pseudoStyles=_list(_object(PSEUDO, selector=TEXT, sheet=TEXT), 20),
    strokes=_list(STROKE, 1000),
)
PAGE_NOTES = _list(_object({"comment": _text(MAX_COMMENT)}, url=TEXT), MAX_NOTES)
LEVEL = _one_of("error", "rejection", "console")
CONSOLE = _list(
    _object({"level": LEVEL, "message": TEXT}, stack=TEXT, at=_number, pageUrl=TEXT, count=_number),
    MAX_CONSOLE,
)


def _selection(number: int, raw: object) -> Json:
    def refuse(what: str) -> Invalid:
        return Invalid(f"Selection {number} {what}.")

    selection: Json | None = SELECTION(raw)
    if selection is None or not isinstance(raw, dict):
        raise refuse("needs a box with x, y, width and height")
    if raw.get("kind") not in (None, "element", "drawing"):
        raise refuse("is of an unknown kind")
    if raw.get("comment") is not None and selection.get("comment") != raw["comment"]:
        raise refuse(f"needs a comment that is text of at most {MAX_COMMENT} characters")
    if (change := raw.get("textChange")) is not None:
        kept = selection.get("textChange")
        if not kept or any(kept[side] != change[side] for side in kept):
            raise refuse(
                f"needs a textChange with from and to, of at most {MAX_TEXT_CHANGE} characters"
            )
    if selection.get("kind") == "drawing":
        strokes, box = selection.get("strokes", []), selection["box"]
        pressures = [point.get("pressure", 0) for stroke in strokes for point in stroke["points"]]
        whole = (
            strokes and len(strokes) == len(raw["strokes"]) and all(0 <= p <= 1 for p in pressures)
        )
        if not (
            whole and selection.get("comment", "").strip() and min(box["width"], box["height"]) > 0
        ):
            raise refuse(
                "is a drawing, and needs a comment, a box with an area, and strokes with points"
            )
    return selection


def parse_review(raw: Json) -> Json:
    """Raises Invalid."""
    selections, url = raw.get("selections"), TEXT(raw.get("url"))
    if not url:
        raise Invalid("A review needs its url.")
    if not isinstance(selections, list) or len(selections) > MAX_SELECTIONS:
        raise Invalid(f"selections must be an array of at most {MAX_SELECTIONS}.")
    notes = [
        *(PAGE_NOTES(raw.get("pageNotes")) or ()),
        *(PAGE_NOTES([{"comment": raw.get("pageNote")}]) or ()),
    ]
    review = {
        "url": url,
        "selections": [_selection(number, item) for number, item in enumerate(selections, 1)],
        "pageNotes": [{"url": url} | note for note in notes if note["comment"].strip()],
        "consoleErrors": CONSOLE(raw.get("consoleErrors")) or [],
    }
    if not review["selections"] and not review["pageNotes"]:
        raise Invalid("A review needs a selection or a page note.")
    return review
