"""The comments of reviews that have not reached their agents yet.

The store and pick.json cannot be written in one step. So the store keeps what a review took until
`settle` has seen what became of that review, which it also does after a crash.
"""

from crook.actors.adapters.database import StorageError
from crook.actors.reactors.reviews.archive import Archive
from crook.actors.reactors.reviews.comment_note import write_note
from crook.actors.reactors.reviews.ledger import Ledger
from crook.actors.reactors.reviews.pick import Pick
from crook.actors.services.comments.service import Batch, Comments


class HeldComments:
    """Takes comments for a review, and gives them back if it is lost. One call at a time."""

    def __init__(self, comments: Comments, archive: Archive, ledger: Ledger) -> None:
        self._comments = comments
        self._archive = archive
        self._ledger = ledger
        self._holding: set[str] | None = None  # Review ids. None until the store is next asked.

    async def take(self, batch: Batch, review_id: str) -> None:
        """Mark them as sent. Raises Conflict if one has changed, or StorageError."""
        self._holding = None
        await self._comments.store.end({one.id: one.version for one in batch.comments}, review_id)

    async def renew_note(self, pick: Pick) -> None:
        """Write a review's note for the work tree as it is now, if it still holds comments.

        Raises Conflict if they cannot be sent there, or StorageError, GitError or DiskTimeout.
        """
        if pick.holds_comments:
            batch = await self._comments.held_by(pick.id)
            await self._archive.run(lambda: self._archive.rewrite_note(pick.id, write_note(batch)))
            pick.branch = batch.branch

    async def settle(self) -> bool:
        """Give back what lost reviews hold, and forget what was delivered. False on failure."""
        try:
            if self._holding is None:
                self._holding = await self._comments.store.holding_reviews()
            for review_id in list(self._holding):
                pick = self._ledger.picks.get(review_id)
                if pick is None or not pick.is_held:
                    await self._release(review_id, pick)
                    self._holding.remove(review_id)
        except StorageError:
            return False
        return True

    async def _release(self, review_id: str, pick: Pick | None) -> None:
        is_lost = pick is None or pick.status == "lost"
        store = self._comments.store
        await (store.restore(review_id) if is_lost else store.forget(review_id))
        if pick and is_lost:
            pick.returned = True
            await self._ledger.try_to_save(pick)
