"""opencode's dialogs, which have a bar down their left side."""

import re

import attrs
from wcwidth import clip

from crook.actors.adapters.agents.screens.excerpt import excerpt
from crook.actors.adapters.agents.screens.lines import (
    block,
    is_in_margin,
    paragraphs,
    sentence,
    trimmed,
)
from crook.actors.adapters.agents.screens.shown import Dialog, MenuItem
from crook.actors.adapters.agents.screens.styled import Row

_ROWS_BELOW = 4  # Tool output has the same bar, but the input box is then below it.
_FULL_HEIGHT = 14  # A permission's dialog grows no taller, and then scrolls without a sign.
_ONLY_SIDEBAR = re.compile(r" *┃ {60,}(?=\S)")
_ASKS = "Permission required"
_ALLOW = "Allow once"
_CHOICE = re.compile(r" *([0-9])\. (\S.*)")
_REJECT = MenuItem(label="Reject", effect="decline", escape=True, in_menu=False)
_DISMISS = MenuItem(label="Dismiss", effect="decline", escape=True, in_menu=False)


def read_dialog(lines: list[str]) -> Dialog | None:
    """The last run of barred lines, if it has a dialog's own words."""
    lines = _without_sidebar(lines)
    barred = [line.lstrip().startswith("┃") for line in lines]
    end = max((at + 1 for at, has_bar in enumerate(barred) if has_bar), default=0)
    start = max((at + 1 for at in range(end) if not barred[at]), default=0)
    run = trimmed([line.lstrip()[1:] for line in lines[start:end]])
    if not run or len(trimmed(lines[end:])) > _ROWS_BELOW or any(map(is_in_margin, lines[end:])):
        return None
    buttons = max((at for at, line in enumerate(run) if _ALLOW in line), default=0)
    if buttons and run[0].strip("△ ") == _ASKS:
        return _permission(run[:buttons], may_be_cut=not start or end - start >= _FULL_HEIGHT)
    if "Reject" in run[buttons] and _ALLOW in run[buttons]:
        return excerpt(run[:buttons], _REJECT)
    if run[0].strip() == f"△ {_ASKS}":  # A short pane has no room for its buttons.
        return excerpt(run, _REJECT, title=_ASKS)
    keys = run[-1:] if "esc dismiss" in run[-1] else run[-2:]  # In a narrow pane they wrap.
    if not {"esc", "dismiss"} <= set(sentence(keys).split()):
        return None
    content = run[: -len(keys)]
    # A bar that reaches the screen's top may go on above it.
    return _question(content) if start else excerpt(content, _DISMISS)


def with_cursor(dialog: Dialog, rows: list[Row]) -> Dialog:
    """The dialog with "Allow once" selected, if that button is lit: its row has another shade."""
    row = next((row for row in reversed(rows) if _ALLOW in row.text and "┃" in row.text), None)
    if row is None or row.shades[row.text.index(_ALLOW)] == row.shades[row.text.index("┃") + 1]:
        return dialog
    items = (attrs.evolve(item, selected=item.label == _ALLOW) for item in dialog.items)
    return attrs.evolve(dialog, items=tuple(items))


def _without_sidebar(lines: list[str]) -> list[str]:
    """A wide pane has one, with no edge. A dialog's last row is empty, so text there is its."""
    if not lines or not (margin := _ONLY_SIDEBAR.match(lines[-1])):
        return lines
    return [clip(line, 0, margin.end()).rstrip() for line in lines]


def _permission(content: list[str], *, may_be_cut: bool) -> Dialog:
    """Only a command is read. An edit's diff scrolls without a sign."""
    start = next((at for at, line in enumerate(content) if line.lstrip().startswith("$ ")), 0)
    if may_be_cut or not start:
        return excerpt(content, _REJECT, title=_ASKS)
    return Dialog(
        kind="command",
        title=_ASKS,
        context=sentence(content[1:start]).removeprefix("# "),
        body=block(content[start:]).removeprefix("$ "),
        items=(MenuItem(label=_ALLOW, effect="allow"), _REJECT),
    )


def _question(content: list[str]) -> Dialog:
    found = [(at, match) for at, line in enumerate(content) if (match := _CHOICE.fullmatch(line))]
    is_counted = all(int(match[1]) == number for number, (_, match) in enumerate(found, 1))
    asked = paragraphs(content[: found[0][0]]) if found else []
    if not asked or not is_counted or any(match[2].startswith("[") for _, match in found):
        return excerpt(content, _DISMISS)
    items = []
    for (at, match), stop in zip(found, [at for at, _ in found[1:]] + [len(content)], strict=True):
        is_field = match[2].startswith("Type your own")
        items.append(
            MenuItem(
                label=match[2],
                description=sentence(content[at + 1 : stop]),
                effect="choose",
                digit=0 if is_field else int(match[1]),
                needs_desk=is_field,
            )
        )
    context = "\n".join(map(sentence, asked[:-1]))
    return Dialog(
        kind="other", title=sentence(asked[-1]), context=context, items=(*items, _DISMISS)
    )
