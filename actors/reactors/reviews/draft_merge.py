"""How the changes of several tabs merge into a draft, and what sending takes out of it. No I/O.

The rule throughout: words go only if the person who removed or sent them had seen them.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import TypeVar

import msgspec

from crook.actors.reactors.reviews.draft import Draft, DraftChange, DraftItem, Sending, SentItem
from crook.actors.reactors.reviews.review import (
    MAX_SELECTIONS,
    ConsoleEntry,
    PageNote,
    Review,
    Selection,
)
from crook.actors.support.errors import Conflict
from crook.actors.support.shapes import OMITTED, evolve

T = TypeVar("T")

MAX_NOTES = MAX_ERRORS = 100
MAX_BYTES = 2 * 1024 * 1024
MAX_REMEMBERED = 2000  # Of applied changes, and of sent items.
FULL = "This draft is full. Send or remove some of it."
ALREADY_SENT = "Some of this has already been sent. Read what is left, and send that."
UNKNOWN_VERSION = "unknown.0"


def as_json(value: object) -> str:
    """Through the standard library, which can write half an emoji."""
    return json.dumps(msgspec.to_builtins(value))


def digest(value: object) -> str:
    return hashlib.sha256(as_json(value).encode()).hexdigest()[:16]


def words_of(item: DraftItem) -> str:
    """A digest of what the person said, and of what. The page's other details are not in it."""
    if one := item.selection:
        said = (one.comment, one.triage, one.styleChanges, one.textChange, one.selector)
        return digest([part or None for part in said])
    return digest(item.note.comment if item.note else (item.error and item.error.message) or None)


def item_of(content: Selection | PageNote | ConsoleEntry, item_id: str, version: str) -> DraftItem:
    if isinstance(content, ConsoleEntry):
        return DraftItem(id=item_id, version=version, error=content)
    if isinstance(content, PageNote):
        return DraftItem(id=item_id, version=version, note=evolve(content, id=item_id))
    return DraftItem(id=item_id, version=version, selection=evolve(content, id=item_id))


def content_of(item: DraftItem) -> Selection | PageNote | ConsoleEntry | None:
    return item.selection or item.note or item.error or None


def contents_of(review: Review) -> list[Selection | PageNote | ConsoleEntry]:
    return [*review.selections, *review.pageNotes, *review.consoleErrors]


def writer_of(item: DraftItem) -> str:
    return _parts(item.version)[0]


def _parts(version: str) -> tuple[str, int]:
    writer, _, number = version.partition(".")
    return writer, int(number)


def merge(draft: Draft, changes: Iterable[DraftChange]) -> tuple[Draft, dict[str, str]]:
    """The draft with these changes, and by version the reason for each that does not fit."""
    items, applied = {item.id: item for item in draft.items}, dict(draft.applied)
    sizes: dict[tuple[str, str], int] = {}
    refused = {}
    for change in sorted(changes, key=lambda one: content_of(one.item) is not None):  # Room first.
        item = change.item
        writer, number = _parts(item.version)
        if number <= applied.get(f"{item.id} {writer}", -1):
            continue  # A repeat, or one that a later change has overtaken.
        if change.problem:
            refused[item.version] = change.problem
            continue
        changed = _with_change(items, change, draft.sent.get(item.id))
        if content_of(item) is None or _fits(changed.values(), sizes):
            items = changed
        elif not item.error:  # The page wrote an error, and may write them without end.
            refused[item.version] = FULL
            continue
        # What it saw may still be on its way here, since tabs share their unsaved changes.
        for writer, number in map(_parts, (*change.seen, item.version)):
            key = f"{item.id} {writer}"
            applied[key] = max(number, applied.pop(key, number))
    if applied == draft.applied:
        return draft, refused
    return revised(draft, items=list(items.values()), applied=_latest(applied)), refused


def is_as_expected(before: Draft, changes: Iterable[DraftChange], after: Draft) -> bool:
    """Whether these changes, taken at their word, are all that has happened to a draft."""
    expected = {item.id: item.version for item in before.items}
    for item in (change.item for change in changes):
        if content_of(item):
            expected[item.id] = item.version
        else:
            expected.pop(item.id, None)
    found = [(item.id, item.version) for item in after.items]
    return found == list(expected.items()) and before.pickId == after.pickId


