"""The options that stop git from running the programs that a repo's own config names. No I/O.

With its filter simply off, a file that was only touched would differ from its stored form. So the
two common filters get stand-ins that are not the repo's to choose.
"""

import os
import re
import shlex
import sys

from crook.actors.adapters.git.config import Config
from crook.actors.adapters.git.runner import GitError

TRUSTED_SCOPES = ("system", "global")
# What a repo-local program is replaced by, unless the user's own config names one too.
HARMLESS = {"clean": "", "smudge": "", "process": "", "required": "false", "driver": "false"}
LFS_FILTER = shlex.join(
    [sys.executable, "-I", "-S", os.path.join(os.path.dirname(__file__), "lfs_filter.py")]
)
_PROGRAM_KEY = re.compile(
    r"filter\..*\.(clean|smudge|process|required)|merge\..*\.(driver)", re.DOTALL
)
_LFS = re.compile(r"\bgit[- ]lfs['\"]? (clean|filter-process)\b")
_GIT_CRYPT = re.compile(r"\bgit-crypt['\"]? (clean(?: --key-name=[\w-]+)?)$", re.ASCII)


def overrides(config: Config) -> tuple[str, ...]:
    """The options for each git call. Raises GitError if a program cannot be overridden."""
    trusted = {entry.key: entry.value for entry in config.entries if entry.scope in TRUSTED_SCOPES}
    values = {}
    for scope, _, key, value in config.entries:
        if scope not in TRUSTED_SCOPES and (match := _PROGRAM_KEY.fullmatch(key)):
            values[key] = trusted.get(key, HARMLESS[match[1] or match[2]])
            if match[1] == "clean" and (crypt := _GIT_CRYPT.search(value)):
                values[key] = f"git-crypt {crypt[1]}"  # From PATH, wherever the repo says it is.
    # The user's own LFS too: it stores each file that it reads, and runs the repo's extensions.
    for name in config.names("filter", "clean", "process"):
        if _LFS.search(config.get(f"filter.{name}.process") or config.get(f"filter.{name}.clean")):
            values[f"filter.{name}.process"] = LFS_FILTER
    if any("=" in key for key in values):  # `git -c` would split it there.
        raise GitError("This repo's config names a program that crook cannot turn off.")
    return tuple(word for item in values.items() for word in ("-c", "=".join(item)))
