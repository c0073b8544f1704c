"""Drafts as release 01b8b9b kept them: whole reviews, whose parts had no ids. No I/O."""

from collections import Counter

from crook.actors.reactors.reviews.draft import Draft, DraftChange, DraftItem
from crook.actors.reactors.reviews.draft_merge import contents_of, digest, item_of, writer_of
from crook.actors.reactors.reviews.review import Review
from crook.actors.support.shapes import OMITTED, evolve

# The writer of a tray from a browser's storage, if that tray was also saved as a draft.
SAVED = "saved"
# The writer of a review that was saved whole.
WHOLE = "whole"


def as_items(review: Review) -> list[DraftItem]:
    """Each part under an id that comes from its content, so that a repeat adds nothing."""
    seen: Counter[str] = Counter()
    items = []
    for content in contents_of(review):
        seen[key := digest(content)] += 1
        items.append(item_of(content, f"{key}-{seen[key]}", f"{WHOLE}.0"))
    return items


def in_place_of_last_whole(draft: Draft, changes: list[DraftChange]) -> list[DraftChange]:
    """A review that is saved whole replaces the last such. Other changes pass as they are."""
    if {writer_of(change.item) for change in changes} != {WHOLE}:
        return changes
    version = f"{WHOLE}.{draft.revision + 1}"
    wanted, stored = {one.item.id: one.item for one in changes}, {one.id for one in draft.items}
    added = [item for id_, item in wanted.items() if id_ not in stored]
    removed = [
        DraftItem(id=item.id, version=version)
        for item in draft.items
        if writer_of(item) == WHOLE and item.id not in wanted
    ]
    return [DraftChange(item=evolve(one, version=version), seen=[]) for one in (*removed, *added)]


def upgraded(draft: Draft) -> Draft:
    """A draft in today's form."""
    if not draft.review:
        return draft
    return evolve(draft, url=draft.review.url, items=as_items(draft.review), review=OMITTED)
