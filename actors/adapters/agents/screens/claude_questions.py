"""The pages of Claude Code's own questions. The readers are called as in `claude_approvals`."""

import re

from crook.actors.adapters.agents.screens.lines import block, sentence
from crook.actors.adapters.agents.screens.menus import CANCEL, Menu
from crook.actors.adapters.agents.screens.shown import Dialog, MenuItem

_TABS = re.compile(r" +Ask(?: ·| ) (.*)")
_TICK_BOX = re.compile(r"\[.\] ")
_SUBMIT = ["Submit answers", "Cancel"]


def read_question(content: list[str], menu: Menu, width: int) -> Dialog | None:
    """One question with one answer. Its last entry is a text field, whatever that holds."""
    tabs = _TABS.fullmatch(content[0])
    *choices, own = menu.entries
    drawn = [line for entry in menu.entries for line in entry.lines]
    title = sentence([line.strip().removeprefix("│") for line in content[1:]])
    if not tabs or not title or len(choices) < 2 or title.endswith("…"):
        return None
    if any(_TICK_BOX.match(line) or "│" in line or line.endswith("…") for line in drawn):
        return None  # Several may be chosen, or a preview is beside them, or one is cut.
    items = []
    for entry in choices:
        label, description = entry.label_and_description(width)
        items.append(
            MenuItem(
                label=label,
                description=description,
                effect="choose",
                digit=0 if own.selected else entry.number,
                selected=entry.selected,
            )
        )
    field = MenuItem(
        label="Type something else", effect="choose", needs_desk=True, selected=own.selected
    )
    context = " · ".join(re.split(" {2,}", tabs[1]))
    return Dialog(kind="other", title=title, context=context, items=(*items, field, CANCEL))


def read_submit_page(content: list[str], menu: Menu, width: int) -> Dialog | None:
    """The summary that follows several questions."""
    if not _TABS.fullmatch(content[0]) or [entry.label(width) for entry in menu.entries] != _SUBMIT:
        return None
    submit, cancel = menu.entries
    items = (
        MenuItem(label=_SUBMIT[0], effect="choose", digit=1, selected=submit.selected),
        MenuItem(label=_SUBMIT[1], effect="decline", escape=True, selected=cancel.selected),
    )
    return Dialog(kind="other", title="Submit these answers?", body=block(content[1:]), items=items)
