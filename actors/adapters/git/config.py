"""What crook needs from git's configuration, and what it must neutralise there."""

import os
import re
from typing import NamedTuple

import attrs

from crook.actors.adapters.git.runner import Git, GitError

TRUSTED_SCOPES = ("system", "global")
# What a repo-local program is replaced by, unless the user's own config names one too.
HARMLESS = {"clean": "", "smudge": "", "process": "", "required": "false", "driver": "false"}
_PROGRAM_KEY = re.compile(
    r"filter\..*\.(clean|smudge|process|required)|merge\..*\.(driver)", re.DOTALL
)
_REMOTE_KEY = re.compile(r"remote\.(.+)\.(?:url|pushurl|fetch)", re.DOTALL)


class Entry(NamedTuple):
    """One setting, with the scope and the file that it came from."""

    scope: str
    origin: str
    key: str
    value: str


@attrs.frozen(kw_only=True)
class Config:
    """What crook uses from a repo's configuration."""

    overrides: tuple[str, ...]  # Options for git.
    remote: str
    reftable: bool
    files: frozenset[str]  # That were read, or that hold ignore rules. Relative to the root.


def parse_entries(listing: str) -> list[Entry]:
    """Parse `git config --list --null --show-scope --show-origin`."""
    fields = listing.split("\0")
    return [
        Entry(scope, origin, *setting.partition("\n")[::2])
        for scope, origin, setting in zip(fields[::3], fields[1::3], fields[2::3], strict=False)
    ]


def interpret(entries: list[Entry]) -> Config:
    """Build the Config, with an override for each program that the repo itself names.

    Raises GitError if one of them cannot be overridden.
    """
    trusted = {entry.key: entry.value for entry in entries if entry.scope in TRUSTED_SCOPES}
    overrides = {}
    for entry in entries:
        if entry.scope not in TRUSTED_SCOPES and (match := _PROGRAM_KEY.fullmatch(entry.key)):
            if "=" in entry.key:  # `git -c` would split it there.
                raise GitError("This repo's config names a program that crook cannot turn off.")
            overrides[entry.key] = trusted.get(entry.key, HARMLESS[match[1] or match[2]])
    values = {entry.key: entry.value for entry in entries}
    remotes = {match[1] for key in values if (match := _REMOTE_KEY.fullmatch(key))}
    files = {entry.origin[5:] for entry in entries if entry.origin.startswith("file:")}
    user = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git")
    files |= {"~/.gitconfig", f"{user}/config", values.get("core.excludesfile", f"{user}/ignore")}
    return Config(
        overrides=tuple(word for item in overrides.items() for word in ("-c", "=".join(item))),
        remote="origin" if "origin" in remotes else min(remotes, default=""),
        reftable=values.get("extensions.refstorage") == "reftable",
        files=frozenset(map(os.path.expanduser, files)),
    )


async def read_config(git: Git) -> Config:
    """Read the configuration. Do so for each use: an included file may have changed unseen."""
    listing = await git.read("config", "--list", "--null", "--show-scope", "--show-origin")
    return interpret(parse_entries(listing))
