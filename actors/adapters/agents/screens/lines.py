"""A screen as lines, without the panel that Claude Code draws beside its conversation."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence

from wcwidth import wcwidth

MAX_ROWS = 300
MAX_COLUMNS = 1000
_PANEL_MIN_ROWS = 5
_PANEL_MIN_COLUMN = 30
_PANEL_DRIFT = 4  # Terminals differ on how wide an emoji is.
_RULE = re.compile(r"[╭╰]?[─━╌▔]{6,}[╮╯]?")
_FRAMED = re.compile(r" *│(.*)│")


def width_of(text: str) -> int:
    """How many cells the text takes."""
    return len(text) if text.isascii() else sum(max(0, wcwidth(char)) for char in text)


def widest(lines: Sequence[str]) -> int:
    return max(map(width_of, lines), default=0)


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def is_in_margin(line: str) -> bool:
    """Whether the line has text in its first column, as a shell's has and no footer has."""
    return bool(line[:1].strip())


def is_rule(line: str) -> bool:
    """Whether the line is a horizontal rule, of any style."""
    return bool(_RULE.fullmatch(line.strip()))


def trimmed(lines: Sequence[str]) -> list[str]:
    """The lines without the blank ones at either end."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    return list(lines[filled[0] : filled[-1] + 1]) if filled else []


def block(lines: Sequence[str]) -> str:
    """The lines as one text, without the margin that they share."""
    return textwrap.dedent("\n".join(trimmed(lines)))


def paragraphs(lines: Sequence[str]) -> list[list[str]]:
    """The runs of lines between blank ones."""
    runs: list[list[str]] = [[]]
    for line in lines:
        if line.strip():
            runs[-1].append(line)
        elif runs[-1]:
            runs.append([])
    return [run for run in runs if run]


def sentence(lines: Sequence[str]) -> str:
    """Lines that were wrapped between words, as one."""
    return " ".join(line.strip() for line in lines if line.strip())


def lines_of(screen: str) -> list[str]:
    """The screen's lines down to the last that is not blank, without a side panel or a frame."""
    rows = screen.rstrip().rsplit("\n", MAX_ROWS)[-MAX_ROWS:]
    lines = _without_panel([row[:MAX_COLUMNS].replace("\xa0", " ").rstrip() for row in rows])
    while lines and not lines[-1]:
        lines.pop()
    return _without_frame(lines)


def _without_frame(lines: list[str]) -> list[str]:
    """Take the sides off a rounded box that ends the screen, as older versions drew dialogs."""
    if not lines or not lines[-1].lstrip().startswith("╰"):
        return lines
    top = len(lines) - 1
    while top and (inside := _FRAMED.fullmatch(lines[top - 1])):
        top -= 1
        lines[top] = inside[1].rstrip()
    if top and lines[top - 1].lstrip().startswith("╭"):
        lines[top - 1] = "─" * len(lines[top - 1])
    return lines[:-1]


def _bars(line: str) -> dict[int, int]:
    """The offset of each vertical bar in the line, by its column."""
    bars, column, start = {}, 0, 0
    while (at := line.find("│", start)) >= 0:
        column += width_of(line[start:at])
        bars[column] = at
        column, start = column + 1, at + 1
    return bars


def _without_panel(lines: list[str]) -> list[str]:
    """Cut each line at the panel's edge: a bar that runs down from the top, and is no table's."""
    bars = [_bars(line) for line in lines]
    # In a table or a frame, each row has another bar further left.
    firsts = Counter(min(row) for row in bars if row and min(row) >= _PANEL_MIN_COLUMN)
    if not firsts:
        return lines
    [(edge, _)] = firsts.most_common(1)
    cut = []
    for line, row in zip(lines, bars, strict=True):
        nearest = min(row, key=lambda column: abs(column - edge), default=0)
        if abs(nearest - edge) > (0 if line[: row.get(nearest)].isascii() else _PANEL_DRIFT):
            break
        cut.append(line[: row[nearest]].rstrip())
    return cut + lines[len(cut) :] if len(cut) >= _PANEL_MIN_ROWS else lines
