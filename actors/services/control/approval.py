"""Answering a question once, and only the question that the person saw."""

import contextlib
from typing import NoReturn

import attrs
import trio

from crook.actors.adapters.herdr.client import HerdrError
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.screens import Question, question_on
from crook.actors.services.control.state import read_screen
from crook.actors.support import events
from crook.actors.support.errors import UnknownPane
from crook.actors.support.tasks import KeyedTasks
from crook.bus import Bus, Subscription, Writer
from crook.bus.facts.herdr import ListedAgent
from crook.bus.facts.questions import NewQuestion

NO_AGENT = "no such agent"
LOOK_AGAIN_AFTER = (1.0, 2.0)  # Each is past the lag of Herdr's status.


@attrs.frozen(kw_only=True)
class Answer:
    """A person's answer to the question that an agent asked at `seq`."""

    pane_id: str
    seq: int
    fingerprint: str = ""  # Of the question that was shown. gothalo's app sends none.
    option: str = ""  # An option's index or key. With none, Enter is pressed.


class Approvals:
    """Presses the key for an answer, then watches for a question that follows straight after."""

    def __init__(self, bus: Bus, new_questions: Writer[str, NewQuestion], panes: Panes) -> None:
        self._bus = bus
        self._new_questions = new_questions
        self._panes = panes
        self._answered: dict[str, tuple[int, str]] = {}  # By pane: the seq and the fingerprint.
        self._watching: KeyedTasks[str] | None = None  # By pane.

    async def run(self) -> NoReturn:
        """Hold the watching tasks, and forget each pane that closes."""
        panes = self._bus.panes
        try:
            with Subscription(panes) as changes:
                async with trio.open_nursery() as nursery:
                    self._watching = KeyedTasks(nursery)
                    while True:
                        self._answered = {p: a for p, a in self._answered.items() if p in panes}
                        self._new_questions.retain(self._answered)
                        await changes.next()
        finally:
            self._watching = None
        raise AssertionError("unreachable")

    async def apply(self, answer: Answer) -> str | None:
        """Press the answer's key. Returns None if it was pressed, and otherwise why not."""
        try:
            handle = await self._panes.find(answer.pane_id)
            async with self._panes.turn(handle):
                reason = await self._apply_in_turn(handle, answer)
        except UnknownPane:
            reason = NO_AGENT
        self._bus.feed.emit(
            events.ApproveApplied(
                pane=answer.pane_id, seq=answer.seq, applied=reason is None, reason=reason or ""
            )
        )
        return reason

    async def _apply_in_turn(self, handle: PaneHandle, answer: Answer) -> str | None:
        """Check that the question is still the one that was answered, then press its key."""
        await self._panes.herdr.refresh(handle.pane.session)
        pane = self._bus.panes.get(handle.pane.id)
        if pane is None or pane.listed is None:
            return NO_AGENT
        if pane.listed.status != "blocked":
            return f"agent is {pane.listed.status}, not blocked"
        if pane.listed.seq != answer.seq:
            return f"stale seq: approve carried {answer.seq}, agent now at {pane.listed.seq}"
        # Herdr's status lags the screen, so it still says "blocked" just after an answer.
        seq, fingerprint = self._answered.get(pane.id, (None, ""))
        if seq == answer.seq and answer.fingerprint in ("", fingerprint):
            return "already answered"
        question = question_on(await read_screen(handle), pane.listed.kind)
        if answer.fingerprint not in ("", question.fingerprint):
            return "the question has changed"
        if (key := _key_for(question, answer.option)) is None:
            return "there is no such option"
        # Before the press, because one that times out may still have been made.
        self._answered[pane.id] = answer.seq, question.fingerprint
        if self._watching:
            self._watching.cancel(pane.id)
        await handle.press(key)
        if self._watching:
            self._watching.start(pane.id, self._notice_next_question, handle, answer.seq, question)
        return None

    async def _notice_next_question(self, handle: PaneHandle, seq: int, answered: Question) -> None:
        """Publish a question that follows straight after, and so leaves the status as it was."""
        herdr, pane = self._panes.herdr, handle.pane

        def still_blocked() -> ListedAgent | None:
            agent = now.listed if (now := self._bus.panes.get(pane.id)) else None
            return agent if agent and (agent.status, agent.seq) == ("blocked", seq) else None

        for pause in LOOK_AGAIN_AFTER:
            await trio.sleep(pause)
            if (agent := still_blocked()) is None:
                return
            with contextlib.suppress(HerdrError, UnknownPane):
                asked = question_on(await read_screen(handle), agent.kind)
                await herdr.refresh(pane.session)
                is_new = (asked.text, asked.detail) != (answered.text, answered.detail)
                if is_new and still_blocked():
                    self._new_questions.put(pane.id, NewQuestion(answered_seq=seq))
                    await herdr.refresh(pane.session)  # This snapshot gives it its own seq.


def _key_for(question: Question, chosen: str) -> str | None:
    """The one key that picks this option, or None if no single key does.

    A digit picks by itself. An Enter after it could answer the next question.
    """
    if not chosen:
        return "enter"
    for option in question.options:
        if chosen == (option.key or str(option.index)) and option.index < 10:
            return option.key or ("enter" if option.selected else str(option.index))
    return None
