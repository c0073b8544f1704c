"""ReviewTracker: sends reviews, holds them while their agent works, and follows their status."""

from collections.abc import Awaitable, Callable
from typing import NoReturn

import attrs
import structlog
import trio

from crook.actors.adapters.database import StorageError
from crook.actors.adapters.git.runner import GitError
from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import HerdrError
from crook.actors.reactors.reviews import comment_note, note
from crook.actors.reactors.reviews.archive import Archive
from crook.actors.reactors.reviews.held_comments import HeldComments
from crook.actors.reactors.reviews.ledger import Ledger
from crook.actors.reactors.reviews.pick import Pick
from crook.actors.reactors.reviews.recipient import (
    RecipientState,
    address_to,
    has_finished_its_turn,
    has_lost_track,
    identity_of,
    is_free,
    is_same_agent,
    recipient_state,
    status_now,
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
from crook.actors.services.control.prompting import NotReady, send_prompt
from crook.actors.services.places import place_of
from crook.actors.support.errors import Busy, Conflict, UnknownPane
from crook.actors.support.threads import DiskTimeout
from crook.bus import Bus, Status, Subscription, Writer, wait_until
from crook.bus.facts.agents import Agent
from crook.bus.facts.herdr import Pane
from crook.bus.facts.reviews import SentReview

SETTLED = ("done", "lost")
PRUNE_EVERY = 3600.0
RETRY_AFTER = 5.0
SHELL_WAIT = 1.0
UNKNOWN_PROJECT = "crook cannot tell which project this page is: no pane is serving it."
AGENT_GONE = "That agent has gone."
RESENT = "That review has been sent again since, so look at the newer one."
NOTHING_TYPED = (NotReady, Busy)
NOT_DELIVERED = (Conflict, Busy, HerdrError, UnknownPane, StorageError, DiskTimeout, GitError)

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
        self._retry_at: dict[str, float] = {}  # By held review: no fact will say when it can go.
        self._turn = trio.Lock()  # One decision about the agents at a time.

    async def send(
        self,
        review: Review,
        pane_id: str,
        *,
        confirmed: bool,
        project: Project | None = None,
        before_typing: Callable[[str], Awaitable[None]] | None = None,
    ) -> SentReview:
        """Save a review, and tell the pane's agent now or when its turn ends. Raises Conflict.

        Unless it is given, the project is the one that serves the review's URL.
        `before_typing` gets the review's id. If it fails, nothing is sent.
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
                return await self._queue_first(pick, agent)

        return await self._background.run_detached(save_and_queue)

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
                if old.is_held or (old.status != "lost" and self.recipient_of(old.id)[1] == "same"):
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

    def recipient_of(self, pick_id: str) -> tuple[str, RecipientState]:
        """The pane that a reply would go to, and whether the review's own agent is still there."""
        if (pick := self._ledger.picks.get(pick_id)) is None:
            return "", "gone"
        if (pane := self._bus.panes.get(self._pane_of(pick))) is None:
            return pick.pane, "gone"
        if pick.shell and pick.shell == identity_of(self._bus.shell_of(pane)):
            pick = attrs.evolve(pick, terminal_id=pane.terminal_id)  # It changes in a handoff.
        return pane.id, recipient_state(pick, self._bus.agent_of(pane))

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

    async def _queue_first(self, pick: Pick, agent: Agent) -> SentReview:
        """Queue a new review. If nothing can be typed, nothing of it is kept."""
        pick.summary = await self.archive.run(lambda: summary_of(self.archive.note_text(pick.id)))
        try:
            await self._queue(pick, agent)
        except NOTHING_TYPED:
            await self.archive.run(lambda: self.archive.discard_review(pick.id))
            raise
        return self._ledger.fact(pick)

    async def follow_up(self, pick_id: str, comment: str, *, confirmed: bool) -> SentReview:
        """Add to a review's note, and tell the agent that got it. Raises Conflict."""

        async def append_and_queue() -> SentReview:
            async with self._turn:
                pick = self._repliable(pick_id)
                if pick.resent_as in self._ledger.picks:
                    raise Conflict(RESENT)
                self._follow_move(pick)
                pane, agent = await self._ready_agent(pick.pane, pick.scope, confirmed=confirmed)
                await self._follow_handoff(pick, pane)
                if recipient_state(pick, agent) == "gone":
                    raise Conflict("The agent that got this review has been replaced.")
                if has_lost_track(pick, agent):
                    raise Conflict(
                        "crook cannot tell whether that agent is in the same conversation."
                    )
                return self._ledger.fact(await self._add_follow_up(pick, comment, agent))

        return await self._background.run_detached(append_and_queue)

    async def _add_follow_up(self, pick: Pick, comment: str, agent: Agent) -> Pick:
        """If nothing can be typed, the review is left as it was, so that it can be sent again."""
        archive = self.archive
        old_note = await archive.run(lambda: archive.read_note(pick.id))
        number = await archive.run(lambda: archive.add_follow_up(pick.id, comment))
        if pick.is_held:  # Its prompt is still to come, and covers the follow-up too.
            pick.follow_ups = number
            await self._ledger.try_to_save(pick)
            return pick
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
            await self._queue(renewed, agent)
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

    async def _queue(self, pick: Pick, agent: Agent) -> None:
        """Type a new prompt now, or else hold it."""
        try:
            await (self._type(pick, agent) if is_free(agent) else self._ledger.save(pick))
        except StorageError:  # The person is told that it failed, and may well send it again.
            await self._ledger.set_status(pick, "lost")
            raise

    def _was_just_prompted(self, pane: Pane, agent: Agent) -> bool:
        """Whether a review was typed and not yet taken up. The agent still looks idle meanwhile."""
        return any(
            (pick.pane, pick.agent_seq) == (pane.id, agent.seq)
            for pick in self._ledger.picks.values()
            if pick.status == "queued" and not pick.prompt
        )

    async def _type(self, pick: Pick, agent: Agent) -> None:
        """Prompt the agent. It is written as typed first, so that a crash cannot type it twice.

        If that fails, or nothing could be typed, `pick` keeps its prompt. After the latter, the
        caller must put the disk right.
        """
        prompt, earlier_note = pick.prompt, pick.delivery_note
        pick.agent_seq, pick.acknowledged = agent.seq, False
        handle = await self._panes.find(pick.pane)
        await self._ledger.write(attrs.evolve(pick, prompt="", delivery_note=""))
        pick.prompt = pick.delivery_note = ""
        try:
            delivery = await send_prompt(self._panes, handle, prompt)
        except NOTHING_TYPED:
            pick.prompt, pick.delivery_note = prompt, earlier_note
            raise
        except NOT_DELIVERED as error:
            pick.delivery_note = str(error)
            await self._ledger.set_status(pick, "lost")
            raise
        pick.acknowledged = delivery.acknowledged
        pick.delivery_note = "" if delivery.acknowledged else delivery.detail
        await self._ledger.try_to_save(pick)

    async def run(self) -> NoReturn:
        bus, ledger, prune_at = self._bus, self._ledger, trio.current_time() + PRUNE_EVERY
        ledger.publish()
        with Subscription(bus.panes, bus.sessions, bus.shells, bus.agents) as changes:
            while True:
                async with self._turn:
                    if (now := trio.current_time()) >= prune_at:
                        prune_at = now + PRUNE_EVERY
                        await ledger.prune()
                    self._retry_at = {id_: at for id_, at in self._retry_at.items() if at > now}
                    # First too, or a review that was typed just before a crash could seem lost.
                    await self._held_comments.settle()
                    for pick in [p for p in ledger.picks.values() if p.status not in SETTLED]:
                        await self._advance(pick)
                    wake_at = [prune_at, *self._retry_at.values()]
                    if not await self._held_comments.settle():
                        wake_at.append(trio.current_time() + RETRY_AFTER)
                with trio.move_on_at(min(wake_at)):
                    await changes.next()

    def _pane_of(self, pick: Pick) -> str:
        """Find a pane that moved to another workspace, where it has a new id and its terminal."""
        if pick.pane in self._bus.panes:
            return pick.pane
        same = (p.id for p in self._bus.panes.values() if p.terminal_id == pick.terminal_id)
        return next(same, pick.pane)

    def _follow_move(self, pick: Pick) -> None:
        if (pane_id := self._pane_of(pick)) != pick.pane:
            pick.pane = pane_id
            self._ledger.publish()

    async def _follow_handoff(self, pick: Pick, pane: Pane) -> bool:
        """Take the terminal's new id after a live handoff. True until its agent is found again."""
        if pane.terminal_id == pick.terminal_id or not pick.shell:
            return False
        with trio.move_on_after(SHELL_WAIT):
            await wait_until(lambda: self._bus.shell_of(pane), self._bus.shells)
        shell = self._bus.shell_of(pane)
        if shell is None or identity_of(shell) != pick.shell:
            return False
        if self._bus.agent_of(pane) is None:
            return not shell.at_prompt
        pick.terminal_id = pane.terminal_id  # Saved with the next change, or else found again.
        return False

    async def _advance(self, pick: Pick) -> None:
        """Bring a review's status up to date, and type it if it was held and now may go."""
        bus = self._bus
        if bus.panes.status_of_scope(ids.split(pick.pane)[0]) is not Status.LIVE:
            return None
        self._follow_move(pick)
        pane = bus.panes.get(pick.pane)
        if pane and (await self._follow_handoff(pick, pane) or not bus.is_agent_known(pane)):
            return None
        agent = bus.agent_of(pane) if pane else None
        if pane is None or agent is None or not is_same_agent(pick, agent):
            return await self._ledger.set_status(pick, "lost")
        if agent.conversation and (agent.conversation != pick.session or pick.process is None):
            address_to(pick, agent)
            await self._ledger.try_to_save(pick)
        await self._ledger.set_status(pick, status_now(pick, agent))
        is_due = pick.is_held and has_finished_its_turn(agent) and pick.id not in self._retry_at
        if is_due and not has_lost_track(pick, agent) and not self._was_just_prompted(pane, agent):
            await self._send_held(pick, pane, agent)

    async def _send_held(self, pick: Pick, pane: Pane, agent: Agent) -> None:
        """Type a held review. Unless something was typed, a failure leaves it held."""
        try:
            with trio.move_on_after(SHELL_WAIT):
                await wait_until(lambda: self._bus.directory_of(pane), self._bus.shells)
            if await self.targets.is_in_scope(pane, pick.scope) and await self._renew_note(pick):
                await self._type(pick, agent)
            else:
                await self._ledger.set_status(pick, "lost")
        except NOT_DELIVERED as error:
            if not pick.is_held:
                log.warning("a held review was not delivered", pick=pick.id, reason=str(error))
                return
            self._retry_at[pick.id] = trio.current_time() + RETRY_AFTER
            await self._ledger.keep_held(pick, f"It waits, and will be tried again. {error}")

    async def _renew_note(self, pick: Pick) -> bool:
        """Bring a held review's note up to date. False if its work tree has gone."""
        try:
            await self._held_comments.renew_note(pick)
        except Conflict:
            return False
        return True
