"""Telling a shell's prompt from what is typed after it, on a screen. No I/O.

No shell says where its prompt ends, so this goes by the signs that prompts end in.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wcwidth import wcwidth

MAX_ROW = 2000
MAX_WRAPS = 12
EDGE_SLACK = 3  # A right-hand prompt ends within this many cells of the edge.

_CODES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P_^X][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)
_SIGNS = "$#%>❯❮❱➜➤➔→›»⟩▶λ"
_PROMPTS = (
    re.compile(r"(?:\(\S+\) )?➜  \S+(?: git:\(\S+\))?(?: ✗)?(?= |$)"),  # Oh My Zsh's default.
    re.compile(r"(?:(?!   ).)*[\ue0b0\ue0b4\ue0bc](?= |$)"),  # Powerline's last segment.
    re.compile(r"╰─(?= |$)"),  # Powerlevel10k's frame.
    # Up to the first sign that is outside brackets. No prompt begins with an indent.
    re.compile(rf"(?!  )(?>\[[^\[\]]*\]|\([^()]*\)|.)*?[{_SIGNS}](?= |$)"),
)
# The colours of autosuggestions: dim, bright black, and the greys. Each ends what is typed.
_GREY = r"2|90|38;5;(?:8|23\d|24[0-5])|38;2;(?P<level>\d{2}|1[0-3]\d);(?P=level);(?P=level)"
_SUGGESTION = re.compile(
    rf"\x1b\[(?:{_GREY})m(?P<text>[^\x1b\r\n]*+)(?<![{_SIGNS}])(?<![{_SIGNS}] )"
    r"(?=(?:\x1b\[0?m)*(?:\r?$|   ))",
    re.MULTILINE,
)
_GAP = re.compile(r" {3,}")
_CHANGEABLE = re.compile(r"\A(?:\^[CZ\\])*(?:\(\S+\) |\[[A-Z]\] )*")  # A venv's name, a vi mode.


class PromptRow(NamedTuple):
    """A row that begins with a prompt."""

    prompt: str
    typed: str  # Without any right-hand prompt.
    may_wrap: bool  # What is typed reaches the edge, so it may go on in the next row.


def plain_rows(screen: str) -> list[str]:
    """A screen's rows with no control codes, down to the last that shows anything."""
    text = _CODES.sub("", screen).replace("\xa0", " ").rstrip()
    return [row[:MAX_ROW].rstrip() for row in text.split("\n")] if text else []


def without_suggestions(screen: str) -> str:
    """Blank the autosuggestions on a coloured screen. fish leaves one behind at a quick Enter."""
    return _SUGGESTION.sub(lambda found: " " * width_of(found["text"]), screen)


def width_of(row: str) -> int:
    """How many cells the text takes."""
    return len(row) if row.isascii() else sum(max(0, wcwidth(char)) for char in row)


def split_prompt(row: str, columns: int) -> PromptRow | None:
    """Take a row apart, if it looks like one that begins with a prompt."""
    found = next(filter(None, (pattern.match(row) for pattern in _PROMPTS)), None)
    if found is None:
        return None
    rest, width = row[found.end() :], width_of(row)
    if width >= columns - EDGE_SLACK and (gaps := list(_GAP.finditer(rest))):
        widest = max(gaps, key=lambda gap: len(gap[0]))
        return PromptRow(found[0], rest[: widest.start()].strip(), may_wrap=False)
    return PromptRow(found[0], rest.lstrip(), may_wrap=_reaches_edge(row, columns))


def readings(rows: Sequence[str], at: int, columns: int) -> list[str]:
    """Each line that may have been typed at the prompt in row `at`, the shortest first.

    A screen does not say whether a full row goes on in the next, or is followed by output.
    """
    if (first := split_prompt(rows[at], columns)) is None:
        return []
    lines, last = [first.typed], rows[at]
    for row in rows[at + 1 : at + 1 + MAX_WRAPS] if first.may_wrap else ():
        lines.append(lines[-1] + " " * (columns - width_of(last)) + row)
        if not _reaches_edge(last := row, columns):
            break
    return list(dict.fromkeys(line.strip() for line in lines))


def _reaches_edge(row: str, columns: int) -> bool:
    return width_of(row) >= columns - 1  # A space in the last cell is not read.


def is_bare(prompt: str) -> bool:
    """Whether the prompt is a sign alone, as manuals put before their examples."""
    return len(prompt) == 1


def is_same_prompt(one: str, other: str) -> bool:
    """Whether two prompts may be one shell's, which shows another directory, time or status."""
    one, other = (_CHANGEABLE.sub("", prompt) for prompt in (one, other))
    if one[:1] == other[:1] == "➜":
        return True
    # Vitest marks failures with an indented sign.
    if one[-1:] != other[-1:] or one.startswith(" ") != other.startswith(" "):
        return False
    # Output seldom has the rarer signs, and a transient prompt shrinks to its sign.
    starts = {re.sub(r"\d", "0", re.sub(r"\A[~/].*", "/", prompt)[:2]) for prompt in (one, other)}
    return len(starts) == 1 or not one[-1:].isascii()
