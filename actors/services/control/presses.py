"""Presses: publishes the answers and interrupts that crook gives."""

from typing import NoReturn

from crook.bus import Bus, Subscription, Writer
from crook.bus.facts.presses import Press


class Presses:
    """Keeps the last press for each pane that has an agent. Note a press before making it."""

    def __init__(self, bus: Bus, presses: Writer[str, Press]) -> None:
        self._bus = bus
        self._presses = presses

    async def run(self) -> NoReturn:
        with Subscription(self._bus.agents) as changes:
            while True:
                self._presses.retain(self._bus.agents)
                await changes.next()

    def note_answer(self, pane_id: str, question_id: str, *, ends_turn: bool = False) -> None:
        """Note that this question is being answered, so that it is not offered again."""
        if agent := self._bus.agents.get(pane_id):
            press = Press(seq=agent.seq, question=question_id, ends_turn=ends_turn)
            self._presses.put(pane_id, press)

    def note_interrupt(self, pane_id: str) -> None:
        """Note that the turn is being interrupted, so that its end raises no alert."""
        self.note_answer(pane_id, "", ends_turn=True)
