"""Codex's dialogs."""

import re

from crook.actors.adapters.agents.screens.excerpt import excerpt
from crook.actors.adapters.agents.screens.menus import numbered_menu
from crook.actors.adapters.agents.screens.shown import Dialog


def read_dialog(lines: list[str]) -> Dialog | None:
    if not numbered_menu(lines) or not re.search("enter (to )?con", lines[-1]):
        return None
    return excerpt(lines[-20:])
