"""`crook watch`."""

import sys
import urllib.parse
from collections.abc import Sequence
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.text import Text

from crook.ops.commands.output import actions_for, chip_text, sanitised, show, show_json, table
from crook.ops.commands.streams import Frame, follow
from crook.ops.lifetime import run_until_signalled

LOST = "Lost the daemon; reconnecting."


class Board:
    """The rows and sessions that the stream has told of, for the live table."""

    def __init__(self) -> None:
        self.rows: dict[str, list[dict[str, Any]]] = {}
        self.sessions: dict[str, str] = {}
        self.connected = True

    def apply(self, frame: Frame) -> None:
        """Update the board from one frame."""
        self.connected = True
        match frame["type"]:
            case "snapshot":
                self.rows, self.sessions = frame["panes"], frame["sessions"]
            case "row":
                self.rows[frame["pane"]] = frame["suggestions"]
            case "gone":
                self.rows.pop(frame["pane"], None)
            case "session":
                self.sessions[frame["name"]] = frame["status"]

    def render(self) -> RenderableType:
        # Panes with chips first, in case the table is taller than the terminal.
        panes = sorted(self.rows, key=lambda pane: (not self.rows[pane], pane))
        notes = [f"Session {name} is down." for name, s in self.sessions.items() if s == "down"]
        notes += [] if self.connected else [LOST]
        rows = ((pane, _chips(self.rows[pane], "\n")) for pane in panes)
        body = table(("PANE", "CHIPS"), rows) if panes else sanitised("No panes yet.")
        return Group(*(sanitised(note, "yellow") for note in notes), body)


def _chips(chips: list[dict[str, Any]], separator: str) -> Text:
    return Text(separator).join(map(chip_text, chips)) if chips else Text("-", "dim")


def _print_line(frame: Frame) -> None:
    """Print one frame as lines of text, for output that is not a terminal."""
    match frame["type"]:
        case "snapshot":
            for pane, chips in frame["panes"].items():
                _print_line({"type": "row", "pane": pane, "suggestions": chips})
        case "row":
            show(
                Text.assemble(sanitised(f"{frame['pane']}  "), _chips(frame["suggestions"], " | "))
            )
        case "gone":
            show(f"{frame['pane']}  closed")
        case "session":
            show(f"Session {frame['name']} is {frame['status']}.")


def run(panes: Sequence[str], *, as_json: bool) -> None:
    """Follow the rows: as a live table on a terminal, and otherwise as lines or JSON."""
    query = {"pane": panes, "actions": actions_for(as_json=as_json)}
    path = f"/suggestions/stream?{urllib.parse.urlencode(query, doseq=True)}"
    console, board = Console(), Board()
    if as_json or not console.is_terminal:
        on_frame = show_json if as_json else _print_line
        run_until_signalled(lambda: follow(path, on_frame, lambda: print(LOST, file=sys.stderr)))
        return

    with Live(console=console, auto_refresh=False) as live:

        def redraw(frame: Frame) -> None:
            board.apply(frame)
            live.update(board.render(), refresh=True)

        def lost() -> None:
            board.connected = False
            live.update(board.render(), refresh=True)

        run_until_signalled(lambda: follow(path, redraw, lost))
