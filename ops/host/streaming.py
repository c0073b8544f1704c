"""A pane's screen as a stream of repaints, in the frames of `herdr terminal session`."""

import base64
import contextlib
import json
import re
import unicodedata
from collections.abc import Awaitable, Callable

import trio
from wcwidth import wcwidth

from crook.actors.support.json_objects import Json
from crook.actors.support.lines import LineReader
from crook.bus import Flag
from crook.ops.host.layout import Pane
from crook.ops.host.params import Params
from crook.ops.host.screen import Screen

METHOD = "crook.terminal"  # Not Herdr's. Only terminal_cli.py calls it.
FRAME_GAP = 0.02
MAX_SIDE = 1000
_STYLE_OR_CHARACTER = re.compile(r"(\x1b\[[0-9;]*m)|(.)")


def _size(params: Params) -> tuple[int, int]:
    cols, rows = (min(max(params.required(side, int), 1), MAX_SIDE) for side in ("cols", "rows"))
    return cols, rows


def _with_columns(row: str) -> str:
    """The row, with the column of whatever follows an emoji. Viewers differ on an emoji's width."""
    if row.isascii():
        return row
    parts, column, follows_emoji = [], 1, False
    for style, character in _STYLE_OR_CHARACTER.findall(row):
        if character and (width := wcwidth(character)) > 0:
            if follows_emoji:
                parts.append(f"\x1b[{column}G")
            column += width
            follows_emoji = width == 2 and unicodedata.category(character) == "So"
        parts.append(style or character)
    return "".join(parts)


def repaint(screen: Screen, rows: list[str], shown: list[str] | None) -> str:
    """Return the escape sequences that turn `shown` into `rows`. None repaints every row."""
    changed = [(y, row) for y, row in enumerate(rows) if shown is None or shown[y] != row]
    lines = "".join(f"\x1b[{y + 1};1H\x1b[2K{_with_columns(row)}" for y, row in changed)
    cursor = f"\x1b[{screen.cursor.y + 1};{screen.cursor.x + 1}H"
    show_cursor = "" if screen.cursor.hidden else "\x1b[?25h"
    # With wrapping off, a viewer that is narrower than the pane crops it.
    return f"\x1b[?7l\x1b[?25l{lines}\x1b[?7h{cursor}{show_cursor}"


async def stream(
    pane: Pane, params: Params, commands: LineReader, send: Callable[[Json], Awaitable[None]]
) -> None:
    """Send a frame whenever the pane's screen changes, until the pane or the client ends.

    With `control`, the client also sets the pane's size and may type.
    """
    terminal, changed, control = pane.terminal, Flag(), params.optional("control", bool)

    async def read_commands() -> None:
        while line := await commands.read():
            with contextlib.suppress(ValueError, KeyError, TypeError):
                command = json.loads(line)
                if control and command["type"] == "terminal.resize":
                    terminal.resize(*_size(Params(command)))
                elif control and command["type"] == "terminal.input":
                    terminal.write(command.get("text") or base64.b64decode(command["bytes"]))
                elif command["type"] == "terminal.release":
                    break
        nursery.cancel_scope.cancel()

    if control:
        terminal.resize(*_size(params))
    terminal.viewers.add(changed)
    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(read_commands)
            shown: list[str] | None = None
            seq = 0
            while not terminal.closed:
                changed.clear()
                screen, seq = terminal.screen, seq + 1
                rows = screen.rows(ansi=True)
                shown = shown if shown and len(shown) == len(rows) else None
                painted = base64.b64encode(repaint(screen, rows, shown).encode()).decode()
                size = {"width": screen.columns, "height": screen.lines, "full": shown is None}
                await send(
                    {
                        "type": "terminal.frame",
                        "seq": seq,
                        "encoding": "ansi",
                        **size,
                        "bytes": painted,
                    }
                )
                shown = rows
                await trio.sleep(FRAME_GAP)
                await changed.wait()
            await send({"type": "terminal.closed", "reason": "the pane closed"})
            nursery.cancel_scope.cancel()
    finally:
        terminal.viewers.discard(changed)
