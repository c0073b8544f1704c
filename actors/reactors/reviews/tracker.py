"""ReviewTracker: sends reviews, holds them while their agent works, and follows their status."""

from collections.abc import Awaitable, Callable
from typing import NoReturn

import attrs
import trio

from crook.actors.adapters.database import StorageError
from crook.actors.reactors.reviews import comment_note, note
from crook.actors.reactors.reviews.archive import Archive
from crook.actors.reactors.reviews.delivery import NOT_DELIVERED, NOTHING_TYPED, type_prompt
from crook.actors.reactors.reviews.follower import Follower
from crook.actors.reactors.reviews.handover import Handover
from crook.actors.reactors.reviews.held_comments import HeldComments
from crook.actors.reactors.reviews.ledger import Ledger
from crook.actors.reactors.reviews.pick import Pick
from crook.actors.reactors.reviews.recipient import (
    has_lost_track,
    identity_of,
    is_free,
    recipient_state,
)
from crook.actors.reactors.reviews.rereading import summary_of
from crook.actors.reactors.reviews.review import Review
from crook.actors.reactors.reviews.targets import (
    DIFF,
    Project,
    Targets,
    localised,
    with_sources_found,
)
from crook.actors.services.background import BackgroundTasks
from crook.actors.services.comments.service import Batch, Comments
from crook.actors.services.control.panes import Panes
from crook.actors.services.places import place_of
from crook.actors.support.errors import Busy, Conflict, UnknownPane
from crook.bus import Bus, Subscription, Writer
from crook.bus.facts.agents import Agent
from crook.bus.facts.herdr import Pane
from crook.bus.facts.reviews import SentReview

