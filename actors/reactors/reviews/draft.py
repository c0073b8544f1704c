"""The shapes of a review that is still being written, and of the changes that tabs make to it."""

from typing import Annotated, Literal

import attrs
from msgspec import Meta

from crook.actors.reactors.reviews.review import (
    ConsoleEntry,
    ItemId,
    PageNote,
    Review,
    Selection,
    Text,
)
from crook.actors.support.shapes import OMITTED, Omittable, shape
from crook.bus.facts.reviews import ReviewStatus

MAX_CHANGES = 500

# A writer, which is one load of one tab, and how many changes it had made.
Version = Annotated[str, Meta(pattern=r"^[a-z0-9]{1,32}\.[0-9]{1,12}$")]


@shape
class DraftItem:
    """One selection, page note or console error of a draft. `version` is `WRITER.NUMBER`."""

    id: ItemId
    version: Version
    selection: Omittable[Selection] = OMITTED
    note: Omittable[PageNote] = OMITTED
    error: Omittable[ConsoleEntry] = OMITTED


@shape
class DraftChange:
    """An item as it should now be. With no content, it is removed.

    `seen` has the versions of it that the writer knew. Any other writer's version is kept.
    `problem` is set by crook, on a change that it cannot keep whole.
    """

    item: DraftItem
    seen: Annotated[list[Version], Meta(max_length=20)]
    problem: Text = ""


@shape
class DraftUpdate:
    """Changes to a draft, if any. It is safe to repeat, and to arrive late.

    Without `draftId`, it is the caller's draft of the work tree that serves `url`.
    `revision` is the one that the caller already has.
    """

    changes: Annotated[list[DraftChange], Meta(max_length=MAX_CHANGES)]
    draftId: ItemId = ""
    url: Text = ""
    revision: int = -1


@shape
class DraftView:
    """A draft after an update. `refused` says, by version, why a change was not kept.

    `items` and `reviewed`, the selections that were last sent, are left out if nothing but the
    caller's own changes has happened since its `revision`.
    `status` is "draft" while it has comments, and then that of the review `pickId`.
    `delivery_note` is there while the agent has not acknowledged that. Show it, and not "Sent".
    `branch` is the one that its work tree, `root`, was on at its first comment.
    A previewed page gets a `link` to crook's own page, and no `url`, `root` or `branch`.
    """

    id: str
    revision: int
    status: ReviewStatus | Literal["draft", "none"]
    refused: dict[str, str]
    items: Omittable[list[DraftItem]] = OMITTED
    reviewed: Omittable[list[Selection]] = OMITTED
    pickId: Omittable[str] = OMITTED
    delivery_note: Omittable[str] = OMITTED
    url: Omittable[str] = OMITTED
    root: Omittable[str] = OMITTED
    branch: Omittable[str] = OMITTED
    link: Omittable[str] = OMITTED


@shape
class SentItem:
    """What is remembered of an item that was sent."""

    pickId: str
    words: str  # A digest.


@shape
class Sending:
    """Written before a review is typed, so that after a crash its items cannot go again."""

    pickId: str
    items: list[DraftItem]  # As the person saw them.


@shape
class Draft:
    """What a draft's file holds: one device's unsent comments on one work tree.

    Release 01b8b9b wrote only `id`, and `review` or `pickId`. Such a draft has no tree.
    """

    id: str
    credential: str = ""
    tree: str = ""
    directories: dict[str, str] = attrs.field(factory=dict)  # Where its servers ran, by port.
    url: str = ""  # The page of its first comment, on the server's own origin.
    branch: str = ""  # The tree's at that time.
    items: list[DraftItem] = attrs.field(factory=list)
    revision: int = 0
    changed_at: int = 0  # In Unix milliseconds.
    applied: dict[str, int] = attrs.field(factory=dict)  # The last number, by item and writer.
    sent: dict[str, SentItem] = attrs.field(factory=dict)  # By item.
    sending: Sending | None = None
    pickId: Omittable[str] = OMITTED  # The last review that it gave.
    reviewed: list[Selection] = attrs.field(factory=list)  # That review's selections.
    review: Omittable[Review] = OMITTED

    @property
    def has_comments(self) -> bool:
        return bool(self.review) or any(not item.error for item in self.items)

    def as_review(self) -> Review:
        return Review(
            url=self.url,
            selections=[item.selection for item in self.items if item.selection],
            pageNotes=[item.note for item in self.items if item.note],
            consoleErrors=[item.error for item in self.items if item.error],
        )
