"""Drafts as release 01b8b9b kept them: whole reviews, whose parts had no ids. No I/O."""

from collections import Counter

from crook.actors.reactors.reviews.draft import Draft, DraftItem
from crook.actors.reactors.reviews.draft_merge import contents_of, digest, item_of
from crook.actors.reactors.reviews.review import Review
from crook.actors.support.shapes import OMITTED, evolve

# The writer of a tray from a browser's storage, if that tray was also saved as a draft.
SAVED = "saved"


def as_items(review: Review) -> list[DraftItem]:
    """Each part under an id that comes from its content, so that a repeat adds nothing."""
    seen: Counter[str] = Counter()
    items = []
    for content in contents_of(review):
        seen[key := digest(content)] += 1
        items.append(item_of(content, f"{key}-{seen[key]}", "released.1"))
    return items


def upgraded(draft: Draft) -> Draft:
    """A draft in today's form."""
    if not draft.review:
        return draft
    return evolve(draft, url=draft.review.url, items=as_items(draft.review), review=OMITTED)
