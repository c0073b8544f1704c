"""The shapes of a review, in Nudge's spelling. Text or a list that is over its limit is cut."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from crook.actors.support.shapes import OMITTED, Omittable, shape

MAX_SELECTIONS = 200
MAX_COMMENT = 20_000
MAX_TEXT_CHANGE = 4000
MAX_STROKES = 1000

Text = Annotated[str, Meta(max_length=2000)]
Comment = Annotated[str, Meta(max_length=MAX_COMMENT)]
ChangedText = Annotated[str, Meta(max_length=MAX_TEXT_CHANGE)]
ItemId = Annotated[str, Meta(max_length=64)]  # Names a comment while it is in a draft.
Number = Annotated[int, Meta(gt=-(10**15), lt=10**15)] | Annotated[float, Meta(gt=-1e15, lt=1e15)]
Properties = Annotated[dict[Annotated[str, Meta(max_length=200)], Text], Meta(max_length=100)]


@shape
class Box:
    """A rectangle in CSS pixels, from the viewport's corner."""

    x: Number
    y: Number
    width: Number
    height: Number


@shape
class Point:
    """A point of a stroke, from its box's corner. Pressure runs from 0 to 1."""

    x: Number
    y: Number
    pressure: Omittable[Number] = OMITTED


@shape
class Stroke:
    """One line of a drawing."""

    color: Annotated[str, Meta(max_length=50)]
    width: Number
    points: Annotated[list[Point], Meta(min_length=1)]


@shape
class Viewport:
    """The window's size and scroll position when a selection was made."""

    width: Number
    height: Number
    dpr: Omittable[Number] = OMITTED
    scrollX: Omittable[Number] = OMITTED
    scrollY: Omittable[Number] = OMITTED


@shape
class Triage:
    """The reviewer's tags."""

    category: Omittable[Literal["bug", "polish", "question"]] = OMITTED
    priority: Omittable[Literal["P1", "P2", "P3"]] = OMITTED


@shape
class SourceLocation:
    """Where an element is written. `line` is 0 if only the file is known.

    `absolute` is the file's whole path, if the dev server told the page.
    """

    file: Text
    line: Number
    column: Omittable[Number] = OMITTED
    absolute: Omittable[Text] = OMITTED


@shape
class Usage:
    """Where a component that holds an element is used."""

    source: SourceLocation
    component: Omittable[Text] = OMITTED


Hashes = Annotated[list[Annotated[str, Meta(max_length=16)]], Meta(max_length=200)]


@shape
class Descendant:
    """Which of an ancestor's `count` elements with this tag is meant."""

    tag: Text
    index: Number
    count: Number
    content: Text  # A hash. Empty if another of them had the same.
    others: Omittable[Hashes] = OMITTED


@shape
class Fingerprint:
    """What tells an element from those around it after an edit. Only the overlay reads it.

    For an element that has a twin, it describes the nearest ancestor with none, and has `inside`.
    """

    tag: Text
    selector: Text
    content: Text  # A hash, as are `before`, `after` and `row`.
    keys: Properties
    words: Text
    classes: Text
    siblings: Number
    before: Text
    after: Text
    others: Hashes
    row: Omittable[Text] = OMITTED
    inside: Omittable[Descendant] = OMITTED


Usages = Annotated[list[Usage], Meta(max_length=5)]  # The innermost component comes first.
ElementPath = Annotated[list[Text], Meta(max_length=64)]


@shape
class CoveredElement:
    """An element under a drawing. The drawing moves with the first of them."""

    box: Box
    tag: Text
    selector: Text
    path: ElementPath
    text: Omittable[Text] = OMITTED
    source: Omittable[SourceLocation] = OMITTED
    usedAt: Omittable[Usages] = OMITTED
    fingerprint: Omittable[Fingerprint] = OMITTED


@shape
class PageFrame:
    """The iframe that holds an element."""

    selector: Text
    url: Text


@shape
class ElementContext:
    """What an element is to a reader of the page."""

    role: Omittable[Text] = OMITTED
    accessibleName: Omittable[Text] = OMITTED
    nearestHeading: Omittable[Text] = OMITTED
    disabled: Omittable[bool] = OMITTED
    attributes: Omittable[Properties] = OMITTED


@shape
class StyleRule:
    """The CSS rule that set a property."""

    selector: Text
    sheet: Omittable[Text] = OMITTED
    classes: Omittable[Annotated[list[Text], Meta(max_length=50)]] = OMITTED


# These two are structs, because an attrs field cannot be called "from".
class TextChange(msgspec.Struct, frozen=True, kw_only=True):
    """An edit of an element's text."""

    from_: ChangedText = msgspec.field(name="from")
    to: ChangedText


