"""A dialog on the screen as a question. No I/O."""

import os
import re
from collections.abc import Sequence

from crook.actors.adapters.agents.screens.shown import Dialog, MenuItem
from crook.bus.facts.questions import Option, Question

MAX_COMPARED = 10_000  # Characters.


def offered_items(dialog: Dialog) -> dict[str, MenuItem]:
    """The items that the phone may pick, by option id.

    Of a dialog that could not be read, only Esc is offered.
    """
    return {
        str(place): item
        for place, item in enumerate(dialog.items, 1)
        if item.escape or not (item.needs_desk or dialog.kind == "unreadable")
    }


def question_of(dialog: Dialog, question_id: str) -> Question:
    """The question that a dialog asks. The screen shows a grant's scope only in its label."""
    options = (
        Option(id=id_, label=item.label, effect=item.effect, description=item.description)
        for id_, item in offered_items(dialog).items()
    )
    return Question(
        id=question_id,
        kind=dialog.kind,
        title=dialog.title,
        context=dialog.context,
        body=dialog.body,
        options=tuple(options),
    )


def may_ask(dialog: Dialog, question: Question) -> bool:
    """Whether this may be the question's dialog. A subagent's can cover it on the screen."""
    if dialog.kind == "unreadable":
        return True
    if dialog.kind == question.kind == "command":
        return _unwrapped(dialog.body) == _unwrapped(question.body)
    if dialog.kind == question.kind == "edit":
        name = os.path.basename(_unwrapped(dialog.context))
        return name in _unwrapped(question.context + question.body)
    return dialog.kind == question.kind or {dialog.kind, question.kind} == {"other", "form"}


def _unwrapped(text: str) -> str:
    return "".join(text.split())


def likeliest(questions: Sequence[Question], dialog: Dialog) -> Question:
    """The question that a dialog most resembles, or of equals the first.

    It only decides which to show first: each is answered by its own id.
    """
    shown = _words(dialog)

    def overlap(question: Question) -> float:
        return len((words := _words(question)) & shown) / max(len(words | shown), 1)

    return max(questions, key=overlap)


def _words(asked: Question | Dialog) -> set[str]:
    return set(re.findall(r"\w+", f"{asked.title} {asked.context} {asked.body}"[:MAX_COMPARED]))
