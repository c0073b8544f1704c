"""Keeps drafts as they are typed, and sends each of their comments once."""

import contextlib
import secrets
import time
from collections.abc import Awaitable, Callable, Mapping

import attrs
import trio

from crook.actors.reactors.reviews import draft_merge
from crook.actors.reactors.reviews.archive import Archive
from crook.actors.reactors.reviews.draft import Draft, DraftChange, DraftItem, Sending
from crook.actors.reactors.reviews.draft_merge import content_of, revised, words_of, writer_of
from crook.actors.reactors.reviews.note import quoted
from crook.actors.reactors.reviews.released_drafts import SAVED, in_place_of_last_whole, upgraded
from crook.actors.reactors.reviews.review import ConsoleEntry, Review
from crook.actors.support.errors import Busy, Conflict
from crook.actors.support.shapes import evolve

MAX_IN_MEMORY = 16
GONE = "That draft has gone."

# Sends a review, and gives its id. Before anything is typed, it awaits its argument with that id.
Send = Callable[[Callable[[str], Awaitable[None]]], Awaitable[str]]


@attrs.frozen(kw_only=True)
class Page:
    """Where a change was made."""

    url: str  # On the server's own origin.
    directories: dict[str, str]  # Where that server runs, by its port, if that is news.
    branch: str  # The work tree's, if this may be the first comment.


class DraftStore:
    """Each operation is one turn of the archive's thread, so none sees half of another.

    All of them raise StorageError.
    """

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._recent: dict[str, Draft] = {}  # Open tabs ask again and again. The latest is last.
        self._send_turn = trio.Lock()
        self._being_sent = ""

    async def get(self, draft_id: str) -> Draft | None:
        return await self._archive.run(lambda: self._get(draft_id))

    async def waiting(self) -> list[Draft]:
        """Those that have comments, the latest first."""
        drafts = [draft for draft in await self._archive.run(self._all) if draft.has_comments]
        return sorted(drafts, key=lambda draft: -draft.changed_at)

    async def open(self, credential: str, tree: str) -> Draft:
        """A device's draft of a work tree. Its id is random, so only its own tabs can name it."""

        def find_or_make() -> Draft:
            for look in (self._recent.values, self._all):
                for draft in look():
                    if (draft.credential, draft.tree) == (credential, tree):
                        return self._remember(draft)
            draft = Draft(id=secrets.token_hex(8), credential=credential, tree=tree)
            with contextlib.suppress(OSError, Busy):  # Its first change will say so.
                self._archive.save_draft(draft)
            return self._remember(draft)

        return await self._archive.run(find_or_make)

    async def change(
        self, draft_id: str, changes: list[DraftChange], page: Page | None = None
    ) -> tuple[Draft, dict[str, str]]:
        """As `draft_merge.merge`, and on the disk when it returns. Raises Conflict or Busy."""

        def merge() -> tuple[Draft, dict[str, str]]:
            before = self._require(draft_id)
            is_copy = any(writer_of(change.item) == SAVED for change in changes)
            released = [draft for draft in self._all() if not draft.tree] if is_copy else []
            wanted = [one for one in changes if not self._was_sent(one.item, released, before.tree)]
            draft, refused = draft_merge.merge(before, in_place_of_last_whole(before, wanted))
            if draft is not before:
                if page and not before.has_comments:
                    draft = evolve(draft, url=page.url, branch=page.branch, directories={})
                if page:
                    draft = evolve(draft, directories=draft.directories | page.directories)
                draft = self._save(evolve(draft, changed_at=int(time.time() * 1000)))
            self._drop_originals(released, draft)
            return draft, refused

        return await self._archive.run(merge)

    async def discard(self, draft_id: str) -> None:
        """Empty a draft. Its file stays, so that a stale tab cannot bring its items back."""

        def empty() -> None:
            if draft := self._get(draft_id):
                self._save(revised(draft, items=[]))

        await self._archive.run(empty)

    async def send_once(
        self, draft_id: str, review: Review, versions: Mapping[str, str], send: Send
    ) -> str:
        """Send what the person saw of a draft, unless it has gone before. Gives the review's id.

        Raises Conflict if only a part of it has. Run it in the background.
        """
        run = self._archive.run

        def look() -> tuple[list[DraftItem], str | None]:
            draft = self._require(draft_id)
            if draft.pickId and not draft.tree and not draft.revision:
                return [], draft.pickId  # All that the release kept of a draft that it sent.
            items = draft_merge.items_in(review, draft, versions)
            return items, draft_merge.review_that_took(draft, items)

        async def write_ahead(pick_id: str) -> None:
            self._being_sent, sending = draft_id, Sending(pickId=pick_id, items=items)
            await run(lambda: self._save(evolve(self._require(draft_id), sending=sending)))

        async with self._send_turn:
            items, earlier = await run(look)
            try:
                return earlier or await send(write_ahead)
            finally:
                self._being_sent = ""
                await self.get(draft_id)  # Which settles it.

    def _require(self, draft_id: str) -> Draft:
        if (draft := self._get(draft_id)) is None:
            raise Conflict(GONE)
        return draft

    def _get(self, draft_id: str) -> Draft | None:
        draft = self._recent.get(draft_id) or self._archive.draft(draft_id)
        return self._remember(self._settled(upgraded(draft))) if draft else None

    def _all(self) -> list[Draft]:
        on_disk = self._archive.drafts()
        return [self._settled(self._recent.get(one.id) or upgraded(one)) for one in on_disk]

    def _settled(self, draft: Draft) -> Draft:
        """Finish a send that is over, however it ended. It counts if its review has a record."""
        if (sending := draft.sending) is None or draft.id == self._being_sent:
            return draft
        if self._archive.pick(sending.pickId):
            draft = draft_merge.after_sending(draft, sending)
        else:
            draft = evolve(draft, sending=None)
        with contextlib.suppress(OSError):  # What is on the disk settles to the same.
            self._archive.save_draft(draft)
        return self._remember(draft)

    def _save(self, draft: Draft) -> Draft:
        self._archive.save_draft(draft)
        return self._remember(draft)

    def _remember(self, draft: Draft) -> Draft:
        self._recent.pop(draft.id, None)
        self._recent[draft.id] = draft
        if len(self._recent) > MAX_IN_MEMORY:
            del self._recent[next(iter(self._recent))]
        return draft

    def _was_sent(self, item: DraftItem, released: list[Draft], tree: str) -> bool:
        """Whether an item of a released tray has gone already, from the draft that it saved."""
        content = content_of(item)
        if writer_of(item) != SAVED or content is None or isinstance(content, ConsoleEntry):
            return False
        if any(words_of(item) == words_of(one) for draft in released for one in draft.items):
            return False
        words = f"\n\n{quoted(content.comment or '')}\n"
        for draft in released:
            if words_of(item) in (sent.words for sent in draft.sent.values()):
                return True
            pick = self._archive.pick(draft.pickId) if draft.pickId else None
            is_of_tree = pick and pick.scope == tree and content.comment
            if pick and is_of_tree and words in self._archive.note_text(pick.id):
                return True
        return False

    def _drop_originals(self, released: list[Draft], draft: Draft) -> None:
        """Take out of released drafts what has just come in from the trays that saved them."""
        copied = {words_of(item) for item in draft.items if writer_of(item) == SAVED}
        for original in released:
            left = [item for item in original.items if words_of(item) not in copied]
            if len(left) < len(original.items):
                self._save(revised(original, items=left))
