"""Writing words so that a shell reads them back unchanged. No I/O."""

import re
import sys
from collections.abc import Sequence

from crook.actors.support.errors import Invalid

# These read single quotes alike, but for a backslash inside them, and all have `command`.
KNOWN_SHELLS = ("sh", "ash", "bash", "dash", "zsh", "fish", "ksh", "mksh", "oksh", "yash")
# A terminal drops the rest of a longer line, unless the shell's line editor is already reading.
MAX_LINE = 4000 if sys.platform == "linux" else 1000
_PLAIN = re.compile(r"[\w./-][\w./:=+-]*", re.ASCII)


def command_line(words: Sequence[str], shell: str, *, skip_aliases: bool = False) -> str:
    """The line to type at this shell's prompt. Raises Invalid if there is no safe one."""
    if not all(word.isprintable() for word in words):
        raise Invalid("An argument holds a line break or a control character.")
    if shell.lstrip("-") in KNOWN_SHELLS:
        line = " ".join(map(_quoted, ["command", *words] if skip_aliases else words))
    elif all(map(_PLAIN.fullmatch, words)):
        line = " ".join(words)
    else:
        raise Invalid(f"crook does not know how to quote an argument for {shell}.")
    if len(line.encode()) > MAX_LINE:
        raise Invalid("The command is too long to type.")
    return line


def _quoted(word: str) -> str:
    """Unlike `shlex.quote`, it keeps backslashes out of the quotes, where fish would eat them."""
    if _PLAIN.fullmatch(word):
        return word
    pieces = filter(None, re.split(r"(['\\])", word))
    return "".join(f"\\{one}" if one in ("'", "\\") else f"'{one}'" for one in pieces) or "''"
