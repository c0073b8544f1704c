"""ReviewTracker: sends reviews, holds them while their agent works, and follows their status."""

import contextlib
from collections.abc import Callable
from typing import NoReturn, TypeVar

import attrs
import structlog
import trio

from crook.actors.adapters.database import StorageError
from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import HerdrError
from crook.actors.reactors.reviews import note
from crook.actors.reactors.reviews.archive import Archive, Pick
from crook.actors.reactors.reviews.recipient import (
    has_finished_its_turn,
    identity_of,
    is_free,
    is_same_agent,
    status_now,
)
from crook.actors.reactors.reviews.targets import Targets, localised
from crook.actors.services.control.input import send_prompt, wait_for_first_status
from crook.actors.services.control.panes import Panes
from crook.actors.support.errors import Busy, Conflict, UnknownPane
from crook.actors.support.json_objects import Json
from crook.bus import Bus, Status, Subscription, Writer, wait_until
from crook.bus.facts.herdr import Pane
from crook.bus.facts.reviews import SentReview

T = TypeVar("T")

ALL = "all"  # The one scope of the table.
SETTLED = ("done", "lost")
PRUNE_EVERY = 3600.0
SHELL_WAIT = 1.0
UNKNOWN_PROJECT = "crook cannot tell which project this page is: no pane is serving it."

log = structlog.get_logger()


class NeedsConfirmation(Conflict):
    pass


