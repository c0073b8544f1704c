"""pyte's parser, kept from the newer escape sequences that it would print or misread."""

import codecs
import contextlib
import re

import pyte

from crook.ops.host.screen import Screen

MAX_SEQUENCE = 64 * 1024  # Of a longer string, such as a picture, only the start is kept.
_FOREIGN = re.compile(
    r"\x1b[\]P_^X][^\x07\x18\x1a\x1b]*(?:[\x07\x18\x1a]|\x1b\\)?"  # A string.
    r"|\x1b\[[<=>][0-?]*[ -/]*[@-~]"  # Such as kitty's keyboard modes.
    r"|\x1b\[[0-?]*[ -/]+[@-~]"  # Such as the cursor's shape, or a question about a mode.
    r"|\x1b\[[0-9;]*:[0-9;:]*m"  # Styles with parts.
    r"|\x1b\[\?[0-9;]*[@-gi-kmo-~]"  # Private, and neither a mode nor a report.
)
_UNFINISHED = re.compile(r"\x1b(?:[\]P_^X][^\x07\x18\x1a\x1b]*\x1b?|\[[0-?]*[ -/]*)?\Z")
_CONTROL = re.compile(r"(\x1b\[[0-?]*[@-~])")
_TITLE = re.compile(r"\x1b\][02];([^\x07\x18\x1a\x1b]*)")
_MODE_QUERY = re.compile(r"\x1b\[\?([0-9]{1,4})\$p")


class _Stream(pyte.Stream):
    escape = pyte.Stream.escape | {"E": "next_line"}
    csi = pyte.Stream.csi | {
        "S": "scroll_up",
        "T": "scroll_down",
        "b": "repeat",
        "s": "save_cursor",
        "u": "restore_cursor",
    }


class Parser:
    """Draws a program's output on a screen, however the output is split."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._stream = _Stream(screen)
        self._stream.use_utf8 = False  # It gets text anyway, and would ignore line drawing.
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""

    def feed(self, data: bytes) -> None:
        text, self._unfinished = self._unfinished + self._decoder.decode(data), ""
        if tail := _UNFINISHED.search(text):
            text, held = text[: tail.start()], tail[0]
            self._unfinished = held[:-1][:MAX_SEQUENCE] + held[-1]
        start = 0
        for match in _FOREIGN.finditer(text):
            self._pass_on(text[start : match.start()])
            self._handle(match[0])
            start = match.end()
        self._pass_on(text[start:])

    def _pass_on(self, text: str) -> None:
        """pyte raises on parameters that it does not expect, and drops the rest of its input."""
        for part in filter(None, _CONTROL.split(text)):
            with contextlib.suppress(TypeError, ValueError, IndexError, AssertionError):
                self._stream.feed(part)

    def _handle(self, sequence: str) -> None:
        """Act on the few that matter. A program that gets no answer does without the feature."""
        if title := _TITLE.match(sequence):
            self._screen.set_title(title[1])
        elif query := _MODE_QUERY.fullmatch(sequence):
            self._screen.report_mode(int(query[1]))
        elif re.fullmatch(r"\x1b\[[0-9;:]*m", sequence):
            self._pass_on(f"\x1b[{';'.join(map(_without_parts, sequence[2:-1].split(';')))}m")


def _without_parts(style: str) -> str:
    """A style such as 4:3 or 38:2::1:2:3, in the older form."""
    code, *parts = style.split(":")
    if code == "4" and parts:
        return "24" if parts == ["0"] else "4"
    return ";".join([code, *parts[:1], *parts[1:][-3:]])
