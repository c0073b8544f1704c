"""Reading refs, and remembering which of them an answer came from."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import attrs

from crook.actors.adapters.git.runner import Git

HEADS = "refs/heads/"
REMOTES = "refs/remotes/"
TAGS = "refs/tags/"


class Ref(NamedTuple):
    """One row of `git for-each-ref`."""

    commit: str
    target: str  # Of a symbolic ref.
    upstream: str
    is_checked_out: bool = False


def value_of(ref: Ref | None) -> str:
    """What a ref holds: another ref's name, or a commit. Empty if it does not exist."""
    return ref.target or ref.commit if ref else ""


@attrs.frozen
class NotedRefs:
    """Refs by name, with a note of each that was looked up. No other can change the answer."""

    found: Mapping[str, Ref]
    noted: dict[str, str] = attrs.Factory(dict)  # Each with its `value_of`.

    def get(self, name: str) -> Ref | None:
        self.noted[name] = value_of(self.found.get(name))
        return self.found.get(name)


async def read_refs(git: Git, names: Iterable[str]) -> dict[str, Ref]:
    """Those of these refs that exist, by name."""
    wanted = sorted({name for name in names if name and "\0" not in name})
    if not wanted:  # git would list them all.
        return {}
    layout = "--format=%(refname)%00%(objectname)%00%(symref)%00%(upstream:short)%00%(HEAD)"
    listing = await git.read("for-each-ref", layout, "--", *wanted)
    rows = (line.split("\0") for line in listing.split("\n"))
    return {row[0]: Ref(row[1], row[2], row[3], row[4] == "*") for row in rows if len(row) == 5}
