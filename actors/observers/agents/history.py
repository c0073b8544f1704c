"""From a series of looks at one agent to its fact. No I/O."""

import hashlib

from crook.actors.adapters.system.processes import Process
from crook.actors.observers.agents.asking import Asking, Look
from crook.actors.observers.agents.numbers import Numbers
from crook.actors.observers.agents.turns import Turns, activity
from crook.bus.facts.agents import Agent, AgentStatus, ProcessId
from crook.bus.facts.herdr import Pane
from crook.bus.facts.presses import Press


class History:
    """One run of one agent, as far as it has been seen."""

    def __init__(self, numbers: Numbers, process: Process | None, *, predates_crook: bool) -> None:
        self.asking, self.turns = Asking(), Turns()
        self.fact: Agent | None = None
        self._numbers = numbers
        self._process = ProcessId(process.pid, process.started) if process else None
        self._parent_pid = process.parent if process else None
        self._predates_crook = predates_crook
        self._numbered: tuple[AgentStatus, int, int] | None = None  # What its seq stands for.
        self._last_press: Press | None = None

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

    def take_in(self, look: Look) -> bool:
        """Begin an update. Returns whether `conclude` needs to know who is at the desk."""
        self.asking.update(look)
        return self.turns.ends_a_turn(look, activity(look, is_asking=self.asking.is_open()))

    def conclude(self, look: Look, pane: Pane, directory: str | None, *, attended: bool) -> Agent:
        """The fact, after the look that was just taken in."""
        now = activity(look, is_asking=self.asking.is_open())
        self.turns.update(look, now, in_view=pane.in_view, attended=attended)
        seq = self._seq(look, pane)
        dialog = self.asking.dialog
        question_id = f"screen-{seq}-{_digest(dialog)}"
        report = look.report
        self.fact = Agent(
            kind=look.listed.kind,
            terminal_id=pane.terminal_id,
            status=self.turns.status,
            seq=seq,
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