class ReviewTracker:
    def __init__(
        self,
        bus: Bus,
        sent: Writer[str, SentReview],
        panes: Panes,
        targets: Targets,
        archive: Archive,
    ) -> None:
        """Blocks while it loads the reviews of the last seven days."""
        self._bus = bus
        self._sent = sent
        self._panes = panes
        self.targets = targets
        self.archive = archive
        self.picks = {pick.id: pick for pick in archive.prune()}
        self._turn = trio.Lock()  # One decision about the agents at a time.
        self._disk = trio.CapacityLimiter(1)

    async def on_disk(self, work: Callable[[], T]) -> T:
        try:
            return await trio.to_thread.run_sync(work, limiter=self._disk)
        except OSError as error:
            raise StorageError(f"The review cannot be saved: {error.strerror}.") from None

    async def send(self, review: Json, pane_id: str, *, confirmed: bool) -> Pick:
        if (project := await self.targets.project_of(review["url"])) is None:
            raise Conflict(UNKNOWN_PROJECT)
        review = localised(review, review["url"], project)
        async with self._turn:
            pane = await self._ready_agent(pane_id, project.scope, confirmed=confirmed)
            assert pane.agent
            with trio.CancelScope(shield=True):
                pick_id = await self.on_disk(
                    lambda: self.archive.save_review(review, project.directory)
                )
                path = str(self.archive.note_path(pick_id))
                pick = Pick(
                    id=pick_id,
                    pane=pane.id,
                    url=review["url"],
                    scope=project.scope,
                    terminal_id=pane.terminal_id,
                    shell=identity_of(self._bus.shell_of(pane)),
                    kind=pane.agent.kind,
                    session=pane.agent.session,
                    prompt=note.first_prompt(review, project.origin or "your changes", path),
                )
                await self._queue(pick, pane)
        return pick

    async def follow_up(self, pick: Pick, comment: str, *, confirmed: bool) -> None:
        async with self._turn:
            self._follow_move(pick)
            pane = await self._ready_agent(pick.pane, pick.scope, confirmed=confirmed)
            await self._follow_handoff(pick, pane)
            if not is_same_agent(pick, pane):
                raise Conflict("The agent that got this review has been replaced.")
            with trio.CancelScope(shield=True):
                pick.follow_ups = await self.on_disk(
                    lambda: self.archive.add_follow_up(pick.id, comment)
                )
                path = str(self.archive.note_path(pick.id))
                # While the review itself is still held, its prompt covers the follow-up too.
                held = pick.prompt if pick.status == "queued" else ""
                pick.prompt = held or note.follow_up_prompt(pick.follow_ups, path)
                pick.status = "queued"
                await self._queue(pick, pane)

    async def _ready_agent(self, pane_id: str, scope: str, *, confirmed: bool) -> Pane:
        try:
            await wait_for_first_status(await self._panes.find(pane_id))
            pane = await self._panes.fresh(pane_id)
        except UnknownPane:
            raise Conflict("That agent has gone.") from None
        if pane.agent is None:
            raise Conflict("That agent has gone.")
        if not await self.targets.is_in_scope(pane, scope):
            raise Conflict("That agent does not work in this project.")
        if pane.agent.status == "blocked":
            raise Conflict("That agent is waiting for an answer. Give it one first.")
        if pane.agent.status == "working" and not confirmed:
            raise NeedsConfirmation(
                "That agent is working. Confirm, and it gets this when its turn ends."
            )
        return pane

    async def _queue(self, pick: Pick, pane: Pane) -> None:
        if is_free(pane):
            await self._type(pick, pane)
        else:
            await self._save(pick)

    def _was_just_prompted(self, pane: Pane) -> bool:
        """It still looks idle for a moment after one held review, and must not get the next yet."""
        typed = (
            (p.pane, p.agent_seq)
            for p in self.picks.values()
            if p.status == "queued" and not p.prompt
        )
        return pane.agent is not None and (pane.id, pane.agent.seq) in typed

    async def _type(self, pick: Pick, pane: Pane) -> None:
        """Saved as typed before it is, so that after a crash it is never typed twice."""
        assert pane.agent
        prompt, pick.prompt, pick.agent_seq = pick.prompt, "", pane.agent.seq
        try:
            await self._save(pick)
            await send_prompt(self._panes, await self._panes.find(pane.id), prompt)
        except (Conflict, Busy, HerdrError, UnknownPane, StorageError):
            await self._move(pick, "lost")
            raise

    async def _save(self, pick: Pick) -> None:
        if pick.id in self.picks:
            pick.seq += 1
        self.picks[pick.id] = pick
        self._publish()
        record = attrs.asdict(pick)
        await self.on_disk(lambda: self.archive.save_pick(record))

    def _publish(self) -> None:
        self._sent.replace(ALL, {pick.id: self._fact(pick) for pick in self.picks.values()})

    def _fact(self, pick: Pick) -> SentReview:
        return SentReview(
            id=pick.id,
            pane=pick.pane,
            url=pick.url,
            status=pick.status,
            seq=pick.seq,
            follow_ups=pick.follow_ups,
            held=bool(pick.prompt) and pick.status == "queued",
            note_path=str(self.archive.note_path(pick.id)),
        )

    async def _move(self, pick: Pick, status: str) -> None:
        if status != pick.status:
            pick.status = status
            with contextlib.suppress(StorageError):
                await self._save(pick)

    async def run(self) -> NoReturn:
        bus, prune_at = self._bus, trio.current_time() + PRUNE_EVERY
        self._publish()
        with Subscription(bus.panes, bus.sessions, bus.shells) as changes:
            while True:
                with trio.move_on_at(prune_at) as waiting:
                    await changes.next()
                async with self._turn:
                    if waiting.cancelled_caught:
                        prune_at += PRUNE_EVERY
                        kept = {pick.id for pick in await self.on_disk(self.archive.prune)}
                        self.picks = {id_: pick for id_, pick in self.picks.items() if id_ in kept}
                        self._publish()
                    for pick in [
                        pick for pick in self.picks.values() if pick.status not in SETTLED
                    ]:
                        await self._advance(pick)

    def _follow_move(self, pick: Pick) -> None:
        """A pane gets a new id in another workspace, and keeps its terminal."""
        if pick.pane not in self._bus.panes:
            same = (p.id for p in self._bus.panes.values() if p.terminal_id == pick.terminal_id)
            pick.pane = next(same, pick.pane)

    async def _follow_handoff(self, pick: Pick, pane: Pane) -> bool:
        """A live handoff renames the terminal. True while Herdr has yet to find its agent again."""
        if pane.terminal_id == pick.terminal_id or not pick.shell:
            return False
        with trio.move_on_after(SHELL_WAIT):
            await wait_until(lambda: self._bus.shell_of(pane), self._bus.shells)
        shell = self._bus.shell_of(pane)
        if shell is None or identity_of(shell) != pick.shell:
            return False
        if pane.agent is None:
            return not shell.at_prompt
        pick.terminal_id = pane.terminal_id  # Saved with the next change, or else found again.
        return False

    async def _advance(self, pick: Pick) -> None:
        session = ids.split(pick.pane)[0]
        if self._bus.panes.status_of_scope(session) is not Status.LIVE:
            return
        self._follow_move(pick)
        pane = self._bus.panes.get(pick.pane)
        if pane and await self._follow_handoff(pick, pane):
            return
        await self._move(pick, status_now(pick, pane))
        is_held = pick.prompt and pick.status == "queued"
        if pane and is_held and has_finished_its_turn(pane) and not self._was_just_prompted(pane):
            try:
                with trio.move_on_after(SHELL_WAIT):
                    await wait_until(lambda: self._bus.directory_of(pane), self._bus.shells)
                if await self.targets.is_in_scope(pane, pick.scope):
                    await self._type(pick, pane)
                else:
                    await self._move(pick, "lost")
            except (Conflict, Busy, HerdrError, UnknownPane, StorageError) as error:
                log.warning("a held review was not delivered", pick=pick.id, reason=str(error))
