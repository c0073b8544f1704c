"""Showing part of a screen as it is, when it cannot be read."""

import re
from collections.abc import Sequence

from crook.actors.adapters.agents.screens.lines import block, is_rule, trimmed
from crook.actors.adapters.agents.screens.shown import Dialog, MenuItem

_BLINKING = re.compile(r"^( *)(?:[●⏺•◦]|[❯›](?= \S))")
_SPINNER = re.compile(r"^ *[·✢✳✶✻✽*] \S+…|^ *[⠀-⣿] |esc to interrupt|esc interrupt")
_TIMER = re.compile(r"\((?:[0-9]+[hm] )*[0-9.]+s\b[^()]*\)")


def excerpt(lines: Sequence[str], title: str = "", items: Sequence[MenuItem] = ()) -> Dialog:
    """An unreadable dialog of these lines, less what moves by itself or with the cursor."""
    steady = [
        _TIMER.sub("", _BLINKING.sub(r"\1 ", line)).rstrip()
        for line in lines
        if not _SPINNER.search(line)
    ]
    words = [line.strip() for line in trimmed(steady) if line.strip() and not is_rule(line)]
    asked = next((line for line in reversed(words) if re.search(r"\w\?", line)), "")
    return Dialog(kind="unreadable", title=title or asked, body=block(steady), items=tuple(items))
