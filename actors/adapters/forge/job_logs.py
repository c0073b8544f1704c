"""Finds the telling end of a GitHub Actions log. No I/O.

A log does not end where its job failed: later steps upload reports and clean up.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crook.actors.support.text import shortened

MAX_LINES = 50
MAX_LINE = 300
END_ROOM, EARLIER_ROOM = 3000, 1200  # In characters.
ERROR, STEP, GROUP_END = "##[error]", "##[group]Run ", "##[endgroup]"
CLEAN_UP = ("Post job cleanup.", "Cleaning up orphan processes")
_STAMP = re.compile(r"\ufeff?(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)\.\d+Z ?")
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_MARKER = re.compile(r"\A##\[(\w+)\]")
# How the runner, compilers and test runners begin a line about something that failed.
_FAILURE = re.compile(
    r"\s*(?:Error: |(?:--- )?FAIL(?:ED)?\b|not ok \d|● .* › |(?:\S+ )?error(?:\[\w+\]| TS\d+)?: )"
)
_MARKER_WORDS = {"error": "Error: ", "warning": "Warning: "}


class _Line(NamedTuple):
    time: str  # To the second. Empty for the later lines of a message that has several.
    text: str


def telling_end(log: str, failed_at: str = "") -> str:
    """The failed step's command, its earlier errors and its last lines.

    A linter's warnings, or the tests that passed, often come after what failed.
    `failed_at` is when the step ended.
    """
    lines = [_parse(line) for line in _ESCAPES.sub("", log).split("\n")]
    texts = [line.text for line in lines[: _end_of_failure(lines, failed_at)]]
    command, output = _last_step(texts)
    said = (_MARKER.sub(lambda m: _MARKER_WORDS.get(m[1], ""), text) for text in output)
    shown = [shortened(text, MAX_LINE) for text in said if text.strip()]
    end = _fitting(reversed(shown[-MAX_LINES:]), END_ROOM)[::-1]
    errors = dict.fromkeys(filter(_FAILURE.match, shown[: len(shown) - len(end)]))
    earlier = [*_fitting(errors, EARLIER_ROOM), "…"] if errors else []
    return "\n".join([*(shortened(text, MAX_LINE) for text in command), *earlier, *end])


def _fitting(texts: Iterable[str], room: int) -> list[str]:
    """The first of these lines that take up no more than `room`."""
    kept = []
    for text in texts:
        if (room := room - len(text) - 1) < 0:
            break
        kept.append(text)
    return kept


def _parse(line: str) -> _Line:
    stamp = _STAMP.match(line)
    text = line[stamp.end() :] if stamp else line
    return _Line(stamp[1] if stamp else "", text.rstrip().rpartition("\r")[2])


def _end_of_failure(lines: Sequence[_Line], failed_at: str) -> int:
    """The index after the failed step's last error. Steps that run even so may have errors too."""
    errors = [at for at, line in enumerate(lines) if line.text.startswith(ERROR)]
    in_time = [at for at in errors if lines[at].time <= failed_at]
    if not errors:
        return next((at for at, line in enumerate(lines) if line.text in CLEAN_UP), len(lines))
    end = (in_time or errors)[-1] + 1
    while end < len(lines) and lines[end - 1].text and not lines[end].time:
        end += 1
    return end


def _last_step(texts: Sequence[str]) -> tuple[list[str], Sequence[str]]:
    """Its command, if that is there, and its output. Between them is its environment."""
    starts = [at for at, text in enumerate(texts) if text.startswith(STEP)]
    if not starts:
        return [], texts
    header, *rest = texts[starts[-1] :]
    output = rest[rest.index(GROUP_END) + 1 :] if GROUP_END in rest else rest
    return [f"$ {header.removeprefix(STEP)}"], output
