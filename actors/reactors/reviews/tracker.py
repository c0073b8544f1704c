"""ReviewTracker: sends reviews, holds them while their agent works, and follows their status."""

import contextlib
from typing import NoReturn

import attrs
import structlog
import trio

from crook.actors.adapters.database import StorageError
from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import HerdrError
from crook.actors.reactors.reviews import note
from crook.actors.reactors.reviews.archive import Archive
from crook.actors.reactors.reviews.pick import Pick
from crook.actors.reactors.reviews.recipient import (
    has_finished_its_turn,
    identity_of,
    is_free,
    is_same_agent,
    status_now,
)
from crook.actors.reactors.reviews.review import Review
from crook.actors.reactors.reviews.targets import Targets, localised
from crook.actors.services.background import BackgroundTasks
from crook.actors.services.control.panes import Panes
from crook.actors.services.control.prompting import send_prompt
from crook.actors.support.errors import Busy, Conflict, UnknownPane
from crook.actors.support.threads import DiskTimeout
from crook.bus import Bus, Status, Subscription, Writer, wait_until
from crook.bus.facts.herdr import Pane
from crook.bus.facts.reviews import ReviewStatus, SentReview

ALL = "all"  # The one scope of the table.
SETTLED = ("done", "lost")
PRUNE_EVERY = 3600.0
RETRY_AFTER = 15.0
SHELL_WAIT = 1.0
UNKNOWN_PROJECT = "crook cannot tell which project this page is: no pane is serving it."
AGENT_GONE = "That agent has gone."
NOT_DELIVERED = (Conflict, Busy, HerdrError, UnknownPane, StorageError, DiskTimeout)

log = structlog.get_logger()


class NeedsConfirmation(Conflict):
    """The agent is working, and the person has not said to send it anyway."""


