"""Answering a question once, and only the question that the person saw."""

from collections.abc import Mapping

import attrs

from crook.actors.adapters.agents.channel import Answer, Channel
from crook.actors.adapters.agents.dialogs import offered_items, question_of
from crook.actors.services.control.menus import dialog_on, key_for
from crook.actors.services.control.panes import PaneHandle, Panes
from crook.actors.services.control.presses import Presses
from crook.actors.support import events
from crook.actors.support.errors import Invalid
from crook.bus.facts.questions import Option, Question

MAX_TEXT = 100_000
TOO_LATE = "That question has already been answered, at the desk or from another device."
CHANGED = "The question on the screen has changed."
AGENT_GONE = "That agent has gone."
NO_CURSOR = "crook could not move to that option. Answer in the terminal."


def fitting_option(question: Question, answer: Answer) -> Option:
    """The option that an answer picks. Raises Invalid if the answer does not fit the question."""
    option = next((option for option in question.options if option.id == answer.option), None)
    if option is None:
        raise Invalid(f"That question has no option {answer.option!r}.")
    if answer.text.strip() and not option.takes_text:
        raise Invalid("That option takes no text.")
    if len(answer.text) + sum(len(given.text) for given in answer.fields) > MAX_TEXT:
        raise Invalid(f"The text is over {MAX_TEXT:,} characters.")
    if option.effect == "decline":
        return option
    if len(answer.fields) != len(question.fields):
        raise Invalid(f"That question has {len(question.fields)} fields to answer.")
    for field, given in zip(question.fields, answer.fields, strict=True):
        has_text, chosen = bool(given.text.strip()), set(given.chosen)
        if len(chosen) < len(given.chosen) or not chosen <= set(range(len(field.choices))):
            raise Invalid(f"{field.question!r} has no such choice, or got one twice.")
        if has_text and not field.takes_text:
            raise Invalid(f"{field.question!r} takes no text.")
        if not (count := len(chosen) + has_text) or (count > 1 and not field.multiple):
            raise Invalid(f"{field.question!r} needs {'an' if field.multiple else 'one'} answer.")
    return option


@attrs.frozen
class Answers:
    """Gives an answer through the agent's own channel, or else with the dialog's keys."""

    panes: Panes
    presses: Presses
    channels: Mapping[str, Channel]

    async def give(self, pane_id: str, question_id: str, answer: Answer) -> str | None:
        """Answer the question with this id. Returns None if that was done, and else why not.

        Raises Invalid, UnknownPane or HerdrError.
        """
        handle = await self.panes.find(pane_id)
        async with self.panes.turn(handle):
            agent = await self.panes.fresh_agent(pane_id)
            if agent is None:
                reason: str | None = AGENT_GONE
            elif agent.question is None or agent.question.id != question_id:
                reason = CHANGED if agent.reworded else TOO_LATE
            else:
                reason = await self.give_in_turn(handle, agent.kind, agent.question, answer)
        self.announce(handle.pane.id, agent.seq if agent else 0, reason)
        return reason

    def announce(self, pane_id: str, seq: int, reason: str | None) -> None:
        """Tell the clients of /events how an answer went."""
        event = events.ApproveApplied(
            pane=pane_id, seq=seq, applied=reason is None, reason=reason or ""
        )
        self.panes.bus.feed.emit(event)

    def is_signalled(self, kind: str, question: Question) -> bool:
        """Whether the question came from the agent itself, and can be answered that way."""
        return kind in self.channels and self.channels[kind].holds(question.id)

    async def give_in_turn(
        self, handle: PaneHandle, kind: str, question: Question, answer: Answer
    ) -> str | None:
        """As `give`, for a caller that has the turn and has just seen that the question is open."""
        option = fitting_option(question, answer)
        ends_turn = option.effect == "decline" and not answer.text.strip()
        if self.is_signalled(kind, question):
            self.presses.note_answer(handle.pane.id, question.id, ends_turn=ends_turn)
            return None if await self.channels[kind].answer(question.id, answer) else TOO_LATE
        dialog = await dialog_on(handle, kind)
        if dialog is None or question_of(dialog, question.id) != question:
            return CHANGED if dialog else TOO_LATE
        if (key := await key_for(handle, kind, dialog, offered_items(dialog)[option.id])) is None:
            return NO_CURSOR
        await self.press(handle, question, key, ends_turn=ends_turn)
        return None

    async def press(
        self, handle: PaneHandle, question: Question, key: str, *, ends_turn: bool
    ) -> None:
        """Press an answer's key. It is noted first, as a press that times out may still be made."""
        self.presses.note_answer(handle.pane.id, question.id, ends_turn=ends_turn)
        await handle.press(key)
