"""Other people's text, quoted so that in a prompt it can be nothing but text."""

import re

_MENTION = re.compile(r"(?<![A-Za-z0-9\\])@")  # An agent would attach the file that follows it.
# Codex would load the skill of that name, even after a backslash. $HOME and its like are left.
_SKILL = re.compile(r"\$(?=[A-Z0-9_:-]*[a-z])")
# They pass for printable, yet can carry words that nobody sees.
_SELECTORS = re.compile("[\ufe00-\ufe0e\U000e0100-\U000e01ef]")


def visible(line: str) -> str:
    """A line without the characters that are drawn as nothing."""
    spaced = re.sub(r"\s", " ", _SELECTORS.sub("", line.expandtabs(4)))
    return "".join(filter(str.isprintable, spaced)).rstrip()


def quoted_line(line: str) -> str:
    """With its own mark, a line can neither end the quotation nor begin with a command's slash."""
    inert = _SKILL.sub(r"$\\", _MENTION.sub(r"\\@", visible(line)))
    return f"> {inert}".rstrip()
