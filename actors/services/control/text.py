"""Making text safe to type. No I/O."""

import re
import unicodedata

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

    A box wraps, scrolls and abridges, so only letters and digits are compared. Of some scripts
    a terminal loses letters, so only those of ASCII must be in their order.
    """
    whole = _letters(text)
    parts = map(_letters, _ABRIDGED.split(draft))
    return bool(draft) and all(_ascii(p) in _ascii(whole) and {*p} <= {*whole} for p in parts)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text))


def _ascii(text: str) -> bytes:
    return text.encode("ascii", "ignore")


def is_echoed(text: str, before: list[str], after: list[str]) -> bool:
    """Whether a screen's lines have changed as typing this text into a field changes them."""
    starts = (line.removesuffix(text) for line in set(after) - set(before) if line.endswith(text))
    return any(start.rstrip() in ("", *before) for start in starts)


def is_key_press(text: str) -> bool:
    """Whether the text is one character, two digits or one key's escape sequence.

    Those are typed, because a menu does not take a pasted "2" as a choice.
    """
    return _KEY_PRESS.fullmatch(text) is not None


def split_enter(text: str) -> tuple[str, bool]:
    """The text without the line ends at its end, and whether it had any."""
    body = text.rstrip("\r\n")
    return body, body != text
