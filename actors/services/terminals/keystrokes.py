"""From a terminal emulator's bytes to Herdr's input calls. No I/O."""

import re
from collections.abc import Iterator

from crook.actors.services.control.text import as_paste
from crook.actors.support.json_objects import Json

PIECE = 100_000  # Characters. Herdr takes a line of at most 1 MiB.
ARROWS = {"A": "up", "B": "down", "C": "right", "D": "left"}
# The stream does not say which modes the program is in, so Herdr must encode these itself.
_BY_MODE = re.compile("\x1b[\\[O]([ABCD])|\x1b\\[200~(.*?)\x1b\\[201~", re.DOTALL)


def _pieces(method: str, text: str) -> Iterator[tuple[str, Json]]:
    return ((method, {"text": text[at : at + PIECE]}) for at in range(0, len(text), PIECE))


def calls_for(typed: str) -> Iterator[tuple[str, Json]]:
    """All else passes as it is, Home, End and the page keys included."""
    at = 0
    for match in _BY_MODE.finditer(typed):
        yield from _pieces("pane.send_text", typed[at : match.start()])
        if match[1]:
            yield "pane.send_keys", {"keys": [ARROWS[match[1]]]}
        else:
            yield from _pieces("pane.send_input", as_paste(match[2]))
        at = match.end()
    yield from _pieces("pane.send_text", typed[at:])