def revised(draft: Draft, **changes: object) -> Draft:
    return evolve(draft, revision=draft.revision + 1, **changes)


def _with_change(
    items: dict[str, DraftItem], change: DraftChange, sent: SentItem | None
) -> dict[str, DraftItem]:
    item, stored = change.item, items.get(change.item.id)
    is_unseen = stored is not None and not (stored.error or _has_seen(change, stored))
    if (content := content_of(item)) is None:
        return items if is_unseen else {id_: one for id_, one in items.items() if id_ != item.id}
    if stored is None and sent and sent.words == words_of(item):
        return items
    changed = items | {item.id: item_of(content, item.id, item.version)}
    if stored and is_unseen and words_of(stored) != words_of(item):
        # Both are kept. The id stays with this writer, who may still be typing.
        other_id = digest([stored.id, stored.version])
        changed[other_id] = item_of(content_of(stored) or content, other_id, stored.version)
    return changed


def _has_seen(change: DraftChange, stored: DraftItem) -> bool:
    """Whether its writer wrote the stored item, or knew it or a later wording by the same hand."""
    writer, number = _parts(stored.version)
    known = (count for name, count in map(_parts, change.seen) if name == writer)
    return writer == writer_of(change.item) or any(count >= number for count in known)


def _fits(items: Iterable[DraftItem], sizes: dict[tuple[str, str], int]) -> bool:
    selections = notes = errors = size = 0
    for item in items:
        selections += bool(item.selection)
        notes += bool(item.note)
        errors += bool(item.error)
        if (key := (item.id, item.version)) not in sizes:
            sizes[key] = len(as_json(item))
        size += sizes[key]
    is_few = selections <= MAX_SELECTIONS and notes <= MAX_NOTES and errors <= MAX_ERRORS
    return is_few and size <= MAX_BYTES


def _latest(entries: dict[str, T]) -> dict[str, T]:
    return dict(list(entries.items())[-MAX_REMEMBERED:])


def items_in(review: Review, draft: Draft, versions: Mapping[str, str]) -> list[DraftItem]:
    """A submitted review as items of its draft. A part with no id is known by its words.

    A client that gives no versions is taken to have seen the present ones.
    """
    stored = {item.id: item.version for item in draft.items}
    by_words = {sent.words: id_ for id_, sent in draft.sent.items()}
    by_words |= {words_of(item): item.id for item in draft.items}
    items = []
    for content in contents_of(review):
        words = words_of(item_of(content, "", UNKNOWN_VERSION))
        own_id = OMITTED if isinstance(content, ConsoleEntry) else content.id
        id_ = own_id or by_words.get(words, words)
        is_current = id_ in stored and (not versions or versions.get(id_) == stored[id_])
        items.append(item_of(content, id_, stored[id_] if is_current else UNKNOWN_VERSION))
    return items


def review_that_took(draft: Draft, items: list[DraftItem]) -> str | None:
    """The review that these very comments went in, if any. Raises Conflict if only some went."""
    unsent = {item.id for item in draft.items}
    takers: set[str | None] = set()
    for item in (one for one in items if not one.error):
        sent = draft.sent.get(item.id)
        if sent and sent.words == words_of(item):
            takers.add(sent.pickId)
        elif sent and item.id not in unsent:
            raise Conflict(ALREADY_SENT)
        else:
            takers.add(None)
    if len(takers) > 1:
        raise Conflict(ALREADY_SENT)
    return next(iter(takers), None)


def after_sending(draft: Draft, sending: Sending) -> Draft:
    """The draft without what was sent. An item that has been reworded since then stays."""
    taken = {item.id: item for item in sending.items}

    def was_sent(item: DraftItem) -> bool:
        if item.note and not item.note.comment.strip():
            return True  # A review leaves these out.
        seen = taken.get(item.id)
        return seen is not None and (
            seen.version == item.version or words_of(seen) == words_of(item)
        )

    sent = {
        item.id: SentItem(pickId=sending.pickId, words=words_of(item))
        for item in sending.items
        if not item.error
    }
    return revised(
        draft,
        items=[item for item in draft.items if not was_sent(item)],
        sent=_latest(draft.sent | sent),
        sending=None,
        pickId=sending.pickId,
        reviewed=[item.selection for item in sending.items if item.selection],
    )