PRUNE_EVERY = 3600.0
UNKNOWN_PROJECT = "crook cannot tell which project this page is: no pane is serving it."
AGENT_GONE = "That agent has gone."
BEING_TYPED = "It is still being typed."
RESENT = "That review has been sent again since, so look at the newer one."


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
        comments: Comments,
    ) -> None:
        """Blocks while it loads the reviews of the last seven days."""
        self._bus = bus
        self._panes = panes
        self._background = background
        self.targets = targets
        self.archive = archive
        self._ledger = Ledger(archive, sent)
        self._held_comments = HeldComments(comments, archive, self._ledger)
        self.follower = Follower(
            bus,
            panes=panes,
            targets=targets,
            ledger=self._ledger,
            held_comments=self._held_comments,
        )
        self._turn = trio.Lock()  # One decision about the agents at a time.

    async def send(
        self,
        review: Review,
        pane_id: str,
        *,
        confirmed: bool,
        project: Project | None = None,
        before_typing: Callable[[str], Awaitable[None]] | None = None,
        handover: Handover | None = None,
    ) -> SentReview:
        """Save a review, and tell the pane's agent now or when its turn ends. Raises Conflict.

        Unless it is given, the project is the one that serves the review's URL.
        `before_typing` gets the review's id. If it fails, nothing is sent.
        A caller that gives a `handover` passes it to `stop_waiting` afterwards.
        """
        if (found := project or await self.targets.project_of(review.url)) is None:
            raise Conflict(UNKNOWN_PROJECT)
        review, archive = await localised(review, found), self.archive
        review = await with_sources_found(review, found)

        async def save_and_queue() -> SentReview:
            async with self._turn:
                pane, agent = await self._ready_agent(pane_id, found.scope, confirmed=confirmed)
                pick_id = await archive.run(lambda: archive.save_review(review, found.scope))
                if before_typing:
                    await before_typing(pick_id)
                path = str(archive.note_path(pick_id))
                prompt = note.first_prompt(review, found.subject, path)
                pick = self._new_pick(pick_id, review.url, found.scope, pane, agent, prompt)
                return await self._queue_first(pick, agent, handover)

        return await self._background.run_detached(save_and_queue)

    def stop_waiting(self, handover: Handover) -> SentReview | None:
        """Settle a send or a follow-up that may still be under way.

        Returns the review if it is crook's to deliver. With None, it will never be typed.
        """
        handover.sender_has_left = True
        if (pick := handover.accepted) is None:
            return None
        if self._ledger.picks.get(pick.id) is not pick:
            pick.delivery_note = BEING_TYPED
            self._ledger.show(pick)
        return self._ledger.fact(pick)

    async def resend(
        self, pick_id: str, pane_id: str, comment: str, *, confirmed: bool
    ) -> SentReview:
        """Give a review that is lost, or whose agent has gone, to an agent of the same tree.

        It goes as a new review, with its replies and any `comment`, so that a reply to the old one
        cannot reach the new agent. A repeat gives that same review. Raises Conflict.
        """

        async def check_and_queue() -> SentReview:
            async with self._turn:
                if not await self._held_comments.settle():  # It may owe its comments to the store.
                    raise Busy("crook cannot read its comments just now. Try again.")
                old = self._repliable(pick_id)
                if again := self._ledger.picks.get(old.resent_as):
                    text = await self.archive.run(lambda: self.archive.note_text(again.id))
                    if again.pane != pane_id or note.quoted(comment) not in text:
                        raise Conflict(RESENT)
                    return self._ledger.fact(again)
                if not old.scope:
                    raise Conflict("That review's record is damaged, so its project is unknown.")
                if old.is_held or (
                    old.status != "lost" and self.follower.recipient_of(old.id)[1] == "same"
                ):
                    raise Conflict("Its agent still has that review. Reply to it instead.")
                pane, agent = await self._ready_agent(pane_id, old.scope, confirmed=confirmed)
                return await self._queue_copy(old, comment, pane, agent)

        return await self._background.run_detached(check_and_queue)

    async def _queue_copy(self, old: Pick, comment: str, pane: Pane, agent: Agent) -> SentReview:
        archive = self.archive
        new_id = await archive.run(lambda: archive.copy_review(old.id))
        prompt = note.resent_prompt(str(archive.note_path(new_id)))
        new = self._new_pick(new_id, old.url, old.scope, pane, agent, prompt)
        new.follow_ups = old.follow_ups
        if comment:
            new.follow_ups = await archive.run(lambda: archive.add_follow_up(new_id, comment))
        old.resent_as = new_id
        await self._ledger.write(old)  # First, so that a crash cannot send it twice.
        try:
            return await self._queue_first(new, agent)
        finally:
            await self._ledger.try_to_save(old)

    def _repliable(self, pick_id: str) -> Pick:
        if (pick := self._ledger.picks.get(pick_id)) is None:
            raise Conflict("That review has just expired.")
        if pick.returned:
            raise Conflict("That review was not delivered. Send its comments again.")
        return pick

    async def send_comments(self, batch: Batch, pane_id: str, *, confirmed: bool) -> SentReview:
        """As `send`, for a work tree's comments. Run it in the background.

        They are marked as sent before anything is typed, so that a crash cannot send them twice.
        """
        scope, archive = (await self.targets.project_at(batch.directory)).scope, self.archive
        async with self._turn:
            pane, agent = await self._ready_agent(pane_id, scope, confirmed=confirmed)
            pick_id = await archive.run(lambda: archive.save_note(comment_note.write_note(batch)))
            prompt = comment_note.first_prompt(len(batch.comments), str(archive.note_path(pick_id)))
            pick = self._new_pick(pick_id, DIFF + pane.id, scope, pane, agent, prompt)
            pick.branch, pick.holds_comments = batch.branch, True
            try:
                await self._held_comments.take(batch, pick_id)
            except (Conflict, StorageError):
                await archive.run(lambda: archive.discard_review(pick_id))
                raise
            try:
                return await self._queue_first(pick, agent)
            finally:
                await self._held_comments.settle()

    def _new_pick(
        self, pick_id: str, url: str, scope: str, pane: Pane, agent: Agent, prompt: str
    ) -> Pick:
        place = place_of(self._bus, pane)
        return Pick(
            id=pick_id,
            pane=pane.id,
            url=url,
            scope=scope,
            terminal_id=pane.terminal_id,
            shell=identity_of(self._bus.shell_of(pane)),
            kind=agent.kind,
            session=agent.conversation,
            process=identity_of(agent.process),
            prompt=prompt,
            repo=place.repo,
            branch=place.branch,
        )

    async def _queue_first(
        self, pick: Pick, agent: Agent, handover: Handover | None = None
    ) -> SentReview:
        """Queue a new review. If nothing can be typed, nothing of it is kept."""
        pick.summary = await self.archive.run(lambda: summary_of(self.archive.note_text(pick.id)))
        try:
            await self._queue(pick, agent, handover or Handover())
        except NOTHING_TYPED:
            await self.archive.run(lambda: self.archive.discard_review(pick.id))
            raise
        return self._ledger.fact(pick)

    async def follow_up(
        self, pick_id: str, comment: str, *, confirmed: bool, handover: Handover | None = None
    ) -> SentReview:
        """Add to a review's note, and tell the agent that got it. Raises Conflict.

        `handover` is as for `send`.
        """

        async def append_and_queue() -> SentReview:
            async with self._turn:
                pick = self._repliable(pick_id)
                if pick.resent_as in self._ledger.picks:
                    raise Conflict(RESENT)
                self.follower.follow_move(pick)
                pane, agent = await self._ready_agent(pick.pane, pick.scope, confirmed=confirmed)
                await self.follower.follow_handoff(pick, pane)
                if recipient_state(pick, agent) == "gone":
                    raise Conflict("The agent that got this review has been replaced.")
                if has_lost_track(pick, agent):
                    raise Conflict(
                        "crook cannot tell whether that agent is in the same conversation."
                    )
                added = await self._add_follow_up(pick, comment, agent, handover or Handover())
                return self._ledger.fact(added)

        return await self._background.run_detached(append_and_queue)

    async def _add_follow_up(
        self, pick: Pick, comment: str, agent: Agent, handover: Handover
    ) -> Pick:
        """If nothing can be typed, the review is left as it was, so that it can be sent again."""
        archive = self.archive
        old_note = await archive.run(lambda: archive.read_note(pick.id))
        number = await archive.run(lambda: archive.add_follow_up(pick.id, comment))
        prompt = note.follow_up_prompt(number, str(archive.note_path(pick.id)))
        renewed = attrs.evolve(
            pick,
            follow_ups=number,
            prompt=prompt,
            status="queued",
            delivery_note="",
            holds_comments=False,
        )
        try:
            if pick.is_held:  # Its prompt is still to come, and covers the follow-up too.
                handover.accept(pick)
                pick.follow_ups = number
                await self._ledger.try_to_save(pick)
                return pick
            await self._queue(renewed, agent, handover)
        except NOTHING_TYPED:
            await archive.run(lambda: archive.restore_note(pick.id, old_note))
            await self._ledger.write(pick)
            raise
        return renewed

    async def _ready_agent(
        self, pane_id: str, scope: str, *, confirmed: bool
    ) -> tuple[Pane, Agent]:
        """The pane and its agent as they are now, if it may be sent a review. Raises Conflict."""
        try:
            agent = await self._panes.fresh_agent(pane_id)
            pane = (await self._panes.find(pane_id)).pane
        except UnknownPane:
            raise Conflict(AGENT_GONE) from None
        if agent is None:
            raise Conflict(AGENT_GONE)
        if not await self.targets.is_in_scope(pane, scope):
            raise Conflict("That agent does not work in this project.")
        if agent.status == "blocked":
            raise Conflict("That agent is waiting for an answer. Give it one first.")
        if agent.status == "working" and not confirmed:
            raise NeedsConfirmation(
                "That agent is working. Confirm, and it gets this when its turn ends."
            )
        return pane, agent

    async def _queue(self, pick: Pick, agent: Agent, handover: Handover) -> None:
        """Type a new prompt now, or else hold it."""
        handover.accept(pick)
        try:
            if is_free(agent):
                await type_prompt(self._panes, self._ledger, pick, agent)
            else:
                await self._ledger.save(pick)
        except StorageError:  # The person is told that it failed, and may well send it again.
            await self._ledger.set_status(pick, "lost")
            raise
        except NOT_DELIVERED as error:
            if not pick.is_held:  # Some of it may have been typed.
                raise
            if not handover.sender_has_left:
                handover.accepted = None
                raise
            await self._ledger.keep_held(pick, error)  # Its sender was told that it is queued.

    async def run(self) -> NoReturn:
        bus, ledger, prune_at = self._bus, self._ledger, trio.current_time() + PRUNE_EVERY
        ledger.publish()
        with Subscription(bus.panes, bus.sessions, bus.shells, bus.agents, bus.reviews) as changes:
            while True:
                async with self._turn:
                    if (now := trio.current_time()) >= prune_at:
                        prune_at = now + PRUNE_EVERY
                        await ledger.prune()
                    retry_at = await self.follower.advance_all()
                with trio.move_on_at(min(prune_at, retry_at)):
                    await changes.next()
