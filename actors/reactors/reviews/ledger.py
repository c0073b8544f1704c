"""The records of the reviews that were sent: in memory, on the disk and on the bus."""

import contextlib
import os

import attrs

from crook.actors.adapters.database import StorageError
from crook.actors.reactors.reviews.archive import Archive
from crook.actors.reactors.reviews.pick import Pick
from crook.actors.reactors.reviews.rereading import summary_of
from crook.bus import Writer
from crook.bus.facts.reviews import ReviewStatus, SentReview

ALL = "all"  # The one scope of the table.
NOT_ACKNOWLEDGED = "It was typed, but the agent has not acknowledged it."


class Ledger:
    """Keeps those three in step."""

    def __init__(self, archive: Archive, sent: Writer[str, SentReview]) -> None:
        """Blocks while it loads the reviews of the last seven days."""
        self._archive = archive
        self._sent = sent
        self.picks = {pick.id: pick for pick in archive.load_picks()}
        for pick in self.picks.values():
            pick.summary = pick.summary or summary_of(archive.note_text(pick.id))
        self.publish()

    def publish(self) -> None:
        self._sent.replace(ALL, {pick.id: self.fact(pick) for pick in self.picks.values()})

    def fact(self, pick: Pick) -> SentReview:
        return SentReview(
            id=pick.id,
            pane=pick.pane,
            url=pick.url,
            status=pick.status,
            seq=pick.seq,
            follow_ups=pick.follow_ups,
            held=pick.is_held,
            note_path=str(self._archive.note_path(pick.id)),
            scope=pick.scope,
            agent=pick.kind,
            sent_at=pick.sent_at,
            summary=pick.summary,
            resent_as=pick.resent_as if pick.resent_as in self.picks else "",
            repo=pick.repo or os.path.basename(pick.scope),
            branch=pick.branch,
            returned=pick.returned,
            delivery_note=pick.delivery_note or (NOT_ACKNOWLEDGED if pick.is_unconfirmed else ""),
        )

    async def write(self, pick: Pick) -> None:
        """Put a record on the disk, and tell nobody. Raises StorageError."""
        record = attrs.evolve(pick)  # The thread must not see it change.
        await self._archive.run(lambda: self._archive.save_pick(record))

    def show(self, pick: Pick) -> None:
        """Publish a new or changed record."""
        if pick.id in self.picks:
            pick.seq += 1
        self.picks[pick.id] = pick
        self.publish()

    async def save(self, pick: Pick) -> None:
        """Publish a new or changed record, and write it. Raises StorageError."""
        self.show(pick)
        await self.write(pick)

    async def try_to_save(self, pick: Pick) -> None:
        """As `save`, for a change that it does no harm to lose with a restart."""
        with contextlib.suppress(StorageError):
            await self.save(pick)

    async def set_status(self, pick: Pick, status: ReviewStatus) -> None:
        if status != pick.status:
            if pick.is_held and status == "lost":
                pick.delivery_note = ""  # It said that the review would be tried again.
            pick.status = status
            await self.try_to_save(pick)

    async def keep_held(self, pick: Pick, failure: Exception) -> None:
        """Write a review as held again after a try, and tell only of a new reason."""
        why = f"It waits, and will be tried again. {failure}"
        is_news, pick.delivery_note = why != pick.delivery_note, why
        with contextlib.suppress(StorageError):
            await (self.save(pick) if is_news else self.write(pick))

    async def prune(self) -> None:
        """Forget the reviews that have expired."""
        with contextlib.suppress(StorageError):  # The next time may work.
            kept = await self._archive.run(self._archive.prune)
            self.picks = {id_: pick for id_, pick in self.picks.items() if id_ in kept}
            self.publish()
