"""opencode's dialogs, which have a bar down their left side."""

import re

from crook.actors.adapters.agents.screens.excerpt import excerpt
from crook.actors.adapters.agents.screens.lines import block, paragraphs, sentence, trimmed
from crook.actors.adapters.agents.screens.shown import Dialog, MenuItem

_ROWS_BELOW = 4  # Tool output has the same bar, but the input box is then below it.
_CHOICE = re.compile(r" *([0-9])\. (\S.*)")
_REJECT = MenuItem(label="Reject", effect="decline", escape=True, in_menu=False)
_DISMISS = MenuItem(label="Dismiss", effect="decline", escape=True, in_menu=False)


def read_dialog(lines: list[str]) -> Dialog | None:
    """The last run of barred lines, if it has a dialog's own words."""
    barred = [line.lstrip().startswith("┃") for line in lines]
    end = max((at + 1 for at, has_bar in enumerate(barred) if has_bar), default=0)
    start = max((at + 1 for at in range(end) if not barred[at]), default=0)
    run = trimmed([line.lstrip()[1:] for line in lines[start:end]])
    if not run or len(trimmed(lines[end:])) > _ROWS_BELOW:
        return None
    buttons = max((at for at, line in enumerate(run) if "Allow once" in line), default=0)
    if buttons and run[0].strip("△ ") == "Permission required":
        return _permission(run[:buttons])
    if "Reject" in run[buttons] and "Allow once" in run[buttons]:
        return excerpt(run[:buttons], _REJECT)
    if "esc dismiss" not in run[-1]:
        return None
    # A bar that reaches the screen's top may go on above it.
    return _question(run[:-1]) if start else excerpt(run[:-1], _DISMISS)


def _permission(content: list[str]) -> Dialog:
    """Only a command is read. An edit's diff scrolls without a sign."""
    start = next((at for at, line in enumerate(content) if line.lstrip().startswith("$ ")), 0)
    if not start:
        return excerpt(content, _REJECT, title="Permission required")
    return Dialog(
        kind="command",
        title="Permission required",
        context=sentence(content[1:start]).removeprefix("# "),
        body=block(content[start:]).removeprefix("$ "),
        items=(MenuItem(label="Allow once", effect="allow", selected=True), _REJECT),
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
