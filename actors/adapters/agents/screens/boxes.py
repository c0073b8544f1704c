"""Agents' input boxes."""

from crook.actors.adapters.agents.screens.shown import InputBox
from crook.actors.adapters.agents.screens.styled import Row


def _draft(rows: list[Row]) -> str:
    if rows[0].dim & {2, 3}:
        return ""
    return "\n".join(row.text[2:].rstrip() for row in rows)


def claude_box(rows: list[Row]) -> InputBox | None:
    rules = [at for at, row in enumerate(rows) if row.text.startswith("───")]
    if len(rules) < 2 or not rows[rules[-2] + 1].text.startswith("❯"):
        return None
    return InputBox(draft=_draft(rows[rules[-2] + 1 : rules[-1]]))


def codex_box(rows: list[Row]) -> InputBox | None:
    at = max((at for at, row in enumerate(rows) if row.text.startswith("›")), default=None)
    if at is None:
        return None
    return InputBox(draft=_draft([rows[at]]))
