"""An agent's status, and whether the end of its turn is news. No I/O."""

from typing import cast

from crook.actors.observers.agents.asking import Look
from crook.actors.observers.agents.statuses import LastSeen
from crook.bus.facts.agents import AgentStatus
from crook.bus.facts.herdr import Pane

AT_REST = ("idle", "done")


def activity(look: Look, *, is_asking: bool) -> AgentStatus:
    """The status by whoever is to be believed first. Never "done", which takes a history."""
    if is_asking or look.is_said_to_wait:
        return "blocked"
    if look.is_put_off:
        return "working"
    said = look.report.status if look.report else look.listed.status
    if said in AT_REST or look.is_unprompted or look.rests_at_box:
        return "idle"
    return cast(AgentStatus, said) if said == "working" else "unknown"


class Turns:
    """Tells "done" from "idle" for one agent.

    Herdr calls a turn that ends in the active tab seen, even with nobody at the desk.
    """

    def __init__(self) -> None:
        self.status: AgentStatus = "unknown"
        self.ended = 0  # How many turns have.
        self._last: Look | None = None
        self._herdr_said = ""
        self._was_in_view = False
        self._was_stopped = False  # By the person, who therefore knows that it ends.
        self._has_worked = False
        self._ended_in_view = False

    def resume(self, seen: LastSeen, look: Look, pane: Pane) -> None:
        """Go on from what an earlier watch saw of this agent. Call it before taking in the look."""
        if seen.still_holds(look, pane):
            self.status, self._was_in_view = seen.status, seen.in_view
            is_same_herdr = seen.terminal_id == pane.terminal_id
            self._herdr_said = seen.listed_status if is_same_herdr else look.listed.status
        elif seen.process and seen.has_missed_a_turn(look, pane):
            # Outside the active tab, Herdr's "idle" means that the desk has seen the turn's end.
            self._has_worked = pane.in_view or look.listed.status != "idle"

    def note_stop(self) -> None:
        """The person has interrupted the turn, or declined what it needed."""
        self._was_stopped = True

    def ends_a_turn(self, look: Look, now: AgentStatus) -> bool:
        """Whether this look finds the end of a turn, even of one too brief to have been seen."""
        last = self._last
        if now != "idle" or self._was_stopped or look.is_unprompted:
            return False
        if self._has_worked or last is None:
            return self._has_worked
        if look.report:
            before = last.report or look.report
            return before.receipt != look.report.receipt and before.stamp != look.stamp
        return last.report is None and self._herdr_saw_a_turn(last, look)

    def _herdr_saw_a_turn(self, last: Look, look: Look) -> bool:
        """Whether Herdr's counts show a whole turn between two looks, the later one at rest."""
        if last.rests_at_box and look.rests_at_box:  # Herdr counts no turn that ends "unknown".
            return last.listed.seq != look.listed.seq
        if last.listed.completion or look.listed.completion:
            is_counted = look.listed.completion not in (0, last.listed.completion)
            return is_counted and self.status != "blocked"  # It counts a menu's closing too.
        is_said_to_rest = last.listed.status in AT_REST and look.listed.status in AT_REST
        return self.status in AT_REST and is_said_to_rest and last.listed.seq != look.listed.seq

    def leaves_view_unread(self, *, in_view: bool) -> bool:
        """Whether its tab has stopped being the active one while its turn's end is news."""
        return self.status == "done" and self._was_in_view and not in_view

    def update(self, look: Look, now: AgentStatus, *, in_view: bool, attended: bool) -> None:
        """Take in a look. `attended` is whether someone is at the desk, where that matters."""
        was, says = self._herdr_said, look.listed.status
        if now != "idle":
            self._ended_in_view = False
            self._has_worked |= now == "working"
        elif look.is_unprompted:
            self._ended_in_view = False
        elif self.ends_a_turn(look, now):
            self.ended += 1
            self._ended_in_view = in_view and attended and says != "done"
            now = "idle" if self._ended_in_view else "done"
        elif self.status == "done":
            # Whoever leaves its tab has seen it. Input alone may be a screen that locks itself.
            is_visited = in_view != self._was_in_view and (in_view or attended)
            is_seen = is_visited or (was, says) == ("done", "idle")
            now = "idle" if is_seen else "done"
        elif says == "done" and was != "done" and (self._ended_in_view or not was):
            now = "done"  # Herdr knows when the desk's window has lost the focus.
        if now in AT_REST:
            self._has_worked = self._was_stopped = False
        self.status, self._last, self._was_in_view, self._herdr_said = now, look, in_view, says
