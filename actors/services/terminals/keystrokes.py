"""Translates the bytes from a terminal emulator into Herdr's input calls. No I/O.

Herdr's stream does not say which modes the pane's program is in. Arrow keys and pastes are encoded
by mode, so they are handed to Herdr by name. Everything else passes as it is, Home, End and the
page keys included.
"""

import codecs
import json
import re
from collections.abc import Iterator

from crook.actors.services.control.text import as_paste
from crook.actors.support.errors import Invalid
from crook.actors.support.json_objects import Json

Call = tuple[str, Json]

MAX_CALL_TEXT = 600_000  # Bytes of JSON. Herdr takes a line of 1 MiB, in about a second.
MAX_CALL_KEYS = 64  # Herdr queues about 1,000 keys for a pane, and refuses the rest.
MAX_PASTE = 4 * 1024 * 1024
# In seconds, how long to wait for the rest of something that has begun.
ESCAPE_WAIT, ALT_KEY_WAIT, PASTE_WAIT = 0.05, 0.5, 15.0

PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"
ARROWS = {"A": "up", "B": "down", "C": "right", "D": "left"}

_ARROW_RUN = re.compile(f"(?:\x1b[\\[O][ABCD]){{1,{MAX_CALL_KEYS}}}")
_UNFINISHED_SEQUENCE = re.compile("\x1b(?:O|\\[[ -?]{0,32})?\\Z")


class BadPaste(Invalid):
    """A paste was dropped. What follows may be more of it, and so must not be typed."""


class PasteTooLarge(BadPaste):
    """A paste is over MAX_PASTE."""


class KeystrokeParser:
    """Parses one client's input, which may be split at any byte.

    It holds back an unfinished character, escape sequence or paste until the rest arrives. If
    nothing arrives within `timeout`, call `expire`.
    """

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = ""
        self._paste: bytearray | None = None  # None outside a paste.
        self._expired = ""  # What `expire` has just let through as a key.

    @property
    def in_paste(self) -> bool:
        return self._paste is not None

    @property
    def timeout(self) -> float | None:
        """Seconds to wait for more input, or None if there is no hurry."""
        if self.in_paste:
            return PASTE_WAIT
        if not self._held:
            return None
        # What begins a sequence may also be whole keys: Esc, Alt+[ or Alt+Shift+O, and any after.
        return ESCAPE_WAIT if self._expired or self._held == "\x1b" else ALT_KEY_WAIT

    def feed(self, data: bytes) -> list[Call]:
        """Return the calls that `data` completes. Raises PasteTooLarge."""
        text, self._held = self._held + self._decoder.decode(data), ""
        text = self._rejoin_paste_start(text)
        calls: list[Call] = []
        while text:
            if self._paste is None:
                text = self._read_keys(text, calls)
            else:
                text = self._read_paste(self._paste, text, calls)
        return calls

    def expire(self) -> list[Call]:
        """Stop waiting: return the held key as it is. Raises BadPaste in the middle of a paste."""
        if self.in_paste:
            raise BadPaste("The rest of a paste did not arrive, so none of it was typed.")
        key, self._held = self._held, ""
        self._expired += key
        return list(_text_calls("pane.send_text", key))

    def _rejoin_paste_start(self, text: str) -> str:
        """Recognise a paste whose marker came so slowly that its start was typed as a key."""
        if not self._expired:
            return text
        joined = self._expired + text
        if joined.startswith(PASTE_START):
            self._expired = ""
            return joined
        if PASTE_START.startswith(joined):
            self._held = text
            return ""
        self._expired = ""
        return text

    def _read_keys(self, text: str, calls: list[Call]) -> str:
        """Add the calls for the keys up to the next paste, and return the text after its marker."""
        keys, marker, rest = text.partition(PASTE_START)
        if marker:
            self._paste = bytearray()
        elif unfinished := _UNFINISHED_SEQUENCE.search(keys):
            keys, self._held = keys[: unfinished.start()], unfinished[0]
        calls.extend(_key_calls(keys))
        return rest

    def _read_paste(self, paste: bytearray, text: str, calls: list[Call]) -> str:
        """Add to the paste. If it ends, add its calls, and return the text after its marker."""
        content, marker, rest = text.partition(PASTE_END)
        if not marker and (unfinished := _UNFINISHED_SEQUENCE.search(content)):
            content, self._held = content[: unfinished.start()], unfinished[0]
        encoded = content.encode()
        if len(paste) + len(encoded) > MAX_PASTE:
            raise PasteTooLarge(f"A paste is over {MAX_PASTE >> 20} MiB, so none of it was typed.")
        paste += encoded
        if marker:
            self._paste = None
            calls.extend(_text_calls("pane.send_input", as_paste(paste.decode())))
        return rest


def _key_calls(keys: str) -> Iterator[Call]:
    at = 0
    for run in _ARROW_RUN.finditer(keys):
        yield from _text_calls("pane.send_text", keys[at : run.start()])
        yield "pane.send_keys", {"keys": [ARROWS[letter] for letter in run[0][2::3]]}
        at = run.end()
    yield from _text_calls("pane.send_text", keys[at:])


def _text_calls(method: str, text: str) -> Iterator[Call]:
    """The calls for a text: one if it fits, since a program takes each as a paste of its own."""
    if len(json.dumps(text)) > MAX_CALL_TEXT:
        yield from _text_calls(method, text[: len(text) // 2])
        yield from _text_calls(method, text[len(text) // 2 :])
    elif text:
        yield method, {"text": text}
