"""Claude Code's dialogs."""

import re

from crook.actors.adapters.agents.screens.excerpt import excerpt
from crook.actors.adapters.agents.screens.lines import block, is_rule, sentence, trimmed
from crook.actors.adapters.agents.screens.menus import effect_of, numbered_menu
from crook.actors.adapters.agents.screens.shown import Dialog, MenuItem

_KEYS = re.compile(r"esc to (cancel|decline|close)|enter to (confirm|select)", re.IGNORECASE)


def read_dialog(lines: list[str]) -> Dialog | None:
    if not lines or not _KEYS.search(lines[-1]):
        return None
    top = max((at for at, line in enumerate(lines) if line.startswith(("───", "▔"))), default=-1)
    part = lines[top + 1 :]
    menu = numbered_menu(part)
    above = trimmed(menu.above) if menu else []
    if top < 0 or not menu or len(above) < 3 or above[0].strip() != "Bash command":
        return excerpt(
            part, items=[MenuItem(label="Cancel", effect="decline", escape=True, in_menu=False)]
        )
    dashes = [at for at, line in enumerate(above) if is_rule(line)]
    command = above[dashes[0] + 1 : dashes[-1]] if dashes else above[1:-1]
    items = tuple(
        MenuItem(
            label=(label := sentence(entry.lines)),
            effect=effect_of(label),
            digit=entry.number,
            escape=effect_of(label) == "decline",
            selected=entry.selected,
        )
        for entry in menu.entries
    )
    context = sentence(above[1 : dashes[0]]) if dashes else ""
    body = block([line.removeprefix(" │") for line in command])
    return Dialog(kind="command", title=above[-1].strip(), context=context, body=body, items=items)
