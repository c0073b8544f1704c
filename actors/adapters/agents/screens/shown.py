"""What a screen can be found to show."""

import attrs

from crook.bus.facts.questions import Effect, QuestionKind


@attrs.frozen(kw_only=True)
class MenuItem:
    """One line of a dialog's menu."""

    label: str  # Whole, with its wrapped lines joined and without its hot key.
    effect: Effect
    description: str = ""
    digit: int = 0  # Pressing it picks the item, with no Enter. 0 if the cursor must go there.
    escape: bool = False  # Esc does what this item does.
    in_menu: bool = True  # False for one that stands for Esc alone.
    needs_desk: bool = False  # It opens a text field or ticks a box, so one press settles nothing.
    selected: bool = attrs.field(default=False, eq=False)  # The cursor is on it.


@attrs.frozen(kw_only=True)
class Dialog:
    """A dialog. Two readings of it are equal, wherever its cursor is and whatever blinks.

    The exception is a cursor in a text field, where digits are typed and so no item has one.
    One that is cut or not understood is `unreadable`, and its `body` is that part of the screen.
    """

    kind: QuestionKind
    title: str = ""
    context: str = ""
    body: str = ""
    items: tuple[MenuItem, ...] = ()  # In the screen's order. Even an unreadable one may have some.


@attrs.frozen(kw_only=True)
class InputBox:
    """An agent's input box, with the keyboard's focus in it."""

    draft: str = ""  # As it is shown, so wrapped or abridged. A placeholder is no draft.
    has_stash: bool = False  # A draft is put aside already, and another would overwrite it.
    has_command: bool = False  # The draft starts with a slash command that the agent knows.
    is_inserting: bool = False  # In Claude Code's vim mode, where Esc only ends that.
    is_ready: bool = True  # False while the agent starts or is about to ask, or in a mode.