class ReviewTracker:
    """Sends and follows reviews. Sending goes on in the background if its caller hangs up."""

    def __init__(
        self,
        bus: Bus,
        sent: Writer[str, SentReview],
        *,
        panes: Panes,
        background: BackgroundTasks,
        targets: Targets,
        archive: Archive,
    ) -> None:
        """Blocks while it loads the reviews of the last seven days."""
        self._bus = bus
        self._sent = sent
        self._panes = panes
        self._background = background
        self.targets = targets
        self.archive = archive
        self._picks = {pick.id: pick for pick in archive.load_picks()}
        self._retry_due = False  # A held review could not be checked, and no fact will say when.
        self._turn = trio.Lock()  # One decision about the agents at a time.
        self._publish()

    async def send(self, review: Review, pane_id: str, *, confirmed: bool) -> SentReview:
        """Save a review, and tell the pane's agent now or when its turn ends. Raises Conflict."""
        if (project := await self.targets.project_of(review.url)) is None:
            raise Conflict(UNKNOWN_PROJECT)
        review = await localised(review, project)
        await self._wait_for_status(pane_id)

        async def save_and_queue() -> SentReview:
            async with self._turn:
                pane = await self._ready_agent(pane_id, project.scope, confirmed=confirmed)
                assert pane.listed
                pick_id = await self.archive.run(
                    lambda: self.archive.save_review(review, project.directory)
                )
                path = str(self.archive.note_path(pick_id))
                pick = Pick(
                    id=pick_id,
                    pane=pane.id,
                    url=review.url,
                    scope=project.scope,
                    terminal_id=pane.terminal_id,
                    shell=identity_of(self._bus.shell_of(pane)),
                    kind=pane.listed.kind,
                    session=pane.listed.session,
                    prompt=note.first_prompt(review, project.origin or "your changes", path),
                )
                await self._queue(pick, pane)
                return self._fact(pick)

        return await self._background.run_detached(save_and_queue)

    async def follow_up(self, pick_id: str, comment: str, *, confirmed: bool) -> SentReview:
        """Add to a review's note, and tell the agent that got it. Raises Conflict."""
        if (pick := self._picks.get(pick_id)) is None:
            raise Conflict("That review has just expired.")
        self._follow_move(pick)
        await self._wait_for_status(pick.pane)

        async def append_and_queue() -> SentReview:
            async with self._turn:
                pane = await self._ready_agent(pick.pane, pick.scope, confirmed=confirmed)
                await self._follow_handoff(pick, pane)
                if not is_same_agent(pick, pane):
                    raise Conflict("The agent that got this review has been replaced.")
                pick.follow_ups = await self.archive.run(
                    lambda: self.archive.add_follow_up(pick.id, comment)
                )
                if pick.is_held:  # Its prompt is still to come, and covers the follow-up too.
                    with contextlib.suppress(StorageError):  # Only the count would be unsaved.
                        await self._save(pick)
                else:
                    path = str(self.archive.note_path(pick.id))
                    pick.prompt = note.follow_up_prompt(pick.follow_ups, path)
                    pick.status = "queued"
                    await self._queue(pick, pane)
                return self._fact(pick)

        return await self._background.run_detached(append_and_queue)

    async def _wait_for_status(self, pane_id: str) -> None:
        try:
            await self._panes.fresh_agent(pane_id)
        except UnknownPane:
            raise Conflict(AGENT_GONE) from None

    async def _ready_agent(self, pane_id: str, scope: str, *, confirmed: bool) -> Pane:
        """The pane as it is now, if its agent may be sent a review. Raises Conflict."""
        try:
            pane = await self._panes.fresh(pane_id)
        except UnknownPane:
            raise Conflict(AGENT_GONE) from None
        if pane.listed is None:
            raise Conflict(AGENT_GONE)
        if not await self.targets.is_in_scope(pane, scope):
            raise Conflict("That agent does not work in this project.")
        if pane.listed.status == "blocked":
            raise Conflict("That agent is waiting for an answer. Give it one first.")
        if pane.listed.status == "working" and not confirmed:
            raise NeedsConfirmation(
                "That agent is working. Confirm, and it gets this when its turn ends."
            )
        return pane

    async def _queue(self, pick: Pick, pane: Pane) -> None:
        """Type a new prompt now, or else hold it."""
        try:
            if is_free(pane):
                await self._type(pick, pane)
            else:
                await self._save(pick)
        except StorageError:  # The person is told that it failed, and may well send it again.
            await self._set_status(pick, "lost")
            raise

    def _was_just_prompted(self, pane: Pane) -> bool:
        """Whether a review was typed and not yet taken up. The agent still looks idle meanwhile."""
        typed = (
            (p.pane, p.agent_seq)
            for p in self._picks.values()
            if p.status == "queued" and not p.prompt
        )
        return pane.listed is not None and (pane.id, pane.listed.seq) in typed

    async def _type(self, pick: Pick, pane: Pane) -> None:
        """Prompt the agent. It is saved as typed first, so that a crash cannot type it twice.

        If that save fails, the review stays held, as it is on the disk.
        """
        assert pane.listed
        prompt, pick.prompt, pick.agent_seq = pick.prompt, "", pane.listed.seq
        try:
            await self._save(pick)
        except StorageError:
            pick.prompt = prompt
            self._publish()
            raise
        try:
            await send_prompt(self._panes, await self._panes.find(pane.id), prompt)
        except NOT_DELIVERED:
            await self._set_status(pick, "lost")
            raise

    async def _save(self, pick: Pick) -> None:
        if pick.id in self._picks:
            pick.seq += 1
        self._picks[pick.id] = pick
        self._publish()
        record = attrs.evolve(pick)  # The thread must not see it change.
        await self.archive.run(lambda: self.archive.save_pick(record))

    def _publish(self) -> None:
        self._sent.replace(ALL, {pick.id: self._fact(pick) for pick in self._picks.values()})

    def _fact(self, pick: Pick) -> SentReview:
        return SentReview(
            id=pick.id,
            pane=pick.pane,
            url=pick.url,
            status=pick.status,
            seq=pick.seq,
            follow_ups=pick.follow_ups,
            held=pick.is_held,
            note_path=str(self.archive.note_path(pick.id)),
        )

    async def _set_status(self, pick: Pick, status: ReviewStatus) -> None:
        if status != pick.status:
            pick.status = status
            with contextlib.suppress(StorageError):
                await self._save(pick)

    async def run(self) -> NoReturn:
        bus, prune_at = self._bus, trio.current_time() + PRUNE_EVERY
        self._publish()
        with Subscription(bus.panes, bus.sessions, bus.shells) as changes:
            while True:
                async with self._turn:
                    if trio.current_time() >= prune_at:
                        prune_at = trio.current_time() + PRUNE_EVERY
                        await self._prune()
                    for pick in [p for p in self._picks.values() if p.status not in SETTLED]:
                        await self._advance(pick)
                retry_at = trio.current_time() + RETRY_AFTER if self._retry_due else prune_at
                self._retry_due = False
                with trio.move_on_at(min(prune_at, retry_at)):
                    await changes.next()

    async def _prune(self) -> None:
        with contextlib.suppress(StorageError):  # The next hour's may work.
            kept = await self.archive.run(self.archive.prune)
            self._picks = {id_: pick for id_, pick in self._picks.items() if id_ in kept}
            self._publish()

    def _follow_move(self, pick: Pick) -> None:
        """Find a pane that moved to another workspace, where it has a new id and its terminal."""
        if pick.pane not in self._bus.panes:
            same = (p.id for p in self._bus.panes.values() if p.terminal_id == pick.terminal_id)
            pick.pane = next(same, pick.pane)
            self._publish()

    async def _follow_handoff(self, pick: Pick, pane: Pane) -> bool:
        """Take the terminal's new id after a live handoff. True until Herdr finds its agent."""
        if pane.terminal_id == pick.terminal_id or not pick.shell:
            return False
        with trio.move_on_after(SHELL_WAIT):
            await wait_until(lambda: self._bus.shell_of(pane), self._bus.shells)
        shell = self._bus.shell_of(pane)
        if shell is None or identity_of(shell) != pick.shell:
            return False
        if pane.listed is None:
            return not shell.at_prompt
        pick.terminal_id = pane.terminal_id  # Saved with the next change, or else found again.
        return False

    async def _advance(self, pick: Pick) -> None:
        """Bring a review's status up to date, and type it if it was held and now may go."""
        session = ids.split(pick.pane)[0]
        if self._bus.panes.status_of_scope(session) is not Status.LIVE:
            return
        self._follow_move(pick)
        pane = self._bus.panes.get(pick.pane)
        if pane and await self._follow_handoff(pick, pane):
            return
        await self._set_status(pick, status_now(pick, pane))
        is_due = pane and pick.is_held and has_finished_its_turn(pane)
        if pane and is_due and not self._was_just_prompted(pane):
            try:
                with trio.move_on_after(SHELL_WAIT):
                    await wait_until(lambda: self._bus.directory_of(pane), self._bus.shells)
                if await self.targets.is_in_scope(pane, pick.scope):
                    await self._type(pick, pane)
                else:
                    await self._set_status(pick, "lost")
            except NOT_DELIVERED as error:
                self._retry_due |= pick.is_held
                log.warning("a held review was not delivered", pick=pick.id, reason=str(error))
