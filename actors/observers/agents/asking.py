"""Which question an agent is asking, given its signals and its screen over time. No I/O."""

import math
import re

import attrs

from crook.actors.adapters.agents.channel import Report
from crook.actors.adapters.agents.codex.own_server import OwnThread
from crook.actors.adapters.agents.dialogs import question_of
from crook.actors.adapters.agents.screens.shown import Dialog
from crook.bus.facts.herdr import ListedAgent
from crook.bus.facts.questions import Question

# When a question ends, the screen and the statuses may go on showing it for this long.
AFTERGLOW = 1.5
# A dialog that is still there this long after its answer is being asked again.
ASKED_AGAIN_AFTER = 3.0
WORDS = 20  # How much of a dialog's start is looked for in an excerpt.


@attrs.frozen(kw_only=True)
class Look:
    """All that was seen of an agent at one moment."""

    at: float
    listed: ListedAgent
    report: Report | None = None
    own_thread: OwnThread | None = None  # Of a Codex that cannot be heard.
    is_starting: bool = False  # By its title, which counts only if nothing else is known.
    dialog: Dialog | None = None  # One that the screen clearly shows.
    excerpt: Dialog | None = None  # The screen as it is, if the agent waits at no clear dialog.
    is_put_off: bool = False  # The agent is about to show a dialog, so it does not wait yet.
    rests_at_box: bool = False  # A Codex that Herdr calls "unknown" is seen to be idle.

    @property
    def stamp(self) -> str:
        return self.report.stamp if self.report else ""

    @property
    def conversation(self) -> str:
        """By the agent, or else by Herdr. For Codex, Herdr's may be another pane's."""
        if self.report:
            return self.report.conversation
        if self.listed.kind == "codex":
            return self.own_thread.id if self.own_thread else ""
        return self.listed.session

    @property
    def receipt(self) -> str:
        if self.report:
            return self.report.receipt
        return self.own_thread.last_turn if self.own_thread else ""

    @property
    def is_unprompted(self) -> bool:
        """Whether any work that Herdr sees is only the agent's start-up."""
        return self.own_thread.is_unprompted if self.own_thread else self.is_starting

    @property
    def is_said_to_wait(self) -> bool:
        """Whether the agent says that it waits, or else Herdr does."""
        if self.is_put_off:
            return False
        return self.report.status == "waiting" if self.report else self.listed.status == "blocked"


@attrs.frozen
class _OnScreen:
    """The dialog that the open question was read from."""

    dialog: Dialog
    stamp: str


class Asking:
    """Follows one agent's open question.

    `count` rises with each asking. `reworded` says that its dialog has changed since, in a way
    that is no new question, as when someone at the desk ticks a box.
    """

    def __init__(self) -> None:
        self.count = 0
        self.reworded = False
        self._signalled: Question | None = None
        self._on_screen: _OnScreen | None = None
        self._answered_at: float | None = None
        self._ended_at = self._signal_ended_at = -math.inf

    def note_answer(self, at: float) -> None:
        """The open question has been answered, though it may still show."""
        self._answered_at = at

    def is_news(self, look: Look) -> bool:
        """Whether the look would take a question from a dialog that has not been seen before."""
        shown = self._dialog_in(look)
        return shown is not None and _OnScreen(shown, look.stamp) != self._on_screen

    @property
    def dialog(self) -> Dialog | None:
        """The dialog that the open question was read from, if it was."""
        return self._on_screen.dialog if self._on_screen else None

    def question(self, screen_id: str) -> Question | None:
        """The open question. One from the screen gets this id."""
        if self._answered_at is not None:
            return None
        return question_of(self.dialog, screen_id) if self.dialog else self._signalled

    def is_open(self) -> bool:
        """Whether a question shows, answered or not."""
        return bool(self._signalled or self._on_screen)

    def update(self, look: Look) -> None:
        """Take in a look."""
        signalled, shown = look.report.question if look.report else None, self._dialog_in(look)
        on_screen = _OnScreen(shown, look.stamp) if shown else None
        if signalled:
            is_new = self._signalled is None or signalled.id != self._signalled.id
        elif on_screen:
            is_new = self._is_new_dialog(on_screen)
        else:
            is_new = False
            if self.is_open():
                self._ended_at = look.at
            if self._signalled:
                self._signal_ended_at = look.at
        has_lasted = (
            self._answered_at is not None and look.at >= self._answered_at + ASKED_AGAIN_AFTER
        )
        if is_new or (has_lasted and (signalled or on_screen)):
            self.count, self.reworded, self._answered_at = self.count + 1, False, None
        else:
            self.reworded |= on_screen != self._on_screen
        self._signalled, self._on_screen = signalled, on_screen

    def _dialog_in(self, look: Look) -> Dialog | None:
        """The dialog to take the question from, unless it may be what the last one left behind."""
        if look.report and look.report.question:
            return None
        if self._signalled or look.at < self._signal_ended_at + AFTERGLOW:
            return None
        was_clear = self._on_screen is not None and self._on_screen.dialog.kind != "unreadable"
        has_ended = was_clear or (self._answered_at is not None and self.is_open())
        if look.dialog or has_ended or look.at < self._ended_at + AFTERGLOW:
            return look.dialog
        return look.excerpt

    def _is_new_dialog(self, now: _OnScreen) -> bool:
        was = self._on_screen
        if was is None or was.stamp != now.stamp:
            return True
        if was.dialog == now.dialog:
            return False
        # Someone who types into a dialog at the desk must not raise an alert with each key.
        return self._answered_at is not None or not _may_be_edited(was.dialog, now.dialog)


def _may_be_edited(was: Dialog, now: Dialog) -> bool:
    """Whether these may be one dialog, which cannot be read while someone types into it."""
    readable = [one for one in (was, now) if one.kind != "unreadable"]
    excerpts = ["".join(one.body.split()) for one in (was, now) if one.kind == "unreadable"]
    if not excerpts or was.title != now.title:
        return False
    words = [word for one in readable for word in re.findall(r"\w+", one.body)[:WORDS]]
    return all(word in excerpts[0] for word in words)
