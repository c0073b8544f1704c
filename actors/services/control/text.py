"""Making text safe to type. No I/O."""

import re
import unicodedata
from collections import Counter

_CONTROLS = re.compile("\x1b\\[20[01]~|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_KEY_PRESS = re.compile("[^\r\n]|[0-9]{2}|\x1b(?:\\[(?!20[01]~)[0-9;]{0,6}[A-Z~]|O[A-Z])")
# An Enter after one of these takes a completion, or starts a new line, and submits nothing.
_OPEN_ENDED = re.compile(r"(?:(?<!\S)[@/$#:~.]\S*|\\)\Z")
_UNSEEN = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\U000e0001]")
_COMPLETABLE = re.compile(r"\A/|(?<!\S)@")
_COMMAND = re.compile(r"/[\w:.-]*(?!\S)")
_ABRIDGED = re.compile(r"\[(?:Pasted|Image|\.\.\.Truncated|↑ \d+ more)[^\]]*\]")
_MORE_BELOW = re.compile(r"\n\[↓ \d+ more\]\Z")
_STRAYS_PER_DISPUTE = 2  # A joiner decides whether the next emoji takes two cells or none.


def as_paste(text: str) -> str:
    """Make line ends line feeds, and remove every other control character but tab.

    With no escape character left, nothing in the text can end a bracketed paste.
    """
    return _CONTROLS.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def as_prompt(text: str) -> str:
    """The text to paste as a prompt. Claude Code holds back one with invisible characters."""
    return closed_off(_UNSEEN.sub("", as_paste(text)).strip())


def command_in(draft: str) -> str:
    """The slash command that a draft starts with, or "". A longer path is none."""
    return found[0] if (found := _COMMAND.match(draft)) else ""


def may_show_completions(draft: str) -> bool:
    """Whether an agent may have a list of commands or files open for this draft."""
    return _COMPLETABLE.search(draft) is not None


def closed_off(text: str) -> str:
    """The text to paste into an agent's box so that one Enter submits it as it is."""
    return f"{text} " if _OPEN_ENDED.search(text) else text


def shows_whole(draft: str, text: str) -> bool:
    """Whether an input box that shows `draft` holds all of this text, however it wraps."""
    rows = (r"\s+".join(map(re.escape, row.split())) for row in draft.splitlines() if row.strip())
    return re.fullmatch(r"\s*".join(rows), text.strip()) is not None


def could_show(draft: str, text: str) -> bool:
    """Whether an input box that shows `draft` may hold this text and nothing else.

    A box wraps, scrolls and abridges, so only letters and digits are compared. Of some scripts
    a terminal loses letters, so only those of ASCII must be in their order.
    """
    if _MORE_BELOW.search(draft):  # A paste leaves the cursor at its end, so someone has moved it.
        return False
    whole, shown = _letters(text), _ABRIDGED.split(draft)
    parts = map(_letters, shown)
    # One that is abridged or scrolled out of sight has no width.
    disputed = 0 if "".join(shown).isascii() else sum(map(_has_disputed_width, text))
    if disputed:
        strays = Counter("".join(parts)) - Counter(whole)
        return bool(draft) and strays.total() <= _STRAYS_PER_DISPUTE * disputed
    return bool(draft) and all(_ascii(p) in _ascii(whole) and {*p} <= {*whole} for p in parts)


def _has_disputed_width(char: str) -> bool:
    """Whether agents and terminals may differ on its width, which leaves old cells in a box."""
    return char in "\u200d\ufe0f" or unicodedata.category(char) == "Mc"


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
