"""opencode's dialogs, which have a bar down their left side."""

from crook.actors.adapters.agents.screens.excerpt import excerpt
from crook.actors.adapters.agents.screens.shown import Dialog


def read_dialog(lines: list[str]) -> Dialog | None:
    run = [line.lstrip()[1:] for line in lines if line.lstrip().startswith("┃")]
    words = "\n".join(run).lower()
    return excerpt(run) if "permission required" in words or "esc dismiss" in words else None