class StyleChange(msgspec.Struct, frozen=True, kw_only=True):
    """An edit of one CSS property."""

    property: Text
    from_: ChangedText = msgspec.field(name="from")
    to: ChangedText
    fromAuthored: Omittable[Text] = OMITTED
    authoredBy: Omittable[StyleRule] = OMITTED


@shape
class PseudoStyle:
    """An element's styles in one state."""

    pseudo: Literal["hover", "focus", "focus-visible", "active"]
    declarations: Annotated[Properties, Meta(min_length=1)]
    selector: Omittable[Text] = OMITTED
    sheet: Omittable[Text] = OMITTED


@shape
class Selection:
    """An element, some lines of a diff, or a drawing, with the reviewer's comment on it."""

    box: Box
    id: Omittable[ItemId] = OMITTED
    kind: Omittable[Literal["element", "drawing"]] = OMITTED
    comment: Omittable[Comment] = OMITTED
    pageUrl: Omittable[Text] = OMITTED
    screenshotBlobId: Omittable[Annotated[str, Meta(max_length=36)]] = OMITTED
    screenshot: Omittable[Annotated[str, Meta(max_length=24 * 1024 * 1024)]] = OMITTED  # Base64.
    viewport: Omittable[Viewport] = OMITTED
    triage: Omittable[Triage] = OMITTED
    tag: Omittable[Text] = OMITTED
    selector: Omittable[Text] = OMITTED
    classes: Omittable[Annotated[list[Text], Meta(max_length=100)]] = OMITTED
    text: Omittable[Text] = OMITTED
    styles: Omittable[Properties] = OMITTED
    source: Omittable[SourceLocation] = OMITTED
    usedAt: Omittable[Usages] = OMITTED
    fingerprint: Omittable[Fingerprint] = OMITTED
    frame: Omittable[PageFrame] = OMITTED
    context: Omittable[ElementContext] = OMITTED
    styleChanges: Omittable[Annotated[list[StyleChange], Meta(max_length=100)]] = OMITTED
    textChange: Omittable[TextChange] = OMITTED
    path: Omittable[ElementPath] = OMITTED
    pseudoStyles: Omittable[Annotated[list[PseudoStyle], Meta(max_length=20)]] = OMITTED
    strokes: Omittable[Annotated[list[Stroke], Meta(max_length=MAX_STROKES)]] = OMITTED
    under: Omittable[Annotated[list[CoveredElement], Meta(max_length=8)]] = OMITTED


@shape
class PageNote:
    """A comment on a whole page. With no `url` it is on the review's own."""

    comment: Comment
    id: Omittable[ItemId] = OMITTED
    url: Omittable[Text] = OMITTED


@shape
class ConsoleEntry:
    """An error that the page logged. `at` is in Unix milliseconds."""

    level: Literal["error", "rejection", "console"]
    message: Text
    stack: Omittable[Text] = OMITTED
    at: Omittable[Number] = OMITTED
    pageUrl: Omittable[Text] = OMITTED
    count: Omittable[Number] = OMITTED


PageNotes = Annotated[list[PageNote], Meta(max_length=100)]
DraftVersions = Annotated[dict[ItemId, ItemId], Meta(max_length=400)]
ConsoleErrors = Annotated[list[ConsoleEntry], Meta(max_length=100)]


@shape
class Review:
    """What a person said about a page or a diff."""

    url: str
    selections: list[Selection]
    pageNotes: list[PageNote]
    consoleErrors: list[ConsoleEntry]


@shape
class Submission:
    """A review, and the agent to send it to. It needs a selection or a page note.

    An optional part that is malformed is dropped, and drawings are thinned to 20,000 points in all.
    """

    url: Text
    paneId: str
    selections: Annotated[list[Selection], Meta(max_length=MAX_SELECTIONS)]
    pageNotes: Omittable[PageNotes] = OMITTED
    pageNote: Omittable[Comment] = OMITTED  # Nudge's older form, of one note.
    consoleErrors: Omittable[ConsoleErrors] = OMITTED
    confirm: bool = False
    draftId: str = ""
    draftVersions: Omittable[DraftVersions] = OMITTED  # What was seen of each item, by its id.

    def review(self) -> Review:
        """The review alone, with each note that says something under its page's URL."""
        notes = [*(self.pageNotes or ()), PageNote(comment=self.pageNote or "")]
        return Review(
            url=self.url,
            selections=self.selections,
            pageNotes=[
                PageNote(comment=note.comment, id=note.id, url=note.url or self.url)
                for note in notes
                if note.comment.strip()
            ],
            consoleErrors=self.consoleErrors or [],
        )
