"""Telling a shell that takes typed commands from any other process. No I/O."""

import itertools
import os
import re
from collections.abc import Sequence

_NAMES = frozenset(
    {"sh", "ash", "bash", "dash", "zsh", "fish", "ksh", "mksh", "oksh", "csh", "tcsh", "yash"}
    | {"nu", "elvish", "xonsh", "pwsh", "osh", "ysh", "ion", "murex"}
)
_COMMAND_OPTION = re.compile("-[eilux]*c[eilux]*")


def is_shell(name: str) -> bool:
    """Whether a process of this name is a shell.

    After `exec vim` the pane's first process still has the terminal, but it shows no prompt.
    """
    return name.lstrip("-") in _NAMES


def has_line_editor(name: str) -> bool:
    """Whether a shell of this name takes each key at its prompt. The plainest read whole lines."""
    return name.lstrip("-") not in ("sh", "ash", "dash", "csh")


def runs_a_script(arguments: Sequence[str]) -> bool:
    """Whether a shell with this command line runs a script, and so never prompts.

    Herdr opens such panes, as `sh -c …`, for a plugin or a custom command. Shells differ in which
    options take a value, so only the plain cases count.
    """
    if len(arguments) < 2 or not is_shell(os.path.basename(arguments[0])):
        return False
    options = list(itertools.takewhile(lambda word: word.startswith(("-", "+")), arguments[1:]))
    return not options or any(map(_COMMAND_OPTION.fullmatch, options))
