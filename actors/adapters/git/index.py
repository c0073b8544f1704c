"""What crook needs from `git ls-files --stage -z`. No I/O."""

import os
import re

from crook.actors.adapters.git.status import Tracked

MAX_TRACKED_FILES = 50_000
_GITLINK = re.compile(r"\x00160000 \w+ 0\t([^\x00]+)")


def gitlinks_in(listing: str) -> frozenset[str]:
    """The paths of the submodules that are not in conflict."""
    return frozenset(_GITLINK.findall(f"\0{listing}"))


def tracked_in(listing: str) -> Tracked:
    """The tracked files, and each directory on the way to one."""
    files = {entry.partition("\t")[2] for entry in listing.split("\0")[:-1]}
    directories, parents = {""}, files
    while parents := set(map(os.path.dirname, parents)) - directories:
        directories |= parents
    return Tracked(
        directories=directories | gitlinks_in(listing),
        files=files if len(files) <= MAX_TRACKED_FILES else None,
    )
