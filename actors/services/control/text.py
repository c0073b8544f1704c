"""Making text safe to type. No I/O."""

import re

_CONTROLS = re.compile("\x1b\\[20[01]~|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_KEY_PRESS = re.compile("[^\r\n]|[0-9]{2}|\x1b(?:\\[(?!20[01]~)[0-9;]{0,6}[A-Z~]|O[A-Z])")


def as_paste(text: str) -> str:
    """With no escape character left, nothing in it can end a bracketed paste."""
    return _CONTROLS.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def is_key_press(text: str) -> bool:
    """A menu takes "2" as a choice only if it is typed, not pasted."""
    return _KEY_PRESS.fullmatch(text) is not None


def split_enter(text: str) -> tuple[str, bool]:
    body = text.rstrip("\r\n")
    return body, body != text
