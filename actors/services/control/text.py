"""Making text safe to type. No I/O."""

import re

_CONTROLS = re.compile("\x1b\\[20[01]~|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_KEY_PRESS = re.compile("[^\r\n]|[0-9]{2}|\x1b(?:\\[(?!20[01]~)[0-9;]{0,6}[A-Z~]|O[A-Z])")


def as_paste(text: str) -> str:
    """Make line ends line feeds, and remove every other control character but tab.

    With no escape character left, nothing in the text can end a bracketed paste.
    """
    return _CONTROLS.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def is_key_press(text: str) -> bool:
    """Whether the text is one character, two digits or one key's escape sequence.

    Those are typed, because a menu does not take a pasted "2" as a choice.
    """
    return _KEY_PRESS.fullmatch(text) is not None


def split_enter(text: str) -> tuple[str, bool]:
    """The text without the line ends at its end, and whether it had any."""
    body = text.rstrip("\r\n")
    return body, body != text
