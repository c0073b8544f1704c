"""Answering a question once, and only the question that the person saw."""

import attrs

from crook.actors.control.panes import PaneHandle, Panes
from crook.actors.herdr.watcher import UnknownPane
from crook.actors.questions.screens import Question, question_on
from crook.actors.questions.state import read_screen
from crook.bus import Bus

NO_AGENT = "no such agent"


@attrs.frozen(kw_only=True)
class Answer:
    pane_id: str
    seq: int
    fingerprint: str = ""  # Of the question that was shown. gothalo's app sends none.
    option: str = ""  # An option's index or key. With none, Enter is pressed.


class Approvals:
    def __init__(self, bus: Bus, panes: Panes) -> None:
        self._bus = bus
        self._panes = panes
        self._answered: dict[str, tuple[int, str]] = {}  # By pane: the seq and the fingerprint.

    async def apply(self, answer: Answer) -> str | None:
        """Why nothing was pressed, or None if a key was."""
        try:
            handle = await self._panes.find(answer.pane_id)
            async with self._panes.turn(handle):
                reason = await self._apply_in_turn(handle, answer)
        except UnknownPane:
            reason = NO_AGENT
        outcome = {"pane": answer.pane_id, "seq": answer.seq, "applied": reason is None}
        self._bus.feed.emit("approve_applied", outcome | {"reason": reason or ""})
        return reason

    async def _apply_in_turn(self, handle: PaneHandle, answer: Answer) -> str | None:
        await self._panes.herdr.refresh(handle.pane.session)
        pane = self._bus.panes.get(handle.pane.id)
        if pane is None or pane.agent is None:
            return NO_AGENT
        if pane.agent.status != "blocked":
            return f"agent is {pane.agent.status}, not blocked"
        if pane.agent.seq != answer.seq:
            return f"stale seq: approve carried {answer.seq}, agent now at {pane.agent.seq}"
        # Herdr's status lags the screen, so it still says "blocked" just after an answer.
        seq, fingerprint = self._answered.get(pane.id, (None, ""))
        if seq == answer.seq and answer.fingerprint in ("", fingerprint):
            return "already answered"
        question = question_on(await read_screen(handle), pane.agent.kind)
        if answer.fingerprint not in ("", question.fingerprint):
            return "the question has changed"
        if (key := _key_for(question, answer.option)) is None:
            return "there is no such option"
        self._answered = {
            id_: done for id_, done in self._answered.items() if id_ in self._bus.panes
        }
        self._answered[pane.id] = (
            answer.seq,
            question.fingerprint,
        )  # First: a timeout may still press.
        await handle.press(key)
        return None


def _key_for(question: Question, chosen: str) -> str | None:
    """A digit picks by itself. An Enter after it could answer the next question."""
    if not chosen:
        return "enter"
    for option in question.options:
        if chosen == (option.key or str(option.index)) and option.index < 10:
            return option.key or ("enter" if option.selected else str(option.index))
    return None
