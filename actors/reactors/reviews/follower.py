"""Following each sent review to its agent, and typing those that were held."""

import math

import attrs
import structlog
import trio

from crook.actors.adapters.herdr import ids
from crook.actors.reactors.reviews.delivery import NOT_DELIVERED, type_prompt
from crook.actors.reactors.reviews.held_comments import HeldComments
from crook.actors.reactors.reviews.ledger import Ledger
from crook.actors.reactors.reviews.pick import Pick
from crook.actors.reactors.reviews.recipient import (
    RecipientState,
    address_to,
    has_finished_its_turn,
    has_lost_track,
    identity_of,
    is_same_agent,
    recipient_state,
    status_now,
)
from crook.actors.reactors.reviews.targets import (
    Targets,
)
from crook.actors.services.control.panes import Panes
from crook.actors.support.errors import Conflict
from crook.bus import Bus, Status, wait_until
from crook.bus.facts.agents import Agent
from crook.bus.facts.herdr import Pane

SETTLED = ("done", "lost")
RETRY_AFTER = 5.0
SHELL_WAIT = 1.0

log = structlog.get_logger()


class Follower:
    """Keeps reviews in step with their panes and agents. ReviewTracker calls it in its turn."""

    def __init__(
        self,
        bus: Bus,
        *,
        panes: Panes,
        targets: Targets,
        ledger: Ledger,
        held_comments: HeldComments,
    ) -> None:
        self._bus = bus
        self._panes = panes
        self._targets = targets
        self._ledger = ledger
        self._held_comments = held_comments
        self._retry_at: dict[str, float] = {}  # By held review: no fact will say when it can go.

    async def advance_all(self) -> float:
        """Bring every unsettled review up to date, and say when to try again without news."""
        now = trio.current_time()
        self._retry_at = {id_: at for id_, at in self._retry_at.items() if at > now}
        # First too, or a review that was typed just before a crash could seem lost.
        await self._held_comments.settle()
        for pick in [p for p in self._ledger.picks.values() if p.status not in SETTLED]:
            await self._advance(pick)
        wake_at = [math.inf, *self._retry_at.values()]
        if not await self._held_comments.settle():
            wake_at.append(trio.current_time() + RETRY_AFTER)
        return min(wake_at)

    def recipient_of(self, pick_id: str) -> tuple[str, RecipientState]:
        """The pane that a reply would go to, and whether the review's own agent is still there."""
        if (pick := self._ledger.picks.get(pick_id)) is None:
            return "", "gone"
        if (pane := self._bus.panes.get(self._pane_of(pick))) is None:
            return pick.pane, "gone"
        if pick.shell and pick.shell == identity_of(self._bus.shell_of(pane)):
            pick = attrs.evolve(pick, terminal_id=pane.terminal_id)  # It changes in a handoff.
        return pane.id, recipient_state(pick, self._bus.agent_of(pane))

    def _pane_of(self, pick: Pick) -> str:
        """Find a pane that moved to another workspace, where it has a new id and its terminal."""
        if pick.pane in self._bus.panes:
            return pick.pane
        same = (p.id for p in self._bus.panes.values() if p.terminal_id == pick.terminal_id)
        return next(same, pick.pane)

    def follow_move(self, pick: Pick) -> None:
        if (pane_id := self._pane_of(pick)) != pick.pane:
            pick.pane = pane_id
            self._ledger.publish()

    async def follow_handoff(self, pick: Pick, pane: Pane) -> bool:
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
        self.follow_move(pick)
        pane = bus.panes.get(pick.pane)
        if pane and (await self.follow_handoff(pick, pane) or not bus.is_agent_known(pane)):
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
            if await self._targets.is_in_scope(pane, pick.scope) and await self._renew_note(pick):
                await type_prompt(self._panes, self._ledger, pick, agent)
            else:
                await self._ledger.set_status(pick, "lost")
        except NOT_DELIVERED as error:
            if not pick.is_held:
                log.warning("a held review was not delivered", pick=pick.id, reason=str(error))
                return
            self._retry_at[pick.id] = trio.current_time() + RETRY_AFTER
            await self._ledger.keep_held(pick, error)

    async def _renew_note(self, pick: Pick) -> bool:
        """Bring a held review's note up to date. False if its work tree has gone."""
        try:
            await self._held_comments.renew_note(pick)
        except Conflict:
            return False
        return True

    def _was_just_prompted(self, pane: Pane, agent: Agent) -> bool:
        """Whether a review was typed and not yet taken up. The agent still looks idle meanwhile."""
        return any(
            (pick.pane, pick.agent_seq) == (pane.id, agent.seq)
            for pick in self._ledger.picks.values()
            if pick.status == "queued" and not pick.prompt
        )
