"""A question as gothalo's clients know it: options that one key picks. No I/O."""

import hashlib

import attrs

from crook.actors.adapters.agents.dialogs import may_ask
from crook.actors.adapters.agents.screens.shown import Dialog, MenuItem
from crook.actors.support.shapes import OMITTED, Omittable, shape
from crook.bus.facts.questions import Question


@shape
class Choice:
    """One answer to a question. Enter accepts the `selected` one. With no number, `index` is 0."""

    index: int
    label: str
    selected: bool
    key: Omittable[str] = OMITTED


@attrs.frozen
class OneKeyQuestion:
    """The open question, with the dialog that is on the screen for it."""

    question: Question
    dialog: Dialog | None

    @classmethod
    def seen(cls, question: Question, on_screen: Dialog | None) -> "OneKeyQuestion":
        """The question with the screen's dialog, unless that asks something else."""
        return cls(question, on_screen if on_screen and may_ask(on_screen, question) else None)

    @property
    def is_dialog_readable(self) -> bool:
        return self.dialog is not None and self.dialog.kind != "unreadable"

    @property
    def _source(self) -> Dialog | Question:
        """Keys answer what is on the screen, so its words are shown wherever they are whole."""
        return self.dialog if self.dialog and self.is_dialog_readable else self.question

    @property
    def title(self) -> str:
        return self._source.title

    @property
    def detail(self) -> str:
        fields = () if self.is_dialog_readable else self.question.fields
        asked = [field.question for field in fields if field.question != self.title]
        return "\n".join(filter(None, [self._source.context, self._source.body, *asked]))

    @property
    def items(self) -> list[MenuItem]:
        """Those that one key picks. If the question is not known whole, only Esc is offered."""
        is_whole = self._source.kind not in ("unreadable", "form")
        return [
            item
            for item in (self.dialog.items if self.dialog else ())
            if item.escape
            or (is_whole and not item.needs_desk and (item.selected or 0 < item.digit < 10))
        ]

    @property
    def choices(self) -> list[Choice]:
        """The declining one has `key`, because gothalo's Reject takes the first that has."""
        return [
            Choice(
                index=item.digit,
                label=item.label,
                selected=item.selected,
                key="esc" if item.escape else OMITTED,
            )
            for item in self.items
        ]

    @property
    def fingerprint(self) -> str:
        """Names this asking and where its cursor is, which decides what Enter does."""
        seen = self.question.id, self.detail, self.choices
        return hashlib.sha256(ascii(seen).encode()).hexdigest()[:16]

    def is_plain_yes(self, item: MenuItem) -> bool:
        """Whether an Approve that names no option and no fingerprint can only mean this item.

        It is where the cursor starts, and a lasting one has a number, by which an alert lists it.
        """
        is_first = self.dialog is not None and item == self.dialog.items[0]
        return is_first and item.effect != "decline" and (item.effect != "grant" or item.digit > 0)

    def pick(self, option: str) -> tuple[MenuItem, str] | None:
        """The item with this index or key, or with "" the selected one, and the key to press."""
        for item in self.items:
            if item.escape and option == "esc":
                return item, "esc"
            if (item.digit and option == str(item.digit)) or (not option and item.selected):
                return item, "enter" if item.selected else str(item.digit)
        return None
