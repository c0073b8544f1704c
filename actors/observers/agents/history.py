"""From a series of looks at one agent to its fact. No I/O."""

import hashlib

from crook.actors.adapters.system.processes import Process
from crook.actors.observers.agents.asking import Asking, Look
from crook.actors.observers.agents.numbers import Numbers
from crook.actors.observers.agents.statuses import LastSeen, Statuses
from crook.actors.observers.agents.turns import AT_REST, Turns, activity
from crook.bus.facts.agents import Agent, AgentStatus, ProcessId
from crook.bus.facts.herdr import Pane
from crook.bus.facts.presses import Press
from crook.bus.feed import now_ms


class History:
    """One run of one agent, as far as it has been seen."""

    def __init__(
        self, numbers: Numbers, statuses: Statuses, process: Process | None, *, predates_crook: bool
    ) -> None:
        self.asking, self.turns = Asking(), Turns()
        self.fact: Agent | None = None
        self._numbers = numbers
        self._statuses = statuses
        self._process = ProcessId(process.pid, process.started) if process else None
        self._parent_pid = process.parent if process else None
        self._predates_crook = predates_crook
        self._numbered: tuple[AgentStatus, int, int] | None = None  # What its seq stands for.
        self._last_press: Press | None = None
        self._is_known = False  # It has had a status other than "unknown".
        self._phase: tuple[AgentStatus, int] | None = None  # What the next two stand for.
        self._status_id = 0
        self._since: int | None = None
        self._sees_changes = not predates_crook  # So a new phase has only just begun.

    def note_press(self, press: Press | None, at: float) -> None:
        """Take in what crook last did to the agent, if that is new and was meant for this run."""
        if press is None or press == self._last_press or self.fact is None:
            return
        self._last_press = press
        if press.seq == self.fact.seq:
            if press.question:
                self.asking.note_answer(at)
            if press.ends_turn:
                self.turns.note_stop()

    def take_in(self, look: Look, pane: Pane) -> bool:
        """Begin an update. Returns whether `conclude` needs to know who is at the desk."""
        self.asking.update(look)
        now = activity(look, is_asking=self.asking.is_open())
        if not self._is_known and now != "unknown":
            self._is_known = True
            self._resume(look, pane)
        ends_in_view = pane.in_view and self.turns.ends_a_turn(look, now)
        return ends_in_view or self.turns.leaves_view_unread(in_view=pane.in_view)

    def _resume(self, look: Look, pane: Pane) -> None:
        """Take over what an earlier watch knew of this agent, if there was one."""
        if (seen := self._statuses.recall(pane, self._process)) is None:
            return
        self.turns.resume(seen, look, pane)
        self._sees_changes &= seen.process is None  # With no process, it may be a new agent.
        if seen.still_holds(look, pane):
            self._phase = self._phase_of(seen.status)
            self._status_id, self._since = seen.status_id, seen.since

    def conclude(self, look: Look, pane: Pane, directory: str | None, *, attended: bool) -> Agent:
        """The fact, after the look that was just taken in."""
        now = activity(look, is_asking=self.asking.is_open())
        self.turns.update(look, now, in_view=pane.in_view, attended=attended)
        seq = self._seq(look, pane)
        self._note_phase(look, pane, seq)
        dialog = self.asking.dialog
        question_id = f"screen-{seq}-{_digest(dialog)}"
        report = look.report
        self.fact = Agent(
            kind=look.listed.kind,
            terminal_id=pane.terminal_id,
            status=self.turns.status,
            seq=seq,
            status_id=self._status_id,
            since=self._since,
            process=self._process,
            parent_pid=self._parent_pid,
            conversation=look.conversation,
            directory=directory,
            last_message=report.last_message if report else "",
            question=self.asking.question(question_id),
            reworded=self.asking.reworded and self.asking.is_open(),
            receipt=look.receipt,
            speaks=report is not None,
            predates_crook=self._predates_crook,
        )
        return self.fact

    def _phase_of(self, status: AgentStatus) -> tuple[AgentStatus, int]:
        """A status, except that being seen at the desk is no change, and a brief turn is one."""
        return "idle" if status in AT_REST else status, self.turns.ended

    def _note_phase(self, look: Look, pane: Pane, seq: int) -> None:
        """Note when the status began, and keep it for the next watch."""
        status = self.turns.status
        if (phase := self._phase_of(status)) != self._phase:
            self._phase, self._status_id = phase, seq
            self._since = now_ms() if self._sees_changes else None
        if not self._is_known:
            return
        self._sees_changes = True
        seen = LastSeen(
            status=status,
            status_id=self._status_id,
            since=self._since,
            process=self._process,
            terminal_id=pane.terminal_id,
            in_view=pane.in_view,
            stamp=look.stamp,
            listed_status=look.listed.status,
            listed_seq=look.listed.seq,
            listed_completion=look.listed.completion,
        )
        self._statuses.remember(pane, seen)

    def _seq(self, look: Look, pane: Pane) -> int:
        status = self.turns.status
        state = _digest(
            (pane.terminal_id, self._process, status, look.listed.seq, look.stamp, look.dialog)
        )
        numbered = status, self.asking.count, self.turns.ended
        if self.fact is None:
            seq = self._numbers.recall(pane.id, state) or self._numbers.next()
        elif self._numbered != numbered:
            seq, self._predates_crook = self._numbers.next(), False
        else:
            seq = self.fact.seq
        self._numbered = numbered
        if status in ("blocked", "done") and not self.asking.reworded:
            self._numbers.remember(pane.id, state, seq)
        else:
            self._numbers.forget(pane.id)
        return seq


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
