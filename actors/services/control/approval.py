"""Answering a question once, and only the question that the person saw."""

import contextlib

import attrs
import trio

from crook.actors.adapters.herdr.client import HerdrError
from crook.actors.observers.herdr.generations import Generations
from crook.actors.services.background import BackgroundTasks
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.screens import Question, question_on
from crook.actors.services.control.state import read_screen
from crook.actors.support.errors import Busy, UnknownPane
from crook.bus import Bus
from crook.bus.facts.herdr import Agent

NO_AGENT = "no such agent"
LOOK_AGAIN_AFTER = (1.0, 2.0)  # Each is past the lag of Herdr's status.


@attrs.frozen(kw_only=True)
class Answer:
    pane_id: str
    seq: int
    fingerprint: str = ""  # Of the question that was shown. gothalo's app sends none.
    option: str = ""  # An option's index or key. With none, Enter is pressed.


class Approvals:
    def __init__(
        self, bus: Bus, panes: Panes, background: BackgroundTasks, generations: Generations
    ) -> None:
        self._background = background
        self._generations = generations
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
        # Before the press, because one that times out may still have been made.
        answered = self._answered[pane.id] = answer.seq, question.fingerprint
        await handle.press(key)
        with contextlib.suppress(Busy):
            self._background.begin(lambda: self._notice_next_question(handle, answered, question))
        return None

    async def _notice_next_question(
        self, handle: PaneHandle, answered: tuple[int, str], question: Question
    ) -> None:
        """One that comes straight after leaves the status as it was. A new seq announces it."""
        herdr, pane = self._panes.herdr, handle.pane

        def still_blocked() -> Agent | None:
            agent = getattr(self._bus.panes.get(pane.id), "agent", None)
            is_latest = self._answered.get(pane.id) is answered
            unmoved = agent and (agent.status, agent.seq) == ("blocked", answered[0])
            return agent if is_latest and unmoved else None

        for pause in LOOK_AGAIN_AFTER:
            await trio.sleep(pause)
            if (agent := still_blocked()) is None:
                return
            with contextlib.suppress(HerdrError, UnknownPane):
                now = question_on(await read_screen(handle), agent.kind)
                await herdr.refresh(pane.session)
                if (now.text, now.detail) != (question.text, question.detail) and still_blocked():
                    await self._generations.count_new_question(pane.session, pane.local_id)
                    await herdr.refresh(pane.session)


def _key_for(question: Question, chosen: str) -> str | None:
    """A digit picks by itself. An Enter after it could answer the next question."""
    if not chosen:
        return "enter"
    for option in question.options:
        if chosen == (option.key or str(option.index)) and option.index < 10:
            return option.key or ("enter" if option.selected else str(option.index))
    return None
