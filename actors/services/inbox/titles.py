"""What an agent's terminal title, or its prompt, says of its task. No I/O.

Claude Code's title is "Claude Code" until it has named the conversation. Codex's is the folder,
then "prompt... | folder", then "name | folder". An agent that sets none leaves the shell's.
"""

import os
import re

from crook.actors.adapters.agents.codex.matching import name_in, steady_title
from crook.actors.support.text import one_line

MAX_TASK = 120
NAMES = {"claude": "Claude Code", "opencode": "OpenCode"}
_MARKS = re.compile(r"\A(?:OC \| |[^\w\s/~'\"(\[#.@`<!$]+\s+)+")
_SHELLS_OWN = re.compile(r"[\w.-]+@[\w.-]+(?::|\Z)|[~/]|(?:ba|z|fi)?sh\Z|node\Z")
_NOT_A_REQUEST = re.compile(r"/[\w:-]+(?:\s|\Z)|!|This session is being continued from")
_IMAGE = re.compile(r"\[Image #\d+\]")


def agent_name(kind: str) -> str:
    """What people call this kind of agent."""
    return NAMES.get(kind, kind.capitalize())


def task_in_title(kind: str, title: str, directory: str) -> str:
    """The task that a title names. Empty if it names only the agent, a folder or a command."""
    text = name_in(title) if kind == "codex" else _MARKS.sub("", steady_title(title))
    folder = re.escape(os.path.basename(directory))
    own_name = rf"{re.escape(kind)}(?:[ -](?:code|cli|agent))?(?:\s+[-~/].*)?"
    # Other agents put what they are doing before the folder, as in "Ready (shop)".
    status = "" if kind in ("claude", "codex") else rf"|.*(?:\({folder}\)|[-|:] {folder})"
    says_nothing = re.fullmatch(f"{own_name}|{folder}{status}", text, re.IGNORECASE)
    if says_nothing or _SHELLS_OWN.match(text) or not any(map(str.isalnum, text)):
        return ""
    return one_line(text, MAX_TASK)


def task_in_prompt(prompt: str) -> str:
    """A prompt on one line. Empty for a slash command, or what the agent put in by itself."""
    text = _IMAGE.sub("", prompt[: MAX_TASK * 8]).strip()
    return "" if _NOT_A_REQUEST.match(text) else one_line(text.lstrip("# "), MAX_TASK)


def best_task(title: str, *fallbacks: str) -> str:
    """The title, unless it is only the start of a fallback, as Codex's is before it has a name."""
    fallback = next(filter(None, fallbacks), "")
    start = title.removesuffix("...").removesuffix("…").rstrip()
    return fallback if not title or (start != title and fallback.startswith(start)) else title
