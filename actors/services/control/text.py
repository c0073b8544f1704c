"""Making text safe to type. No I/O."""

import re

_CONTROLS = re.compile("\x1b\\[20[01]~|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_KEY_PRESS = re.compile("[^\r\n]|[0-9]{2}|\x1b(?:\\[(?!20[01]~)[0-9;]{0,6}[A-Z~]|O[A-Z])")
# An Enter after one of these takes a completion, or starts a new line, and submits nothing.
_OPEN_ENDED = re.compile(r"(?:(?<!\S)[@/$#:~.]\S*|\\)\Z")
_ABRIDGED = re.compile(r"\[(?:Pasted|Image|\.\.\.Truncated)[^\]]*\]")


def as_paste(text: str) -> str:
    """Make line ends line feeds, and remove every other control character but tab.

    With no escape character left, nothing in the text can end a bracketed paste.
    """
    return _CONTROLS.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def closed_off(text: str) -> str:
    """The text to paste into an agent's box so that one Enter submits it as it is."""
    return f"{text} " if _OPEN_ENDED.search(text) else text


def could_show(draft: str, text: str) -> bool:
    """Whether an input box that shows `draft` may hold this text and nothing else.

    A box wraps, scrolls and abridges, so only plain letters and digits are compared.
    """
    whole = _plain(text)
    return bool(draft) and all(_plain(part) in whole for part in _ABRIDGED.split(draft))


def _plain(text: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", text)


def is_key_press(text: str) -> bool:
    """Whether the text is one character, two digits or one key's escape sequence.

    Those are typed, because a menu does not take a pasted "2" as a choice.
    """
    return _KEY_PRESS.fullmatch(text) is not None


def split_enter(text: str) -> tuple[str, bool]:
    """The text without the line ends at its end, and whether it had any."""
    body = text.rstrip("\r\n")
    return body, body != text
