"""Printing for people. Names come from repos and programs, so none is read as markup or escapes."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

STYLES = {
    "git_conflict": "bold red",
    "ci_failed": "bold red",
    "dev_server": "bold green",
    "dev_server_local": "green",
}


def actions_for(*, as_json: bool) -> str:
    """`actions` for a row route. People see every chip, and scripts only those of the default."""
    return "" if as_json else "all"


def sanitised(value: object, style: str = "") -> Text:
    """Return text that cannot control the terminal: what is unprintable becomes "?"."""
    return Text("".join(c if c.isprintable() or c == "\n" else "?" for c in str(value)), style)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """Build a borderless table. Cells that are not already Text are sanitised."""
    built = Table(box=None, pad_edge=False, header_style="dim")
    for heading in headings:
        built.add_column(heading, overflow="fold")
    for row in rows:
        built.add_row(*(cell if isinstance(cell, Text) else sanitised(cell) for cell in row))
    return built


def chip_text(chip: dict[str, Any]) -> Text:
    """Render a chip's label and detail. An ellipsis marks one that the agent carries out."""
    label = chip["label"] + ("…" if chip.get("performer") == "agent" else "")
    detail = f"  {chip['detail']}" if chip.get("detail") else ""
    return Text.assemble(
        sanitised(label, STYLES.get(chip["kind"], "bold")), sanitised(detail, "dim")
    )


def show(thing: Table | Text | str) -> None:
    """Print to standard output. A plain string is sanitised first."""
    console = Console()
    if not console.is_terminal:
        console.width = 10_000  # A script that reads this wants no wrapped lines.
    console.print(
        sanitised(thing) if isinstance(thing, str) else thing,
        soft_wrap=not isinstance(thing, Table),
    )


def show_json(value: object) -> None:
    print(json.dumps(value), flush=True)
